package change

import "slices"

// ProgramOutputs holds the strings that `data "external"` returned, which the engine never marks.
//
// Code that marks such a JSON document only on some condition marks it always, as terraform-aws-modules/lambda does
// with its build plan. Masking every part would hide a function's runtime and file names from its reviewers.
type ProgramOutputs map[string]bool

// Add takes the attributes of a resource or a data source.
func (p ProgramOutputs) Add(resourceType string, attributes map[string]any) {
	if result, _ := attributes["result"].(map[string]any); resourceType == ProgramType {
		for _, value := range result {
			p[SecretText(value)] = true
		}
	}
}

// ProgramType is the data source that runs a program.
const ProgramType = "external"

// Narrow keeps, of each secret that is such a document, only the fields that are named as secrets are.
func (p ProgramOutputs) Narrow(secrets []string) []string {
	var narrowed []string
	for _, secret := range secrets {
		var document map[string]any
		if !p[secret] || decode([]byte(secret), &document) != nil {
			narrowed = append(narrowed, secret)
		} else {
			narrowed = slices.Concat(narrowed, secretFields(document))
		}
	}
	return narrowed
}

func secretFields(value any) (secrets []string) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			secrets = append(secrets, secretFields(item)...)
		}
	case map[string]any:
		for name, field := range value {
			if secretField.MatchString(name) {
				secrets = append(secrets, SecretText(field))
			} else {
				secrets = append(secrets, secretFields(field)...)
			}
		}
	}
	return secrets
}
