package tfcode

import (
	"cmp"
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/registry"
)

// Tree is a workspace's root module and the modules that it calls, like Terraform's configs.Config. It reads each
// folder once, when it is first needed: a few files can describe any number of calls, so the walker sets the limits.
type Tree struct {
	// Root is never nil.
	Root *Module

	fsys      fs.FS
	workspace *registry.Workspace
	load      func(dir string) *Module
	modules   map[string]*Module
	// installed maps each module's key to the folder that init gave it. It is nil before ReadInstalled.
	installed  map[string]string
	readsPhase bool
}

// LoadTree reads a workspace's root module. What cannot be read is in each module's Problems.
func LoadTree(fsys fs.FS, workspace *registry.Workspace) *Tree {
	load := func(dir string) *Module {
		module, _ := LoadModule(fsys, dir, workspace.Engine)
		return module
	}
	return NewTree(fsys, workspace, load(workspace.Dir), load)
}

// NewTree is for a caller that reads the modules itself, to share them between workspaces or to limit their size.
func NewTree(fsys fs.FS, workspace *registry.Workspace, root *Module, load func(dir string) *Module) *Tree {
	return &Tree{Root: root, fsys: fsys, workspace: workspace, load: load, modules: map[string]*Module{root.Dir: root, workspace.Dir: root}}
}

// RootOnly gives a tree in which every called module is empty, for questions about a root that is already read.
func RootOnly(fsys fs.FS, workspace *registry.Workspace, root *Module) *Tree {
	return NewTree(fsys, workspace, root, func(dir string) *Module { return &Module{Dir: dir} })
}

// Module gives the code in a folder.
func (t *Tree) Module(dir string) *Module {
	if t.modules[dir] == nil {
		t.modules[dir] = t.load(dir)
	}
	return t.modules[dir]
}

// RootVariables gives the values that the root's variables will have.
func (t *Tree) RootVariables() (map[string]cty.Value, diag.List) {
	return RootVariables(t.fsys, t.Root, t.workspace)
}

// ReadsPhase reports whether any value that a node has given so far could be another in the other phase.
func (t *Tree) ReadsPhase() bool { return t.readsPhase }

// Node is a module at one place in the tree, with the values that its caller gives it.
type Node struct {
	*Module
	// Parent is nil for the root.
	Parent *Node
	// Key is the names of the calls that lead here, joined by dots, and Depth is their number.
	Key   string
	Depth int
	// Scope evaluates the module's expressions.
	Scope *Estimator

	tree  *Tree
	phase registry.Phase
}

// RootNode starts a walk. The phase matters since terraform.applying can choose any value.
func (t *Tree) RootNode(phase registry.Phase, variables map[string]cty.Value) *Node {
	return (&Node{Module: t.Root, tree: t, phase: phase}).withScope(variables)
}

// Child gives the node of a module that this one calls.
func (n *Node) Child(call *Call, called *Module, inputs map[string]cty.Value) *Node {
	child := &Node{Module: called, Parent: n, Key: ChildKey(n.Key, call.Name), Depth: n.Depth + 1, tree: n.tree, phase: n.phase}
	return child.withScope(inputs)
}

// ChildKey gives the key of a module from its caller's key and the call's name.
func ChildKey(parent, call string) string {
	if parent == "" {
		return call
	}
	return parent + "." + call
}

// SplitKey undoes ChildKey.
func SplitKey(key string) (parent, call string) {
	dot := strings.LastIndexByte(key, '.')
	return key[:max(dot, 0)], key[dot+1:]
}

// IsWithin reports whether a module is this node's or that of a caller above it, so that calling it makes a cycle.
func (n *Node) IsWithin(module *Module) bool {
	return n != nil && (n.Dir == module.Dir || n.Parent.IsWithin(module))
}

// UnknownCLIWorkspace stands for a CLI workspace that a draft has yet to name. No valid registry can hold it.
const UnknownCLIWorkspace = "?"

// withScope adds what the engine itself tells the code: "terraform", "tofu" and "path".
func (n *Node) withScope(variables map[string]cty.Value) *Node {
	name := cmp.Or(n.tree.workspace.State.CLIWorkspace, "default")
	cliWorkspace := cty.StringVal(name)
	if name == UnknownCLIWorkspace {
		cliWorkspace = cty.UnknownVal(cty.String)
	}
	engine := cty.ObjectVal(map[string]cty.Value{
		"applying": cty.BoolVal(n.phase == registry.Apply), "workspace": cliWorkspace, "env": cty.DynamicVal,
	})
	n.Scope = n.Estimator(variables, map[string]cty.Value{"terraform": engine, "tofu": engine, "path": n.PathValue(cty.UnknownVal(cty.String))})
	n.Scope.readsPhase = &n.tree.readsPhase
	return n
}

// PathValue is the value of "path" in the module.
func (n *Node) PathValue(cwd cty.Value) cty.Value {
	// Both start at the top of the repository, so one is always relative to the other.
	relative, _ := filepath.Rel(n.tree.Root.Dir, n.Dir)
	return cty.ObjectVal(map[string]cty.Value{"module": cty.StringVal(relative), "root": cty.StringVal("."), "cwd": cwd})
}

// The reasons, beside those of Resolve, that a call is not followed.
var (
	ErrNoSource = errors.New("it has no source")
	// ErrUnknownSource means that the source depends on what only a run can know.
	ErrUnknownSource = errors.New("rpp cannot tell where it leads")
)

// Target is where a call's source leads.
type Target struct {
	Source Source
	// Path is where a local source leads before links are followed, and Dir after. A remote source has neither.
	Path, Dir string
	// Err is ErrNoSource, ErrUnknownSource or an error of Resolve.
	Err error
}

// IsLocal reports whether the source leads to a folder that exists beside its caller.
func (t Target) IsLocal() bool { return t.Err == nil && t.Path != "" }

// IsRemote reports whether init will download the source.
func (t Target) IsRemote() bool { return t.Err == nil && t.Path == "" }

// Follow evaluates the source of one of the module's calls.
func (n *Node) Follow(call *Call) Target {
	argument := call.Arguments["source"]
	if argument == nil {
		return Target{Err: ErrNoSource}
	}
	source, known := n.Scope.Source(argument.Expr)
	if !known {
		return Target{Err: ErrUnknownSource}
	}
	target := Target{Source: source}
	if relative, isLocal := source.Local(); isLocal {
		target.Path = path.Join(n.Dir, relative)
		target.Dir, _, target.Err = Resolve(n.tree.fsys, target.Path)
	}
	return target
}

// Installed gives the folder that holds a call's module after init, or "" if there is no record of it. A module
// counts as downloaded unless init used the very folder that its source names.
func (n *Node) Installed(call *Call, target Target) (dir string, downloaded bool) {
	dir, listed := n.tree.installed[ChildKey(n.Key, call.Name)]
	switch {
	case !target.IsLocal():
		return dir, true
	case !listed:
		return target.Dir, false
	}
	resolved, _, _ := Resolve(n.tree.fsys, dir)
	return dir, path.Clean(resolved) != target.Dir
}
