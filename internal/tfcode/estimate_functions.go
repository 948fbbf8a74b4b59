package tfcode

import (
	"regexp"
	"strings"

	"github.com/hashicorp/hcl/v2/ext/tryfunc"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
)

// pureFunctions behave as the engine's do whenever they succeed.
var pureFunctions = map[string]function.Function{
	"compact": stdlib.CompactFunc, "concat": stdlib.ConcatFunc, "contains": stdlib.ContainsFunc, "element": stdlib.ElementFunc,
	"flatten": stdlib.FlattenFunc, "format": stdlib.FormatFunc, "join": stdlib.JoinFunc, "keys": stdlib.KeysFunc,
	"length": stdlib.LengthFunc, "lookup": stdlib.LookupFunc, "lower": stdlib.LowerFunc, "merge": stdlib.MergeFunc,
	"replace": stdlib.ReplaceFunc, "split": stdlib.SplitFunc, "trimprefix": stdlib.TrimPrefixFunc,
	"trimspace": stdlib.TrimSpaceFunc, "trimsuffix": stdlib.TrimSuffixFunc, "upper": stdlib.UpperFunc, "values": stdlib.ValuesFunc,
	"coalesce": coalesce, "substr": stdlib.SubstrFunc, "trim": stdlib.TrimFunc,
	"tostring": stdlib.MakeToFunc(cty.String), "tolist": stdlib.MakeToFunc(cty.List(cty.DynamicPseudoType)),
	"toset": stdlib.MakeToFunc(cty.Set(cty.DynamicPseudoType)), "tomap": stdlib.MakeToFunc(cty.Map(cty.DynamicPseudoType)),
}

// coalesce passes over empty strings too, which cty's own does not.
var coalesce = function.New(&function.Spec{
	VarParam: &function.Parameter{Type: cty.String, AllowNull: true},
	Type:     function.StaticReturnType(cty.String),
	Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
		for i := range args {
			if text, _ := textAt(args, i); text != "" {
				return args[i], nil
			}
		}
		return cty.UnknownVal(cty.String), nil
	},
})

var wideVerb = regexp.MustCompile(`%[^a-zA-Z%]*[0-9]{3}`)

// EstimateOf gives a function that answers unknown where it cannot be sure, and never fails.
func EstimateOf(name string) function.Function {
	if name == "try" {
		return tryfunc.TryFunc
	}
	return function.New(&function.Spec{
		VarParam: &function.Parameter{Type: cty.DynamicPseudoType, AllowNull: true, AllowUnknown: true, AllowDynamicType: true},
		Type:     function.StaticReturnType(cty.DynamicPseudoType),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			if _, isText := textAt(args, 0); isText && name == "length" && len(args) == 1 {
				return stdlib.Strlen(args[0])
			}
			if pure, ok := pureFunctions[name]; ok && isSmall(cty.TupleVal(args)) && isBounded(name, args) {
				if value, err := pure.Call(args); err == nil {
					return value, nil
				}
			}
			return cty.DynamicVal, nil
		},
	})
}

// isBounded rules out the calls that could multiply a value's size, and the regular expressions of replace().
func isBounded(name string, args []cty.Value) bool {
	const longestRepeated = 256
	switch name {
	case "format":
		format, known := textAt(args, 0)
		return known && len(format) <= longestRepeated && !wideVerb.MatchString(format)
	case "join":
		separator, known := textAt(args, 0)
		return known && len(separator) <= longestRepeated
	case "replace":
		search, known := textAt(args, 1)
		replacement, alsoKnown := textAt(args, 2)
		isPattern := len(search) > 1 && strings.HasPrefix(search, "/") && strings.HasSuffix(search, "/")
		return known && alsoKnown && !isPattern && len(replacement) <= longestRepeated
	}
	return true
}

// textAt gives one of some values, if it is there and is a known string.
func textAt(values []cty.Value, index int) (string, bool) {
	if index >= len(values) || !values[index].IsKnown() || values[index].IsNull() || values[index].Type() != cty.String {
		return "", false
	}
	return values[index].AsString(), true
}
