package tfcode

import (
	"errors"
	"io/fs"
	"path"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/rpp-project/rpp/internal/registry"
)

// maxVisits bounds the sets of values with which a workspace's modules are read. A few files can describe any number.
const maxVisits = 10_000

// ErrUnknownSource means that a module's source depends on what only a run can know.
var ErrUnknownSource = errors.New("rpp cannot tell where it leads")

// LocalCall is a call that leads to a folder of the repository, or may.
type LocalCall struct {
	*Call
	// Caller is the real folder of the module that holds the call.
	Caller string
	// Path is where the source leads before links are followed, and Dir after.
	Path, Dir string
	// Err says why the call was not followed: ErrUnknownSource, or an error of Resolve.
	Err error
}

// LocalCalls follows a workspace's calls from its root, nearest first. A call comes once for each folder that it
// leads to, since a module's callers can each choose its sources. load is asked once for each folder.
func LocalCalls(fsys fs.FS, workspace *registry.Workspace, root *Module, load func(dir string) *Module) []LocalCall {
	w := newCallWalk(fsys, workspace, root, load)
	// Most sources are written out, and then no variable need be evaluated.
	calls := w.from(root, nil)
	if !slices.ContainsFunc(calls, func(call LocalCall) bool { return errors.Is(call.Err, ErrUnknownSource) }) {
		return calls
	}
	variables, _ := RootVariables(fsys, root, workspace) // The guard reports a var file that cannot be read.
	return w.from(root, variables)
}

type callWalk struct {
	fsys   fs.FS
	run    Run
	load   func(dir string) *Module
	loaded map[string]*Module
	// passed, if set, is told what each call gives a module.
	passed func(called *Module, inputs map[string]cty.Value)
}

func newCallWalk(fsys fs.FS, workspace *registry.Workspace, root *Module, load func(dir string) *Module) callWalk {
	return callWalk{fsys: fsys, run: Run{workspace, root.Dir, registry.Plan}, load: load, loaded: map[string]*Module{root.Dir: root}}
}

// from passes values down to the modules, unless the root's are nil.
func (w callWalk) from(root *Module, variables map[string]cty.Value) (calls []LocalCall) {
	type visit struct {
		module    *Module
		variables map[string]cty.Value
	}
	type target struct {
		call *Call
		path string
	}
	queue, visited, listed := []visit{{root, variables}}, map[[2]string]bool{}, map[target]bool{}
	for i := 0; i < len(queue); i++ {
		scope := w.run.Estimator(queue[i].module, queue[i].variables)
		for _, call := range queue[i].module.Calls {
			found, isLocal := w.follow(queue[i].module, call, scope)
			if !isLocal {
				continue
			}
			if id := (target{call, found.Path}); !listed[id] {
				listed[id], calls = true, append(calls, found)
			}
			if found.Err != nil {
				continue
			}
			if w.loaded[found.Dir] == nil {
				w.loaded[found.Dir] = w.load(found.Dir)
			}
			next := visit{module: w.loaded[found.Dir]}
			if variables != nil && len(queue) < maxVisits {
				next.variables = scope.Inputs(call.Arguments, next.module)
			}
			if w.passed != nil {
				w.passed(next.module, next.variables)
			}
			if id := [2]string{found.Dir, cty.ObjectVal(next.variables).GoString()}; !visited[id] {
				visited[id], queue = true, append(queue, next)
			}
		}
	}
	return calls
}

func (w callWalk) follow(caller *Module, call *Call, scope *Estimator) (found LocalCall, isLocal bool) {
	found = LocalCall{Call: call, Caller: caller.Dir, Err: ErrUnknownSource}
	argument := call.Arguments["source"]
	if argument == nil {
		return found, false
	}
	source, known := scope.Source(argument.Expr)
	if !known {
		return found, true
	}
	relative, isLocal := source.Local()
	if isLocal {
		found.Path = path.Join(caller.Dir, relative)
		found.Dir, _, found.Err = Resolve(w.fsys, found.Path)
	}
	return found, isLocal
}
