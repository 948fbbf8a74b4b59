package tfcode

import (
	"path"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

// Source is the value of a module block's "source".
type Source string

// Local gives the path, relative to the calling module, of a source that is not downloaded.
func (s Source) Local() (string, bool) {
	slashed := strings.ReplaceAll(string(s), `\`, "/") // Terraform takes either slash.
	return path.Clean(slashed), strings.HasPrefix(slashed, "./") || strings.HasPrefix(slashed, "../")
}

// MayBeLocal reports whether a source that starts with this text could turn out to be a path.
func (s Source) MayBeLocal() bool { return s == "" || strings.ContainsAny(string(s[:1]), `./\`) }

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
