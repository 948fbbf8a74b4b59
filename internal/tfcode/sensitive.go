package tfcode

import (
	"io/fs"
	"path"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/rpp-project/rpp/internal/registry"
)

// SensitiveValues gives, as JSON, each value that the code, a var file or the registry has for a sensitive or
// ephemeral variable of the root. An error may quote one that another replaces, so those count too.
func SensitiveValues(fsys fs.FS, workspace *registry.Workspace) (values []string) {
	root, _ := LoadModule(fsys, workspace.Dir, workspace.Engine)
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
				if text, err := (ctyjson.SimpleJSONValue{Value: value}).MarshalJSON(); err == nil {
					values = append(values, string(text))
				}
			}
		}
		if raw, isSet := workspace.Vars[name]; isSet {
			values = append(values, string(raw))
		}
	}
	return values
}
