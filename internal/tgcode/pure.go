package tgcode

import (
	"encoding/base64"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"

	"github.com/rpp-project/rpp/internal/tfcode"
)

// moreFunctions are those with which units build their paths and their states' keys, beyond what tfcode estimates.
var moreFunctions = map[string]function.Function{
	"regex": stdlib.RegexFunc, "regexall": stdlib.RegexAllFunc, "slice": stdlib.SliceFunc, "reverse": stdlib.ReverseListFunc,
	"distinct": stdlib.DistinctFunc, "sort": stdlib.SortFunc, "zipmap": stdlib.ZipmapFunc, "chomp": stdlib.ChompFunc, "title": stdlib.TitleFunc,
	"jsondecode": stdlib.JSONDecodeFunc, "jsonencode": stdlib.JSONEncodeFunc,
	"max": stdlib.MaxFunc, "min": stdlib.MinFunc, "range": stdlib.RangeFunc, "coalescelist": stdlib.CoalesceListFunc, "csvdecode": stdlib.CSVDecodeFunc,
	"tobool": stdlib.MakeToFunc(cty.Bool), "tonumber": stdlib.MakeToFunc(cty.Number),
}

var takeLists = []string{"join", "compact", "sort", "distinct"}

// maxArguments bounds what one of them is given, and maxPattern a regular expression and its replacement.
const maxArguments, maxPattern = 64 << 10, 256

// pure gives the value of a function that reads nothing, or an unknown.
func pure(name string, args []cty.Value) (cty.Value, error) {
	all := cty.TupleVal(args)
	if tfcode.Size(all, maxArguments) > maxArguments {
		return cty.DynamicVal, nil
	}
	words, whole := texts(all)
	if strings.HasPrefix(name, "regex") && (!whole || len(words) == 0 || len(words[0]) > maxPattern) {
		return cty.DynamicVal, nil
	}
	// HCL converts an argument for a function that declares its type, and these are called past HCL.
	for i, arg := range args {
		if slices.Contains(takeLists, name) && (arg.Type().IsTupleType() || arg.Type().IsSetType()) {
			if items, err := convert.Convert(arg, cty.List(cty.String)); err == nil {
				args[i] = items
			}
		}
	}
	if more, is := moreFunctions[name]; is && all.IsWhollyKnown() {
		value, err := more.Call(args)
		// Any other error may come of a conversion that is missing.
		if err == nil || name == "regex" && len(words) == 2 && args[1].Type() == cty.String {
			return value, err
		}
	}
	if value := ofTexts(name, words); whole && value != cty.NilVal {
		return value, nil
	}
	return tfcode.EstimateOf(name).Call(args)
}

// ofTexts gives NilVal for a call that it does not know.
func ofTexts(name string, words []string) cty.Value {
	switch count := len(words); {
	case name == "dirname" && count == 1:
		return cty.StringVal(path.Dir(words[0]))
	case name == "basename" && count == 1:
		return cty.StringVal(path.Base(words[0]))
	case name == "pathexpand" && count == 1:
		return cty.StringVal(words[0])
	case name == "yamldecode" && count == 1:
		return tfcode.Decode(words[0])
	case name == "base64decode" && count == 1:
		if decoded, err := base64.StdEncoding.DecodeString(words[0]); err == nil {
			return cty.StringVal(string(decoded))
		}
	case name == "startswith" && count == 2:
		return cty.BoolVal(strings.HasPrefix(words[0], words[1]))
	case name == "endswith" && count == 2:
		return cty.BoolVal(strings.HasSuffix(words[0], words[1]))
	case name == "strcontains" && count == 2:
		return cty.BoolVal(strings.Contains(words[0], words[1]))
	case name == "replace" && count == 3 && len(words[0]+words[1]+words[2]) <= 4*maxPattern:
		if search := words[1]; len(search) > 1 && search[0] == '/' && search[len(search)-1] == '/' {
			if pattern, err := regexp.Compile(search[1 : len(search)-1]); err == nil {
				return cty.StringVal(pattern.ReplaceAllString(words[0], words[2]))
			}
		}
	}
	return cty.NilVal
}
