package tfcode

import (
	"cmp"
	"path"
	"path/filepath"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/rpp-project/rpp/internal/registry"
)

// Source is the value of a module block's "source".
type Source string

// Local gives the path, relative to the calling module, of a source that is not downloaded.
func (s Source) Local() (string, bool) {
	slashed := strings.ReplaceAll(string(s), `\`, "/") // Terraform takes either slash.
	return path.Clean(slashed), strings.HasPrefix(slashed, "./") || strings.HasPrefix(slashed, "../")
}

// Source evaluates a module's source, which a const variable, or any of OpenTofu's variables and locals, can choose.
func (e *Estimator) Source(expr hcl.Expression) (source Source, known bool) {
	value, err := convert.Convert(e.Value(expr), cty.String)
	if err != nil || !value.IsKnown() || value.IsNull() {
		return "", false
	}
	return Source(value.AsString()), true
}

// Inputs gives the values that a call's arguments, evaluated here, and the defaults give the called module's variables.
func (e *Estimator) Inputs(arguments hcl.Attributes, called *Module) map[string]cty.Value {
	values := map[string]cty.Value{}
	for name, variable := range called.Variables {
		if given := arguments[name]; given != nil {
			values[name] = e.Value(given.Expr)
		} else if variable.Default != nil {
			values[name], _ = Literal(variable.Default)
		}
	}
	return values
}

// UnknownCLIWorkspace stands for a CLI workspace that a draft has yet to name. No valid registry can hold it.
const UnknownCLIWorkspace = "?"

// Run is what the engine itself tells the code.
type Run struct {
	Workspace *registry.Workspace
	// RootDir is the real path of the workspace's folder.
	RootDir string
	Phase   registry.Phase
}

// Estimator makes an estimator for one of the run's modules, which knows "terraform", "tofu" and "path".
func (r Run) Estimator(module *Module, variables map[string]cty.Value) *Estimator {
	cliWorkspace := cty.StringVal(cmp.Or(r.Workspace.State.CLIWorkspace, "default"))
	if r.Workspace.State.CLIWorkspace == UnknownCLIWorkspace {
		cliWorkspace = cty.UnknownVal(cty.String)
	}
	engine := cty.ObjectVal(map[string]cty.Value{
		"applying": cty.BoolVal(r.Phase == registry.Apply), "workspace": cliWorkspace, "env": cty.DynamicVal,
	})
	return module.Estimator(variables, map[string]cty.Value{"terraform": engine, "tofu": engine, "path": r.Paths(module, cty.UnknownVal(cty.String))})
}

// Paths is the value of "path" in one of the run's modules.
func (r Run) Paths(module *Module, cwd cty.Value) cty.Value {
	// Both start at the top of the repository, so one is always relative to the other.
	relative, _ := filepath.Rel(r.RootDir, module.Dir)
	return cty.ObjectVal(map[string]cty.Value{"module": cty.StringVal(relative), "root": cty.StringVal("."), "cwd": cwd})
}
