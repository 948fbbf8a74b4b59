package registry

import (
	"bytes"
	"encoding/json"
	"testing"

	validator "github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"
)

func asJSONValue(t *testing.T, value any) any {
	t.Helper()
	encoded, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	decoded, err := validator.UnmarshalJSON(bytes.NewReader(encoded))
	if err != nil {
		t.Fatal(err)
	}
	return decoded
}

// datesAsText reads dates as YAML 1.2 and editors do.
func datesAsText(n *yaml.Node) {
	if n.Tag == "!!timestamp" {
		n.Tag = "!!str"
	}
	for _, child := range n.Content {
		datesAsText(child)
	}
}

func TestJSONSchema(t *testing.T) {
	compiler := validator.NewCompiler()
	if err := compiler.AddResource("registry.json", asJSONValue(t, JSONSchema())); err != nil {
		t.Fatal(err)
	}
	schema, err := compiler.Compile("registry.json")
	if err != nil {
		t.Fatal(err)
	}
	for content, valid := range map[string]bool{
		readFile(t, "testdata/every-field.yaml"):                                                           true,
		"workspaces: {a: {dir: café/1, state: {key: '{name}/x'}}, b: }":                                    true,
		"teams: {a: {members: ['@Storage-Lead'], github: [Acme/Storage]}}":                                 true,
		"defaults: {engine: OpenTofu, engine_version: 1.10, paused: false, allow: {programs: true}}":       true,
		"defaults: {approvals: None, apply: After_Merge, emergency: false, promote_from: ['{team}-test']}": true,

		"defaults: {approvals: never}":         false,
		"defaults: {apply: on_merge}":          false,
		"defaults: {emergency: [sre]}":         false,
		"defaults: {promote_from: test}":       false,
		"version: 2":                           false,
		"colour: red":                          false,
		"pipeline: {repo: acme/rpp}":           false,
		"workspaces: {'a b': {}}":              false,
		"workspaces: {a: {state: {buckt: b}}}": false,
		"defaults: {approvals: 0}":             false,
		"defaults: {engine: pulumi}":           false,
		"defaults: {var_files: a.tfvars}":      false,
		"defaults: {escalate: [{types: [a]}]}": false,
		"defaults: {dir: 'a/b*'}":              false,
		"defaults: {environments: dev}":        false,
		"defaults: {dir: 'a/*', environments: {dev: {params: {account: 012345678901}}}}": true,
		"defaults: {roles: {plan: '<fill in: role>'}}":                                   false,
		"defaults: {allow: {programs: sh}}":                                              false,
	} {
		var document yaml.Node
		var value any
		if err := yaml.Unmarshal([]byte(content), &document); err != nil {
			t.Fatal(err)
		}
		datesAsText(&document)
		if err := document.Decode(&value); err != nil {
			t.Fatal(err)
		}
		if err := schema.Validate(asJSONValue(t, value)); (err == nil) != valid {
			t.Errorf("%.80s: got %v", content, err)
		}
	}
}
