package change

import (
	"encoding/json"
	"maps"
	"slices"

	tfjson "github.com/hashicorp/terraform-json"
)

type priorState struct {
	Values struct {
		Outputs map[string]struct {
			Sensitive bool `json:"sensitive"`
			Value     any  `json:"value"`
		} `json:"outputs"`
		RootModule stateModule `json:"root_module"`
	} `json:"values"`
}

type stateModule struct {
	Resources    []json.RawMessage `json:"resources"`
	ChildModules []stateModule     `json:"child_modules"`
}

type configModule struct {
	Variables   map[string]tfjson.ConfigVariable `json:"variables"`
	ModuleCalls map[string]struct {
		Module configModule `json:"module"`
	} `json:"module_calls"`
}

type secretSet struct {
	marked  map[string]struct{}
	outputs ProgramOutputs
}

func newSecretSet() secretSet { return secretSet{map[string]struct{}{}, ProgramOutputs{}} }

func (s secretSet) list() []string { return s.outputs.Narrow(slices.Sorted(maps.Keys(s.marked))) }

// SecretsOf gives the sensitive values in the JSON of a plan that failed, as far as it can be read.
func SecretsOf(planJSON []byte) []string {
	s := newSecretSet()
	p := plan{ResourceChanges: s.addDrift, ResourceDrift: s.addDrift}
	_ = json.Unmarshal(planJSON, &p)
	for _, raw := range p.OutputChanges {
		var c tfjson.Change
		if decode(raw, &c) == nil {
			s.addChange(&c)
		}
	}
	_ = s.addUnchanged(&p)
	return s.list()
}

// addUnchanged adds the secrets that lie outside the planned changes.
func (s secretSet) addUnchanged(p *plan) error {
	for name, variable := range p.Configuration.RootModule.Variables {
		s.addMarked(p.Variables[name].Value, variable.Sensitive)
	}
	s.addDefaults(p.Configuration.RootModule)
	for _, output := range p.PriorState.Values.Outputs {
		s.addMarked(output.Value, output.Sensitive)
	}
	return s.addState(p.PriorState.Values.RootModule)
}

func (s secretSet) addDrift(raw json.RawMessage) error {
	var drift struct {
		Change tfjson.Change `json:"change"`
	}
	if err := decode(raw, &drift); err != nil {
		return err
	}
	s.addChange(&drift.Change)
	return nil
}

func (s secretSet) addDefaults(module configModule) {
	for _, variable := range module.Variables {
		s.addMarked(variable.Default, variable.Sensitive)
	}
	for _, call := range module.ModuleCalls {
		s.addDefaults(call.Module)
	}
}

func (s secretSet) addState(module stateModule) error {
	for _, raw := range module.Resources {
		var resource struct {
			Type      string         `json:"type"`
			Values    map[string]any `json:"values"`
			Sensitive any            `json:"sensitive_values"`
		}
		if err := decode(raw, &resource); err != nil {
			return err
		}
		s.addMarked(resource.Values, resource.Sensitive)
		s.outputs.Add(resource.Type, resource.Values)
	}
	for _, child := range module.ChildModules {
		if err := s.addState(child); err != nil {
			return err
		}
	}
	return nil
}

func (s secretSet) addChange(c *tfjson.Change) {
	s.addMarked(c.Before, c.BeforeSensitive)
	s.addMarked(c.After, c.AfterSensitive)
}

// addMarked walks a value beside its marks, which have the same shape and are true where all below is sensitive.
func (s secretSet) addMarked(value, marks any) {
	switch marks := marks.(type) {
	case bool:
		if marks {
			s.add(value)
		}
	case map[string]any:
		fields, _ := value.(map[string]any)
		for name, mark := range marks {
			s.addMarked(fields[name], mark)
		}
	case []any:
		items, _ := value.([]any)
		for i := range min(len(items), len(marks)) {
			s.addMarked(items[i], marks[i])
		}
	}
}

func (s secretSet) add(value any) {
	if text := SecretText(value); text != "" {
		s.marked[text] = struct{}{}
	}
}

// SecretText gives a decoded JSON value as a Redactor takes it, or nothing for a null or a bool, which cannot be masked.
func SecretText(value any) string {
	switch value := value.(type) {
	case nil, bool:
		return ""
	case string:
		return value
	}
	text, _ := json.Marshal(value) // It was decoded from JSON.
	return string(text)
}
