package tfcode

import (
	"io/fs"
	"path"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/rpp-project/rpp/internal/registry"
)

// SensitiveValues gives, as JSON, each value that the code, a var file or the registry has for a sensitive or
// ephemeral variable of the root or of a local module. An error may quote one that another replaces, so those count too.
func SensitiveValues(fsys fs.FS, workspace *registry.Workspace) (values []string) {
	tree := LoadTree(fsys, workspace)
	root := tree.Root
	names, _ := fileNames(fsys, root.Dir)
	sources := []map[string]cty.Value{{}}
	for _, name := range append(AutoVarFiles(names), workspace.VarFiles...) {
		given := map[string]cty.Value{}
		readVarFile(fsys, path.Join(root.Dir, name), given)
		sources = append(sources, given)
	}
	ephemeral := root.Ephemeral()
	for name, variable := range root.Variables {
		if !variable.Sensitive && !ephemeral[name] {
			continue
		}
		if variable.Default != nil {
			sources[0][name], _ = Literal(variable.Default)
		}
		for _, given := range sources {
			if value, isSet := given[name]; isSet {
				values = appendJSON(values, value)
			}
		}
		if value, isSet := variable.fromEnv(name, workspace); isSet {
			values = appendJSON(values, value)
		}
		if raw, isSet := workspace.Vars[name]; isSet {
			values = append(values, string(raw))
		}
	}
	return append(values, tree.sensitiveInputs()...)
}

// sensitiveInputs gives what the calls pass to sensitive variables, where that is known without a run. The engine marks
// such a value only inside the module, and prints it when it fails a validation.
func (t *Tree) sensitiveInputs() (values []string) {
	if len(t.Root.Calls) == 0 {
		return nil
	}
	variables, _ := t.RootVariables() // The guard reports a var file that cannot be read.
	t.walkLocal(variables, func(called *Module, inputs map[string]cty.Value) {
		for name, value := range inputs {
			if called.Variables[name].Sensitive {
				values = appendJSON(values, value)
			}
		}
	})
	return values
}

// appendJSON leaves out a value that is not wholly known.
func appendJSON(values []string, value cty.Value) []string {
	if text, err := (ctyjson.SimpleJSONValue{Value: value}).MarshalJSON(); err == nil {
		return append(values, string(text))
	}
	return values
}
