package tfcode

import (
	"maps"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"
)

// Estimator gives as much of a value as can be known without running the engine. It keeps the known
// parts of a list, an object or a string, and calls common functions. What it cannot know is cty's unknown.
type Estimator struct {
	module *Module
	names  map[string]cty.Value
	locals map[string]cty.Value
	// outer evaluates the locals, which cannot see a block's own names.
	outer *Estimator
	depth int
	// paths says that only the file that a text leads to matters.
	paths bool
	// readsPhase, if not nil, is set when a value may depend on terraform.applying.
	readsPhase *bool
}

// Estimator makes an estimator from the values of the variables, and of other names such as "path".
// A variable that is not given is unknown.
func (m *Module) Estimator(variables, names map[string]cty.Value) *Estimator {
	typed := map[string]cty.Value{}
	for name, variable := range m.Variables {
		typed[name] = cty.DynamicVal
		if value, given := variables[name]; given && !variable.Sensitive {
			typed[name] = variable.conform(value)
		}
	}
	e := &Estimator{module: m, names: map[string]cty.Value{"var": cty.ObjectVal(typed)}, locals: map[string]cty.Value{}}
	maps.Copy(e.names, names)
	e.outer = e
	return e
}

// ForPaths gives an estimator of the file that a path leads to, for which abspath() and pathexpand() change nothing.
// Its "path" has the given value, in locals too.
func (e *Estimator) ForPaths(path cty.Value) *Estimator {
	paths := &Estimator{module: e.outer.module, names: maps.Clone(e.outer.names), locals: map[string]cty.Value{}, paths: true, readsPhase: e.outer.readsPhase}
	paths.names["path"], paths.outer = path, paths
	return paths
}

// conform does to a value what the variable's declaration asks: defaults, and conversion.
func (v *Variable) conform(value cty.Value) cty.Value {
	if value.IsNull() && v.Nullable != nil && v.Default != nil {
		if nullable, _ := Literal(v.Nullable); !nullable.RawEquals(cty.True) {
			value, _ = Literal(v.Default)
		}
	}
	if v.Type == nil || !isCheap(v.Type, false) {
		return value
	}
	kind, defaults, invalid := typeexpr.TypeConstraintWithDefaults(v.Type)
	if invalid.HasErrors() {
		// The bare "list" and "map" of old code.
		return value
	}
	if defaults != nil && !value.IsNull() {
		value = defaults.Apply(value)
	}
	value, err := convert.Convert(value, kind)
	if err != nil {
		return cty.DynamicVal
	}
	return value
}

// With adds a name that holds inside one block, such as "each".
func (e *Estimator) With(name string, value cty.Value) *Estimator {
	inner := &Estimator{names: maps.Clone(e.names), outer: e.outer}
	inner.names[name] = value
	return inner
}

// Value gives what is known of an expression.
func (e *Estimator) Value(expr hcl.Expression) cty.Value {
	if !isCheap(expr, true) {
		return cty.DynamicVal
	}
	references := expr.Variables()
	if len(references) > maxReferences {
		return cty.DynamicVal
	}
	// Every name and function gets a value, or try() would take rpp's ignorance for an error in the code.
	scope := &hcl.EvalContext{Variables: map[string]cty.Value{}, Functions: map[string]function.Function{}}
	locals := map[string]cty.Value{}
	for _, reference := range references {
		root := reference.RootName()
		scope.Variables[root] = cty.DynamicVal
		if value, known := e.names[root]; known {
			scope.Variables[root] = value
		}
		step, named := reference[min(1, len(reference)-1)].(hcl.TraverseAttr)
		if (root == "terraform" || root == "tofu") && step.Name != "workspace" && e.outer.readsPhase != nil {
			*e.outer.readsPhase = true
		}
		if root != "local" {
			continue
		}
		if !named {
			return cty.DynamicVal
		}
		locals[step.Name] = e.outer.local(step.Name)
	}
	scope.Variables["local"] = cty.ObjectVal(locals)
	for _, call := range FunctionCalls(expr) {
		scope.Functions[call.Name] = EstimateOf(call.Name)
		if e.outer.paths && (call.Name == "abspath" || call.Name == "pathexpand") {
			scope.Functions[call.Name] = EstimateOf("tostring")
		}
	}
	value, invalid := expr.Value(scope)
	if invalid.HasErrors() || !isSmall(value) {
		return cty.DynamicVal
	}
	return value
}

func (e *Estimator) local(name string) cty.Value {
	if value, seen := e.locals[name]; seen {
		return value
	}
	e.locals[name] = cty.DynamicVal
	if local := e.module.Locals[name]; local != nil && e.depth < maxLocalDepth {
		e.depth++
		e.locals[name] = e.Value(local.Expr)
		e.depth--
	}
	return e.locals[name]
}

// FunctionCalls finds the calls in an expression of either syntax.
func FunctionCalls(expr hcl.Expression) (calls []*hclsyntax.FunctionCallExpr) {
	if native, ok := expr.(hclsyntax.Expression); ok {
		_ = hclsyntax.VisitAll(native, func(node hclsyntax.Node) hcl.Diagnostics {
			if call, ok := node.(*hclsyntax.FunctionCallExpr); ok {
				calls = append(calls, call)
			}
			return nil
		})
		return calls
	}
	if pairs, invalid := hcl.ExprMap(expr); !invalid.HasErrors() {
		for _, pair := range pairs {
			calls = append(append(calls, FunctionCalls(pair.Key)...), FunctionCalls(pair.Value)...)
		}
	} else if items, invalid := hcl.ExprList(expr); !invalid.HasErrors() {
		for _, item := range items {
			calls = append(calls, FunctionCalls(item)...)
		}
	} else if raw, _ := expr.Value(nil); raw.Type() == cty.String && strings.Contains(raw.AsString(), "{") {
		if template, invalid := hclsyntax.ParseTemplate([]byte(raw.AsString()), expr.Range().Filename, expr.Range().Start); !invalid.HasErrors() {
			return FunctionCalls(template)
		}
	}
	return calls
}
