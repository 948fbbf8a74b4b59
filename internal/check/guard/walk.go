package guard

import (
	"io/fs"
	"maps"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/tfcode"
)

// The limits on one workspace's modules. A few files can describe any number of calls.
const (
	maxDepth = 64
	maxCalls = 10_000
	// Past this many calls, the instances of a call are checked as one, which keeps for_each from reaching maxCalls.
	maxCallsByInstance = 1000
)

type guard struct {
	fsys      fs.FS
	reg       *registry.Registry
	workspace *registry.Workspace
	tree      *tfcode.Tree
	merged    map[*tfcode.Module]*code

	phase registry.Phase
	seen  map[string]bool
	calls int
	// assumed holds each role that the walk has met.
	assumed []assumedRole

	found []finding
	// grants holds the workspace's own, and those that its refusals ask for.
	grants Grants
	// refusedProviders keeps the lock file from being blamed for a provider that the code names.
	refusedProviders map[string]bool
	runsPrograms     bool
}

// visit is one module, with the arguments of one call.
type visit struct {
	*guard
	node *tfcode.Node
	code *code
	// downloadedBy is the call that brought downloaded code in, and nil in the repository's own.
	downloadedBy *hcl.Range
	// disabled says that a call on the way here has no instances, and counted that one has count or for_each.
	disabled, counted bool
}

func newGuard(fsys fs.FS, reg *registry.Registry, workspace *registry.Workspace) *guard {
	g := &guard{fsys: fsys, reg: reg, workspace: workspace, tree: tfcode.LoadTree(fsys, workspace), merged: map[*tfcode.Module]*code{}, refusedProviders: map[string]bool{}}
	g.grants = Grants{Allow: workspace.Allow, Profiles: maps.Clone(workspace.Profiles)}
	return g
}

// needsCheck is false for the repository's own modules after init, since they were checked before it.
func (v *visit) needsCheck() bool { return !v.tree.IsInstalled() || v.downloadedBy != nil }

// walkRoot reads the code once for each phase, since terraform.applying can choose any value. Where it chooses none, a
// second walk would find the same values, and only the roles among them are judged by phase.
func (g *guard) walkRoot() {
	variables, problems := g.tree.RootVariables()
	if len(g.tree.Root.Files) > 0 {
		(&visit{guard: g}).unreadable(problems)
	}
	walk := func() {
		g.seen, g.calls, g.assumed = map[string]bool{}, 0, nil
		(&visit{guard: g, code: g.codeOf(g.tree.Root), node: g.tree.RootNode(g.phase, variables)}).walk()
	}
	g.phase = registry.Plan
	walk()
	if g.phase = registry.Apply; g.tree.ReadsPhase() {
		walk()
		return
	}
	for _, role := range g.assumed {
		role.by.judgeRole(role.at, role.value)
	}
}

func (v *visit) walk() {
	v.unreadable(v.code.problems)
	if v.needsCheck() {
		v.checkModule()
	}
	for _, b := range v.code.blocks {
		if b.kind == "module" {
			v.call(b)
		}
	}
}

func (v *visit) checkModule() {
	v.requiredProviders()
	v.encryption()
	// The text of path.cwd is unknown, but as the start of a path it is the root's folder.
	paths := v.node.Scope.ForPaths(v.node.PathValue(cty.StringVal(".")))
	for _, b := range v.code.blocks {
		// A block with no instances is skipped only in downloaded code: the workspace's owners cannot remove what they do not use.
		unused := v.downloadedBy != nil && (v.disabled || v.hasNoInstances(b))
		v.provisioners(b, unused)
		if unused {
			continue
		}
		switch b.kind {
		case "provider":
			v.providerBlock(b)
		case "data", "ephemeral", "resource", "action":
			v.resource(b)
		}
		if v.phase == registry.Plan {
			v.fileFunctions(b, v.mayBeSkipped(b), sync.OnceValue(func() []*tfcode.Estimator { return instancesIn(b, paths) }))
		}
	}
}

func (v *visit) unreadable(problems diag.List) {
	for _, problem := range problems {
		if v.downloadedBy != nil {
			v.add(ruleUnreadable, *v.downloadedBy, nil, problem)
		} else {
			v.found = append(v.found, finding{Diagnostic: problem})
		}
	}
}

// call follows a module block: to a local module before init, and to any module after it.
func (v *visit) call(b *block) {
	call := &tfcode.Call{Name: b.label(), Arguments: b.attributes}
	target := v.node.Follow(call)
	v.moduleSource(b, target)
	child := visit{guard: v.guard, downloadedBy: v.downloadedBy, disabled: v.disabled || v.hasNoInstances(b), counted: v.mayBeSkipped(b)}
	dir := target.Dir
	if v.tree.IsInstalled() {
		var downloaded bool
		if dir, downloaded = v.node.Installed(call, target); dir == "" {
			v.cannotFollow(b, "Run the plan again.", "init left no record of the module %s, so it cannot be checked", tfcode.ChildKey(v.node.Key, call.Name))
			return
		}
		if downloaded && child.downloadedBy == nil {
			child.downloadedBy = &b.at
		}
	} else if !target.IsLocal() {
		return
	}
	called := v.tree.Module(dir)
	if !v.mayEnter(b, called) {
		return
	}
	child.code = v.codeOf(called)
	v.eachInstance(b, func(scope *tfcode.Estimator) {
		inputs := scope.Inputs(b.attributes, called)
		// After init, the same folder can lead to other downloads under another key.
		if id := called.CallID(inputs); v.tree.IsInstalled() || !v.seen[id] {
			v.seen[id], child.node = true, v.node.Child(call, called, inputs)
			child.walk()
		}
	})
}

// mayEnter counts a call, and refuses one that makes a cycle or passes a limit.
func (v *visit) mayEnter(b *block, called *tfcode.Module) bool {
	if v.node.IsWithin(called) {
		v.cannotFollow(b, "Remove one call of the cycle.", "the module in %s calls itself", called.Dir)
		return false
	}
	if v.calls++; v.calls <= maxCalls && v.node.Depth < maxDepth {
		return true
	}
	if v.calls <= maxCalls+1 {
		v.cannotFollow(b, "Split the workspace.", "modules are nested more than %d deep, or called more than %d times", maxDepth, maxCalls)
	}
	return false
}

// eachInstance gives the scope of each instance of a call. Past maxCallsByInstance, one scope stands for the rest.
func (v *visit) eachInstance(b *block, enter func(*tfcode.Estimator)) {
	instances := v.instances(b)
	for i, scope := range instances {
		if i < len(instances)-1 && v.calls >= maxCallsByInstance {
			enter(v.node.Scope)
			return
		}
		if i > 0 && v.calls < maxCallsByInstance {
			v.calls++
		}
		enter(scope)
	}
}

// cannotFollow reports a call that ends the walk, before init or after it.
func (v *visit) cannotFollow(b *block, fix, format string, args ...any) {
	v.unreadable(diag.List{diag.Errorf(tfcode.Place(b.at), format, args...).WithFix("%s", fix)})
}
