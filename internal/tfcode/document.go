package tfcode

import (
	"encoding/json"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
	"go.yaml.in/yaml/v3"
)

// Decode reads YAML, of which JSON is a kind. It gives NilVal for anything else.
func Decode(text string) cty.Value {
	var document any
	var value ctyjson.SimpleJSONValue
	if yaml.Unmarshal([]byte(text), &document) != nil {
		return cty.NilVal
	}
	if encoded, err := json.Marshal(document); err != nil || value.UnmarshalJSON(encoded) != nil {
		return cty.NilVal
	}
	return value.Value
}
