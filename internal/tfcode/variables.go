package tfcode

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/registry"
)

// AutoVarFiles picks, from the names of a root's files, the var files that the engine loads without -var-file. The last wins.
func AutoVarFiles(names []string) []string {
	var standard, auto []string
	for _, name := range slices.Sorted(slices.Values(names)) {
		if bare := strings.TrimSuffix(name, ".json"); bare == "terraform.tfvars" {
			standard = append(standard, name)
		} else if strings.HasSuffix(bare, ".auto.tfvars") {
			auto = append(auto, name)
		}
	}
	return append(standard, auto...)
}

// RootVariables gives the values that a workspace's variables will have, from defaults, the environment, var files and the registry.
// It leaves out a variable that is sensitive or comes from a secret.
func RootVariables(fsys fs.FS, root *Module, workspace *registry.Workspace) (map[string]cty.Value, diag.List) {
	given, problems := givenValues(fsys, root.Dir, workspace)
	values := map[string]cty.Value{}
	for name, variable := range root.Variables {
		if variable.Sensitive || workspace.Secrets.Plan["TF_VAR_"+name] != "" || workspace.Secrets.Apply["TF_VAR_"+name] != "" {
			continue
		}
		if value, ok := given[name]; ok {
			values[name] = value
		} else if value, ok := variable.fromEnv(name, workspace); ok {
			values[name] = value
		} else if variable.Default != nil {
			values[name], _ = Literal(variable.Default)
		}
	}
	return values, problems
}

// EnvPrefix starts the name of the environment variable that sets a variable.
const EnvPrefix = "TF_VAR_"

// Unknown stands in a workspace's Env for a value that only a run can know. After EnvPrefix, it stands for any name.
// No environment can hold it.
const Unknown = "\x00"

// TakesText reports whether the engine takes a value from the environment or from -var as it stands, and not as an expression.
func (v *Variable) TakesText() bool {
	return v.Type == nil || slices.Contains([]string{"string", "number", "bool"}, hcl.ExprAsKeyword(v.Type))
}

func (v *Variable) fromEnv(name string, workspace *registry.Workspace) (_ cty.Value, set bool) {
	text, set := workspace.Env[EnvPrefix+name]
	if !set {
		text, set = workspace.Env[EnvPrefix+Unknown]
	}
	switch {
	case !set || text == Unknown:
		return cty.DynamicVal, set
	case v.TakesText():
		return cty.StringVal(text), true
	}
	body, problems := ParseSettings("", []byte("value = "+text+"\n"))
	if problems.HasErrors() {
		return cty.DynamicVal, true
	}
	attribute, _ := Attribute(body, "value")
	value, _ := Literal(attribute.Expr)
	return value, true
}

func givenValues(fsys fs.FS, dir string, workspace *registry.Workspace) (map[string]cty.Value, diag.List) {
	names, err := fileNames(fsys, dir)
	if err != nil {
		return nil, diag.List{unreadable(dir, nil, err)}
	}
	values := map[string]cty.Value{}
	var problems diag.List
	for _, name := range append(AutoVarFiles(names), workspace.VarFiles...) {
		problems = append(problems, readVarFile(fsys, path.Join(dir, name), values)...)
	}
	for name, raw := range workspace.Vars {
		var value ctyjson.SimpleJSONValue
		if err := value.UnmarshalJSON(raw); err != nil {
			value.Value = cty.DynamicVal
		}
		values[name] = value.Value
	}
	return values, problems
}

func readVarFile(fsys fs.FS, name string, into map[string]cty.Value) diag.List {
	body, problems := ReadSettings(fsys, name)
	if problems.HasErrors() {
		return problems
	}
	attributes, _, problems := Contents(body)
	for variable, attribute := range attributes {
		into[variable], _ = Literal(attribute.Expr)
	}
	return problems
}

// ReadSettings parses a file of arguments, such as one for -var-file or -backend-config.
func ReadSettings(fsys fs.FS, name string) (hcl.Body, diag.List) {
	src, err := read(fsys, name)
	if err != nil {
		return nil, diag.List{unreadable(name, src.links, err)}
	}
	return parseBody(name, src.content)
}

// ParseSettings is ReadSettings for a file's content. The body is the caller's own.
func ParseSettings(name string, src []byte) (hcl.Body, diag.List) { return parseBody(name, src) }

// UnsetVariables names the variables that have no default, and no value in the workspace's var files, vars or env.
func UnsetVariables(fsys fs.FS, root *Module, workspace *registry.Workspace) (names []string) {
	given, _ := givenValues(fsys, root.Dir, workspace)
	for name, variable := range root.Variables {
		_, inEnv := variable.fromEnv(name, workspace)
		if _, set := given[name]; !set && !inEnv && variable.Default == nil {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}
