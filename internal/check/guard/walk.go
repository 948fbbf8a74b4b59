package guard

import (
	"io/fs"
	"maps"
	"path"
	"slices"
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
	// Past this many calls, the instances of a call are judged as one, which keeps for_each from reaching maxCalls.
	maxCallsByInstance = 1000
)

type guard struct {
	fsys      fs.FS
	reg       *registry.Registry
	workspace *registry.Workspace
	// manifest maps each call's key to the folder that init gave it. It is nil before init.
	manifest map[string]string
	loaded   map[string]*code
	rootDir  string

	phase registry.Phase
	seen  map[string]bool
	calls int

	found []finding
	// grants holds the workspace's own, and those that its refusals ask for.
	grants       Grants
	refused      map[string]bool
	runsPrograms bool
}

// visit is one module, with the arguments of one call.
type visit struct {
	*guard
	*code
	scope *tfcode.Estimator
	// key is the names of the calls that lead here, joined by dots, and callers holds their folders.
	key     string
	callers []string
	// entry is the call that brought downloaded code in, and nil in the repository's own.
	entry *hcl.Range
	// off says that a call on the way here has no instances, and counted that one has count or for_each.
	off, counted bool
}

func newGuard(fsys fs.FS, reg *registry.Registry, workspace *registry.Workspace) *guard {
	g := &guard{fsys: fsys, reg: reg, workspace: workspace, loaded: map[string]*code{}, refused: map[string]bool{}}
	g.grants = Grants{Allow: workspace.Allow, Profiles: maps.Clone(workspace.Profiles)}
	return g
}

// isJudged keeps the pass after init from repeating the pass before it.
func (v *visit) isJudged() bool { return v.manifest == nil || v.entry != nil }

// walkRoot reads the code once for each phase, since terraform.applying can choose any value.
func (g *guard) walkRoot() {
	root := g.load(g.workspace.Dir)
	g.rootDir = root.Dir
	variables, problems := tfcode.RootVariables(g.fsys, root.Module, g.workspace)
	if len(root.Files) > 0 {
		(&visit{guard: g}).unreadable(problems)
	}
	for _, g.phase = range []registry.Phase{registry.Plan, registry.Apply} {
		g.seen, g.calls = map[string]bool{}, 0
		(&visit{guard: g, code: root}).walk(variables)
	}
}

func (v *visit) walk(variables map[string]cty.Value) {
	v.unreadable(v.problems)
	v.scope = v.run().Estimator(v.Module, variables)
	if v.isJudged() {
		v.judge()
	}
	for _, b := range v.blocks {
		if b.kind == "module" {
			v.call(b)
		}
	}
}

func (g *guard) run() tfcode.Run {
	return tfcode.Run{Workspace: g.workspace, RootDir: g.rootDir, Phase: g.phase}
}

func (v *visit) judge() {
	v.requiredProviders()
	v.encryption()
	// The text of path.cwd is unknown, but as the start of a path it is the root's folder.
	paths := v.scope.ForPaths(v.run().Paths(v.Module, cty.StringVal(".")))
	for _, b := range v.blocks {
		// Only downloaded code is excused by its count: the workspace's owners cannot remove what they do not use.
		unused := v.entry != nil && (v.off || v.hasNoInstances(b))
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
		if v.entry != nil {
			v.add(ruleUnreadable, *v.entry, nil, problem)
		} else {
			v.found = append(v.found, finding{Diagnostic: problem})
		}
	}
}

func (v *visit) call(b *block) {
	child := &visit{
		guard: v.guard, key: b.labels[0], callers: append(slices.Clone(v.callers), v.Dir),
		entry: v.entry, off: v.off || v.hasNoInstances(b), counted: v.mayBeSkipped(b),
	}
	if v.key != "" {
		child.key = v.key + "." + child.key
	}
	dir, isLocal := v.moduleSource(b)
	if !isLocal && v.manifest == nil {
		return
	}
	if v.manifest != nil {
		installed, listed := v.manifest[child.key]
		if child.entry == nil && (!isLocal || listed && !v.sameFolder(installed, dir)) {
			child.entry = &b.at
		}
		if listed {
			dir = installed
		} else if !isLocal {
			v.stop(b, "Run the plan again.", "init left no record of the module %s, so it cannot be checked", child.key)
			return
		}
	}
	child.code = v.load(dir)
	if slices.Contains(child.callers, child.Dir) {
		v.stop(b, "Remove one call of the cycle.", "the module in %s calls itself", child.Dir)
		return
	}
	if v.calls++; v.calls > maxCalls || len(child.callers) > maxDepth {
		if v.calls <= maxCalls+1 {
			v.stop(b, "Split the workspace.", "modules are nested more than %d deep, or called more than %d times", maxDepth, maxCalls)
		}
		return
	}
	instances := v.instances(b)
	for i, scope := range instances {
		if i < len(instances)-1 && v.calls >= maxCallsByInstance {
			child.walkOnce(v.scope.Inputs(b.attributes, child.Module))
			return
		}
		if i > 0 && v.calls < maxCallsByInstance {
			v.calls++
		}
		child.walkOnce(scope.Inputs(b.attributes, child.Module))
	}
}

func (v *visit) walkOnce(arguments map[string]cty.Value) {
	// After init, the same folder can lead to other downloads under another key.
	if same := v.Dir + "\x00" + cty.ObjectVal(arguments).GoString(); v.manifest != nil || !v.seen[same] {
		v.seen[same] = true
		v.walk(arguments)
	}
}

// stop reports a call that cannot be followed, in either pass.
func (v *visit) stop(b *block, fix, format string, args ...any) {
	v.unreadable(diag.List{diag.Errorf(tfcode.Place(b.at), format, args...).WithFix("%s", fix)})
}

func (g *guard) sameFolder(a, b string) bool {
	a, _, _ = tfcode.Resolve(g.fsys, a)
	b, _, _ = tfcode.Resolve(g.fsys, b)
	return path.Clean(a) == path.Clean(b)
}
