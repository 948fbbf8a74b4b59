package guard

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/rpp-project/rpp/internal/tfcode"
)

// maxInstances is how many instances of a block are checked one by one. More are checked as one, with unknown values.
const maxInstances = 256

// setting is an argument or a nested block. It is the same however it was written: as a block, a dynamic block, an
// object, a list of objects or JSON.
type setting struct {
	name   string
	at     hcl.Range
	value  cty.Value
	fields []setting
}

func settingsOf(b *block, scope *tfcode.Estimator) setting { return expand(b, scope, maxInstances) }

// expand shares a budget of instances among nested dynamic blocks, which would otherwise multiply.
func expand(b *block, scope *tfcode.Estimator, budget int) setting {
	s := setting{name: b.kind, at: b.at, value: cty.EmptyObjectVal}
	for _, name := range slices.Sorted(maps.Keys(b.attributes)) {
		s.fields = append(s.fields, fromExpression(name, b.attributes[name].Range, b.attributes[name].Expr, scope)...)
	}
	for _, inner := range b.nested {
		if inner.kind != "dynamic" {
			s.fields = append(s.fields, expand(inner, scope, budget))
			continue
		}
		scopes := eachOf(inner, scope, inner.iterator(), budget)
		for _, each := range scopes {
			for _, content := range inner.all("content") {
				field := expand(content, each, budget/len(scopes))
				field.name, field.at = inner.name(), inner.at
				s.fields = append(s.fields, field)
			}
		}
	}
	return s
}

func fromExpression(name string, at hcl.Range, expr hcl.Expression, scope *tfcode.Estimator) []setting {
	pairs, invalid := hcl.ExprMap(expr)
	if invalid.HasErrors() {
		return fromValue(name, at, scope.Value(expr))
	}
	s := setting{name: name, at: at, value: cty.EmptyObjectVal}
	for _, pair := range pairs {
		key, known := text(scope.Value(pair.Key))
		if !known {
			s.value = cty.DynamicVal
		}
		// Of two equal keys, the last one counts.
		s.fields = slices.DeleteFunc(s.fields, func(field setting) bool { return field.name == key })
		s.fields = append(s.fields, fromExpression(key, hcl.RangeBetween(pair.Key.Range(), pair.Value.Range()), pair.Value, scope)...)
	}
	return []setting{s}
}

func fromValue(name string, at hcl.Range, value cty.Value) (settings []setting) {
	if value.IsNull() {
		return nil
	}
	s := setting{name: name, at: at, value: value}
	if !value.IsKnown() || !value.CanIterateElements() {
		return []setting{s}
	}
	isObject := func(value cty.Value) bool { return value.Type().IsObjectType() || value.Type().IsMapType() }
	if isObject(value) {
		for key, field := range value.Elements() {
			s.fields = append(s.fields, fromValue(key.AsString(), at, field)...)
		}
		return []setting{s}
	}
	if !slices.ContainsFunc(value.AsValueSlice(), isObject) {
		return []setting{s}
	}
	for _, item := range value.AsValueSlice() {
		settings = append(settings, fromValue(name, at, item)...)
	}
	return settings
}

// get gives a field's value: null if it is absent, and unknown if that cannot be told.
func (s setting) get(name string) cty.Value {
	if !s.value.IsKnown() {
		return cty.DynamicVal
	}
	for _, field := range s.fields {
		if field.name == name {
			return field.value
		}
	}
	return cty.NullVal(cty.DynamicPseudoType)
}

// isEmpty reports whether a setting is known to change nothing.
func (s setting) isEmpty() bool {
	if len(s.fields) > 0 || !s.value.IsKnown() {
		return false
	}
	if word, known := text(s.value); known {
		return word == "" || word == "false" && s.name == "insecure"
	}
	return s.value.CanIterateElements() && s.value.LengthInt() == 0
}

func text(value cty.Value) (string, bool) {
	value, err := convert.Convert(value, cty.String)
	if err != nil || !value.IsKnown() || value.IsNull() {
		return "", false
	}
	return value.AsString(), true
}

// textOr gives a default for a null or empty value.
func textOr(value cty.Value, otherwise string) (string, bool) {
	word, known := text(value)
	if value.IsNull() || known && word == "" {
		return otherwise, true
	}
	return word, known
}

// instances gives a scope for each instance of a block, and at least one.
func (v *visit) instances(b *block) []*tfcode.Estimator { return instancesIn(b, v.node.Scope) }

func instancesIn(b *block, scope *tfcode.Estimator) []*tfcode.Estimator {
	if scopes := eachOf(b, scope, "each", maxInstances); len(scopes) > 0 {
		return scopes
	}
	return []*tfcode.Estimator{scope}
}

func (v *visit) hasNoInstances(b *block) bool {
	if b.kind == "locals" {
		return false
	}
	if count := b.attributes["count"]; count != nil {
		number, _ := text(v.node.Scope.Value(count.Expr))
		return number == "0"
	}
	return len(eachOf(b, v.node.Scope, "each", 1)) == 0
}

func eachOf(b *block, scope *tfcode.Estimator, iterator string, limit int) (scopes []*tfcode.Estimator) {
	forEach := b.attributes["for_each"]
	if forEach == nil {
		return []*tfcode.Estimator{scope}
	}
	items := scope.Value(forEach.Expr)
	if !items.IsKnown() || items.IsNull() || !items.CanIterateElements() || items.LengthInt() > limit {
		return []*tfcode.Estimator{scope.With(iterator, cty.DynamicVal)}
	}
	for key, value := range items.Elements() {
		scopes = append(scopes, scope.With(iterator, cty.ObjectVal(map[string]cty.Value{"key": key, "value": value})))
	}
	return scopes
}
