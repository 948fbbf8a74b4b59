package tfcode

import (
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// The limits on evaluation. A few lines of locals can describe a value of any size.
const (
	maxValueSize  = 64 << 10
	maxReferences = 200
	maxLocalDepth = 100
	maxExponent   = 256
)

// Literal gives the value of an expression that refers to nothing. A JSON string is taken as it stands.
func Literal(expr hcl.Expression) (cty.Value, bool) { return evaluate(expr, nil) }

// Scope gives the values that can be known without running the engine: constants, given variables, and locals made
// of those. It calls no function and runs no loop.
type Scope struct {
	module    *Module
	variables map[string]cty.Value
	locals    map[string]cty.Value
	depth     int
}

// Scope makes a scope in which only the given variables are known.
func (m *Module) Scope(variables map[string]cty.Value) *Scope {
	return &Scope{module: m, variables: variables, locals: map[string]cty.Value{}}
}

// Value gives an expression's value, if the whole of it is known.
func (s *Scope) Value(expr hcl.Expression) (cty.Value, bool) {
	references := expr.Variables()
	if len(references) > maxReferences {
		return cty.DynamicVal, false
	}
	variables, locals := map[string]cty.Value{}, map[string]cty.Value{}
	for _, reference := range references {
		if len(reference) < 2 {
			continue
		}
		step, _ := reference[1].(hcl.TraverseAttr)
		if reference.RootName() == "local" {
			locals[step.Name] = s.local(step.Name)
		} else if value, ok := s.variables[step.Name]; ok {
			variables[step.Name] = value
		}
	}
	return evaluate(expr, &hcl.EvalContext{Variables: map[string]cty.Value{
		"var": cty.ObjectVal(variables), "local": cty.ObjectVal(locals),
	}})
}

func (s *Scope) local(name string) cty.Value {
	if value, seen := s.locals[name]; seen {
		return value
	}
	// A local that refers to itself finds this.
	s.locals[name] = cty.DynamicVal
	if local := s.module.Locals[name]; local != nil && s.depth < maxLocalDepth {
		s.depth++
		s.locals[name], _ = s.Value(local.Expr)
		s.depth--
	}
	return s.locals[name]
}

func evaluate(expr hcl.Expression, scope *hcl.EvalContext) (cty.Value, bool) {
	if !isCheap(expr, scope != nil) {
		return cty.DynamicVal, false
	}
	value, invalid := expr.Value(scope)
	if invalid.HasErrors() || !value.IsWhollyKnown() || !isSmall(value) {
		return cty.DynamicVal, false
	}
	return value, true
}

// isCheap rules out loops, and numbers that would take long to write out.
func isCheap(expr hcl.Expression, jsonTemplates bool) bool {
	if native, ok := expr.(hclsyntax.Expression); ok {
		cheap := true
		_ = hclsyntax.VisitAll(native, func(node hclsyntax.Node) hcl.Diagnostics {
			switch node := node.(type) {
			case *hclsyntax.ForExpr:
				cheap = false
			case *hclsyntax.LiteralValueExpr:
				cheap = cheap && isSmall(node.Val)
			}
			return nil
		})
		return cheap
	}
	if !jsonTemplates {
		return true
	}
	raw, invalid := expr.Value(nil)
	return !invalid.HasErrors() && everyText(raw, func(text string) bool {
		if !strings.Contains(text, "{") {
			return true
		}
		template, invalid := hclsyntax.ParseTemplate([]byte(text), "", hcl.InitialPos)
		return !invalid.HasErrors() && isCheap(template, false)
	})
}

// everyText tests each string in a value, keys included.
func everyText(value cty.Value, test func(string) bool) bool {
	switch {
	case value.IsNull():
	case value.Type() == cty.String:
		return test(value.AsString())
	case value.CanIterateElements():
		for key, element := range value.Elements() {
			if !everyText(key, test) || !everyText(element, test) {
				return false
			}
		}
	}
	return true
}

func isSmall(value cty.Value) bool {
	size := 0
	for _, part := range cty.DeepValues(value) {
		size++
		switch {
		case part.IsNull() || !part.IsKnown():
		case part.Type() == cty.String:
			size += len(part.AsString())
		case part.Type() == cty.Number:
			if exponent := part.AsBigFloat().MantExp(nil); max(exponent, -exponent) > maxExponent {
				return false
			}
		}
		if size > maxValueSize {
			return false
		}
	}
	return true
}
