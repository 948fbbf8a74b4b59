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
func Literal(expr hcl.Expression) (cty.Value, bool) {
	if !isCheap(expr, false) {
		return cty.DynamicVal, false
	}
	value, invalid := expr.Value(nil)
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

func isSmall(value cty.Value) bool { return Size(value, maxValueSize) <= maxValueSize }

// Size counts a value's parts and the bytes of its texts, and stops once it is past a limit. A number that would take
// long to write out is past any.
func Size(value cty.Value, limit int) int {
	size := 1
	switch kind := value.Type(); {
	case value.IsNull() || !value.IsKnown():
	case kind == cty.String:
		size += len(value.AsString())
	case kind == cty.Number:
		if exponent := value.AsBigFloat().MantExp(nil); max(exponent, -exponent) > maxExponent {
			return limit + 1
		}
	case kind.IsObjectType():
		// cty's own walk sorts the names and builds a path for each.
		for name := range kind.AttributeTypes() {
			if size += Size(value.GetAttr(name), limit-size); size > limit {
				break
			}
		}
	case value.CanIterateElements():
		for _, part := range value.Elements() {
			if size += Size(part, limit-size); size > limit {
				break
			}
		}
	}
	return size
}

// KnownPrefix gives the text with which a string must start, and whether that is all of it.
func KnownPrefix(expr hcl.Expression) (text string, whole bool) {
	if value, ok := Literal(expr); ok && value.Type() == cty.String && !value.IsNull() {
		text, _, interpolates := strings.Cut(value.AsString(), "${") // Literal does not parse a JSON string's template.
		return text, !interpolates
	}
	if template, ok := expr.(*hclsyntax.TemplateExpr); ok && len(template.Parts) > 1 {
		text, _ = KnownPrefix(template.Parts[0])
	}
	return text, false
}
