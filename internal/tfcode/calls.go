package tfcode

import (
	"errors"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/rpp-project/rpp/internal/registry"
)

// maxNodes bounds the sets of values with which a workspace's modules are read. A few files can describe any number.
const maxNodes = 10_000

// LocalCall is a call that leads to a folder of the repository, or may.
type LocalCall struct {
	*Call
	Target
	// Caller is the real folder of the module that holds the call.
	Caller string
}

// LocalCalls follows the calls from the root, nearest first. A call comes once for each folder that it leads to,
// since a module's callers can each choose its sources.
func (t *Tree) LocalCalls() []LocalCall {
	// Most sources are written out, and then no variable need be evaluated.
	calls := t.walkLocal(nil, nil)
	if !slices.ContainsFunc(calls, func(call LocalCall) bool { return errors.Is(call.Err, ErrUnknownSource) }) {
		return calls
	}
	variables, _ := t.RootVariables() // The guard reports a var file that cannot be read.
	return t.walkLocal(variables, nil)
}

// walkLocal passes values down to the modules, unless the root's are nil. onCall, if set, is told what each call passes.
func (t *Tree) walkLocal(variables map[string]cty.Value, onCall func(called *Module, inputs map[string]cty.Value)) (calls []LocalCall) {
	type callTo struct {
		call *Call
		path string
	}
	queue, queued, listed := []*Node{t.RootNode(registry.Plan, variables)}, map[string]bool{}, map[callTo]bool{}
	for i := 0; i < len(queue); i++ {
		node := queue[i]
		for _, call := range node.Calls {
			target := node.Follow(call)
			if target.IsRemote() || errors.Is(target.Err, ErrNoSource) {
				continue
			}
			if id := (callTo{call, target.Path}); !listed[id] {
				listed[id], calls = true, append(calls, LocalCall{call, target, node.Dir})
			}
			if target.Err != nil {
				continue
			}
			called := t.Module(target.Dir)
			var inputs map[string]cty.Value
			if variables != nil && len(queue) < maxNodes {
				inputs = node.Scope.Inputs(call.Arguments, called)
			}
			if onCall != nil {
				onCall(called, inputs)
			}
			if id := called.CallID(inputs); !queued[id] {
				queued[id], queue = true, append(queue, node.Child(call, called, inputs))
			}
		}
	}
	return calls
}

// CallID gives a key that is the same for two calls of a module only if they pass the same values.
func (m *Module) CallID(inputs map[string]cty.Value) string {
	return m.Dir + "\x00" + cty.ObjectVal(inputs).GoString()
}
