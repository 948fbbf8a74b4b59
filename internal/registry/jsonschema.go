package registry

import (
	"encoding/json"
	"regexp"
	"strings"
)

// jsonSchema is the part of JSON Schema, draft 7, that the registry needs. It is the draft that editors know best.
type jsonSchema struct {
	Dialect       string                 `json:"$schema,omitempty"`
	Title         string                 `json:"title,omitempty"`
	Description   string                 `json:"description,omitempty"`
	Type          []string               `json:"type,omitempty"`
	Pattern       string                 `json:"pattern,omitempty"`
	Examples      []string               `json:"examples,omitempty"`
	Minimum       int                    `json:"minimum,omitempty"`
	Maximum       int                    `json:"maximum,omitempty"`
	MaxLength     int                    `json:"maxLength,omitempty"`
	Items         *jsonSchema            `json:"items,omitempty"`
	Required      []string               `json:"required,omitempty"`
	Properties    map[string]*jsonSchema `json:"properties,omitempty"`
	PropertyNames *jsonSchema            `json:"propertyNames,omitempty"`
	Others        *jsonSchema            `json:"additionalProperties,omitempty"`
	// never makes it the schema that nothing matches.
	never bool
}

func (s *jsonSchema) MarshalJSON() ([]byte, error) {
	if s.never {
		return []byte("false"), nil
	}
	type fields jsonSchema
	return json.Marshal((*fields)(s))
}

// JSONSchema describes one file of a registry, for editors. Load is stricter: it alone sees defaults and other files.
func JSONSchema() json.Marshaler {
	schema := documentShape.jsonSchema(true)
	schema.Dialect, schema.Title = "http://json-schema.org/draft-07/schema#", "rpp registry"
	schema.Description = "Which workspaces exist, who owns each one, and which state and roles it may use."
	schema.Required = nil
	version := schema.Properties["version"]
	version.Pattern, version.Maximum = "^"+formatVersion+"$", version.Minimum
	return schema
}

// jsonSchema requires no field of a partial map, which defaults may complete.
func (s *shape) jsonSchema(partial bool) *jsonSchema {
	switch {
	case s.literal:
		return &jsonSchema{}
	case s.items != nil:
		schema := &jsonSchema{Type: []string{"array"}, Items: s.items.jsonSchema(false)}
		switch {
		case s.scalar == anyProgram:
			schema.Type = append(schema.Type, "boolean")
		case s.scalar != nil:
			schema.Type, schema.Pattern = append(schema.Type, "string"), schema.Items.Pattern
		case s.values != nil:
			schema.Type, schema.PropertyNames, schema.Others = append(schema.Type, "object"), s.keys.jsonSchema(), s.values.jsonSchema(partial)
		}
		return schema
	case s.scalar != nil:
		return s.scalar.jsonSchema()
	case s.values != nil:
		return &jsonSchema{Type: []string{"object", "null"}, PropertyNames: s.keys.jsonSchema(), Others: s.values.jsonSchema(partial)}
	}
	partial = partial && s != pipelineShape
	schema := &jsonSchema{Type: []string{"object", "null"}, Properties: map[string]*jsonSchema{}, Others: &jsonSchema{never: true}}
	for _, f := range s.fields {
		property := f.shape.jsonSchema(partial)
		property.Description = strings.TrimSpace(strings.ToUpper(f.doc[:1]) + f.doc[1:] + ". " + property.Description)
		schema.Properties[f.name] = property
		if f.required && !partial {
			schema.Required = append(schema.Required, f.name)
		}
	}
	return schema
}

func (f *format) jsonSchema() *jsonSchema {
	// A value is read as it is spelt, so an editor may take it for a number or a boolean.
	schema := &jsonSchema{Description: f.fix, Type: []string{"string", "number"}, MaxLength: f.longest, Examples: f.words}
	pattern := f.pattern
	switch {
	case f == wholeNumber:
		schema.Type, schema.Minimum = []string{"integer", "string"}, 1
	case f == contextSize:
		schema.Type, schema.Minimum = []string{"integer", "string"}, MinimumContext
	case f == approvals:
		schema.Type, schema.Minimum, schema.Maximum = []string{"integer", "string"}, 1, 99
		pattern = strings.Replace(pattern, noApprovalsWord, anyCase(noApprovalsWord), 1)
	case f == prose:
		schema.Type = append(schema.Type, "boolean", "null")
	case f == pauseReason, f == emergencyTeam, f == runnerChoice, f == paramValue:
		schema.Type = append(schema.Type, "boolean")
	case f == date:
		pattern = `[0-9]{4}-[0-9]{2}-[0-9]{2}`
	case f.words != nil:
		schema.Type, pattern = []string{"string"}, anyCase(strings.Join(f.words, "|"))
	}
	if pattern == "" || pattern == `.+` {
		return schema
	}
	// The pattern sees the value before it is normalised, and is written for JavaScript.
	if f.normalise != nil && f.normalise("A") == "a" {
		pattern = strings.NewReplacer("a-z", "a-zA-Z", "a-f", "a-fA-F").Replace(pattern)
	}
	if f.normalise != nil && f.normalise("@a") == "a" {
		pattern = "@?" + pattern
	}
	if f.normalise != nil && f.normalise("a\n") == "a" {
		pattern = `\s*` + strings.ReplaceAll(pattern, `\w `, `\w\s`) + `\s*`
	}
	if f.placeholders {
		pattern += `|.*\{[\w-]+\}.*`
	}
	if f.star {
		pattern += `|([^*]*/)?\*(/[^*]*)?`
	}
	schema.Pattern = "^(?:" + regexp.MustCompile(`\\p(\w)`).ReplaceAllString(pattern, `\p{$1}`) + ")$"
	return schema
}

// anyCase gives a pattern for words in either case, since JSON Schema has no flag for that.
func anyCase(words string) string {
	return regexp.MustCompile(`[a-z]`).ReplaceAllStringFunc(words, func(l string) string { return "[" + l + strings.ToUpper(l) + "]" })
}
