package tgcode

import (
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

var absent = cty.NullVal(cty.DynamicPseudoType)

// get follows keys through objects. It gives a null for what is not there, and an unknown for what may be.
func get(value cty.Value, keys ...string) cty.Value {
	for _, key := range keys {
		switch {
		case !value.IsKnown():
			return cty.DynamicVal
		case value.IsNull():
			return absent
		case value.Type().IsObjectType() && value.Type().HasAttribute(key):
			value = value.GetAttr(key)
		case value.Type().IsMapType() && value.HasIndex(cty.StringVal(key)).True():
			value = value.Index(cty.StringVal(key))
		default:
			return absent
		}
	}
	return value
}

// fields gives a copy of an object's or a map's entries. It is never nil.
func fields(value cty.Value) map[string]cty.Value {
	if isObject(value) && value.LengthInt() > 0 {
		return value.AsValueMap()
	}
	return map[string]cty.Value{}
}

func isObject(value cty.Value) bool {
	return value.IsKnown() && !value.IsNull() && (value.Type().IsObjectType() || value.Type().IsMapType())
}

// text takes a null for the empty text.
func text(value cty.Value) (_ string, known bool) {
	if value.IsNull() {
		return "", true
	}
	if value.Type() == cty.String && value.IsKnown() {
		return value.AsString(), true
	}
	converted, err := convert.Convert(value, cty.String)
	if err != nil || !converted.IsKnown() {
		return "", false
	}
	return converted.AsString(), true
}

// texts gives the start of a list, as far as it is known.
func texts(value cty.Value) (start []string, whole bool) {
	if value.IsNull() {
		return nil, true
	}
	if !value.IsKnown() || !value.CanIterateElements() {
		return nil, false
	}
	for _, element := range value.Elements() {
		item, known := text(element)
		if !known {
			return start, false
		}
		start = append(start, item)
	}
	return start, true
}

// flag gives a bool, or the default in place of a null.
func flag(value cty.Value, byDefault bool) (on, known bool) {
	word, known := text(value)
	return word == "true" || word == "" && byDefault, known
}

func list(items ...string) cty.Value {
	values := make([]cty.Value, len(items))
	for i, item := range items {
		values[i] = cty.StringVal(item)
	}
	return cty.TupleVal(values)
}

func eachText(value cty.Value, change func(string) string) cty.Value {
	changed, _ := cty.Transform(value, func(_ cty.Path, part cty.Value) (cty.Value, error) { // It fails only if this does.
		if part.IsKnown() && !part.IsNull() && part.Type() == cty.String {
			return cty.StringVal(change(part.AsString())), nil
		}
		return part, nil
	})
	return changed
}
