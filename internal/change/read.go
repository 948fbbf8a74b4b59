package change

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/rpp-project/rpp/internal/registry"
)

// Reading is all that rpp takes from a plan's JSON.
type Reading struct {
	Summary
	// Changes covers all that the apply would do, sensitive values included.
	Changes Digest
	// Secrets are the strings and numbers that the plan marks sensitive.
	Secrets []string `json:"-"`
}

// plan keeps no more than it must. A whole tfjson.Plan takes many times the size of its JSON.
type plan struct {
	FormatVersion     string                     `json:"format_version"`
	Errored           bool                       `json:"errored"`
	Variables         map[string]variableValue   `json:"variables"`
	ResourceChanges   EachItem                   `json:"resource_changes"`
	ResourceDrift     EachItem                   `json:"resource_drift"`
	OutputChanges     map[string]json.RawMessage `json:"output_changes"`
	ActionInvocations []json.RawMessage          `json:"action_invocations"`
	PriorState        priorState                 `json:"prior_state"`
	Configuration     struct {
		RootModule configModule `json:"root_module"`
	} `json:"configuration"`
}

// EachItem reads a JSON list one item at a time, and keeps none.
type EachItem func(json.RawMessage) error

// UnmarshalJSON takes null for an empty list.
func (read *EachItem) UnmarshalJSON(list []byte) error {
	items := json.NewDecoder(bytes.NewReader(list))
	if start, err := items.Token(); err != nil || start == nil {
		return err
	} else if start != json.Delim('[') {
		return errors.New("its changes are not a list")
	}
	for item := (json.RawMessage{}); items.More(); {
		if err := items.Decode(&item); err != nil {
			return err
		}
		if err := (*read)(item); err != nil {
			return err
		}
	}
	return nil
}

type variableValue struct {
	Value any `json:"value"`
}

// UnmarshalJSON keeps the value's numbers as written.
func (v *variableValue) UnmarshalJSON(data []byte) error {
	return decode(data, (*tfjson.PlanVariable)(v))
}

const ephemeralMode tfjson.ResourceMode = "ephemeral"

type reader struct {
	summary Summary
	// effects holds one digest for each thing that the apply would do or use.
	effects []string
	secrets secretSet
}

// Read reads the output of `show -json` for a saved plan.
func Read(planJSON []byte) (Reading, error) {
	r := reader{secrets: newSecretSet()}
	p := plan{ResourceChanges: r.readResource, ResourceDrift: r.secrets.addDrift}
	// A json.Decoder would copy the whole input first.
	if err := json.Unmarshal(planJSON, &p); err != nil {
		return Reading{}, fmt.Errorf("read the plan's JSON: %w", err)
	}
	if !strings.HasPrefix(p.FormatVersion, "1.") {
		return Reading{}, fmt.Errorf("the plan's JSON has format %q, and rpp reads only 1.x", p.FormatVersion)
	}
	if p.Errored {
		return Reading{}, errors.New("the plan ended with an error, so it cannot be applied")
	}
	if err := errors.Join(r.readOtherEffects(&p), r.secrets.addUnchanged(&p)); err != nil {
		return Reading{}, fmt.Errorf("read the plan's JSON: %w", err)
	}
	slices.Sort(r.effects)
	slices.Sort(r.summary.Invocations)
	return Reading{Summary: r.summary, Changes: digestOf(r.effects), Secrets: r.secrets.list()}, nil
}

func (r *reader) readOtherEffects(p *plan) error {
	for _, name := range slices.Sorted(maps.Keys(p.OutputChanges)) {
		if err := r.readOutput(name, p.OutputChanges[name]); err != nil {
			return err
		}
	}
	for _, raw := range p.ActionInvocations {
		if err := r.readInvocation(raw); err != nil {
			return err
		}
	}
	// Variables reach providers, provisioners and values that are not known yet, which no change shows.
	for name, variable := range p.Variables {
		if err := r.addEffect("variable "+name, variable.Value); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) readResource(raw json.RawMessage) error {
	var rc tfjson.ResourceChange
	if err := decode(raw, &rc); err != nil {
		return err
	}
	if rc.Change == nil {
		return fmt.Errorf("%s has no change", rc.Address)
	}
	r.secrets.addChange(rc.Change)
	resource := Resource{Address: rc.Address, Type: rc.Type, Imported: rc.Change.Importing != nil}
	if rc.PreviousAddress != rc.Address {
		resource.MovedFrom = rc.PreviousAddress
	}
	// OpenTofu lists the ephemeral resources that it opens. They change nothing, and their code is among the inputs.
	if rc.Mode == ephemeralMode {
		return nil
	}
	if rc.Change.Actions.NoOp() && !resource.Imported && resource.MovedFrom == "" {
		return nil
	}
	if rc.Mode != tfjson.DataResourceMode {
		if err := r.list(resource, rc.Change.Actions); err != nil {
			return err
		}
	}
	return r.addRawEffect("resource", raw)
}

func (r *reader) list(resource Resource, actions tfjson.Actions) error {
	switch {
	case actions.Create(), actions.Update(), actions.Delete(), actions.Forget():
		resource.Action = registry.Action(actions[0])
	case actions.Replace():
		resource.Action = registry.Replace
	case actions.NoOp() && resource.Imported:
		resource.Action = registry.Import
	case actions.NoOp():
		resource.Action = registry.Move
	case len(actions) == 2 && slices.Contains(actions, tfjson.ActionForget) && slices.Contains(actions, tfjson.ActionCreate):
		// The old object lives on outside the state, so this is no replacement.
		r.summary.Resources = append(r.summary.Resources, Resource{Address: resource.Address, Type: resource.Type, Action: registry.Forget})
		resource.Action = registry.Create
	default:
		return fmt.Errorf("%s has the actions %q, which rpp does not know", resource.Address, actions)
	}
	r.summary.Resources = append(r.summary.Resources, resource)
	return nil
}

func (r *reader) readOutput(name string, raw json.RawMessage) error {
	var c tfjson.Change
	if err := decode(raw, &c); err != nil {
		return err
	}
	r.secrets.addChange(&c)
	if c.Actions.NoOp() {
		return nil
	}
	r.summary.Outputs = append(r.summary.Outputs, name)
	return r.addRawEffect("output "+name, raw)
}

func (r *reader) readInvocation(raw json.RawMessage) error {
	var invocation struct {
		Address   string `json:"address"`
		Values    any    `json:"config_values"`
		Sensitive any    `json:"config_sensitive"`
	}
	if err := decode(raw, &invocation); err != nil {
		return err
	}
	r.secrets.addMarked(invocation.Values, invocation.Sensitive)
	r.summary.Invocations = append(r.summary.Invocations, invocation.Address)
	return r.addRawEffect("invocation", raw)
}

// addRawEffect hashes every field, so that one added by a later engine is covered too.
func (r *reader) addRawEffect(label string, raw json.RawMessage) error {
	var fields map[string]any
	if err := decode(raw, &fields); err != nil {
		return err
	}
	if c, ok := fields["change"].(map[string]any); ok {
		// These paths are a set, and the engine writes them in any order.
		paths, _ := c["replace_paths"].([]any)
		slices.SortFunc(paths, func(a, b any) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
	}
	return r.addEffect(label, fields)
}

func (r *reader) addEffect(label string, value any) error {
	canonical, err := json.Marshal(value)
	if err != nil {
		return err
	}
	r.effects = append(r.effects, string(digestOf([]string{label, string(canonical)})))
	return nil
}

// decode keeps numbers as written: as floats, two large ones could be equal.
func decode(data []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	return decoder.Decode(into)
}
