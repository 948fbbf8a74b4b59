package identity

import (
	"bytes"
	"encoding/json"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/rpp-project/rpp/internal/change"
)

const (
	callerType  = "aws_caller_identity"
	sessionType = "aws_iam_session_context"
)

// blockAddress names a block of the code, whatever its instances.
type blockAddress struct {
	// module is as in the engine's manifest: "eks.kms", or empty for the root.
	module string
	// name is such as "aws_kms_key.this", "data.aws_iam_role.admin" or "output.arn".
	name string
}

var instanceKey = regexp.MustCompile(`\[(?:\d+|"(?:[^"\\]|\\.)*")\]`)

func blockOf(address string) blockAddress {
	parts := strings.Split(instanceKey.ReplaceAllString(address, ""), ".")
	var calls []string
	for ; len(parts) > 2 && parts[0] == "module"; parts = parts[2:] {
		calls = append(calls, parts[1])
	}
	return blockAddress{strings.Join(calls, "."), strings.Join(parts, ".")}
}

// object is a resource or a data source of the state that the plan started from, with all that the plan has read.
type object struct {
	Address string          `json:"address"`
	Type    string          `json:"type"`
	Values  json.RawMessage `json:"values"`
}

// eachObject visits the objects whose JSON passes a quick test, and keeps none.
func eachObject(plan []byte, wanted func(raw []byte) bool, visit func(object) error) error {
	type module struct {
		Resources change.EachItem `json:"resources"`
		Children  change.EachItem `json:"child_modules"`
	}
	var root module
	root.Resources = func(raw json.RawMessage) error {
		if !wanted(raw) {
			return nil
		}
		var o object
		if err := json.Unmarshal(raw, &o); err != nil {
			return err
		}
		return visit(o)
	}
	root.Children = func(raw json.RawMessage) error {
		if !wanted(raw) {
			return nil
		}
		child := root
		return json.Unmarshal(raw, &child)
	}
	var document struct {
		State struct {
			Values struct {
				Root module `json:"root_module"`
			} `json:"values"`
		} `json:"prior_state"`
	}
	document.State.Values.Root = root
	return json.Unmarshal(plan, &document)
}

// readIdentity finds nothing of a data source that waits for the apply, which will give the apply role.
func readIdentity(plan []byte) (identity, error) {
	who := identity{sources: map[blockAddress]bool{}}
	callers, contexts := map[string]bool{}, map[string][]blockAddress{}
	err := eachObject(plan, func(raw []byte) bool {
		return bytes.Contains(raw, []byte(callerType)) || bytes.Contains(raw, []byte(sessionType))
	}, func(o object) error {
		if o.Type != callerType && o.Type != sessionType {
			return nil
		}
		var values struct {
			ARN    string `json:"arn"`
			UserID string `json:"user_id"`
		}
		if err := json.Unmarshal(o.Values, &values); err != nil {
			return err
		}
		if block := blockOf(o.Address); o.Type == sessionType {
			contexts[values.ARN] = append(contexts[values.ARN], block)
		} else {
			callers[values.ARN], who.sources[block] = true, true
			who.addCaller(values.ARN, values.UserID)
		}
		return nil
	})
	// A session's context can be asked of any ARN.
	for arn := range callers {
		for _, block := range contexts[arn] {
			who.sources[block] = true
		}
	}
	return who, err
}

// readHolders finds the blocks that stand for a role, as aws_iam_role does, or that pass on its name or ARN.
func readHolders(plan []byte, name string) (map[blockAddress]bool, error) {
	holders := map[blockAddress]bool{}
	return holders, eachObject(plan, func(raw []byte) bool { return bytes.Contains(bytes.ToLower(raw), []byte(name)) }, func(o object) error {
		var values any
		err := json.Unmarshal(o.Values, &values)
		if anyText(values, func(text string) bool { return path.Base(text) == name }) {
			holders[blockOf(o.Address)] = true
		}
		return err
	})
}

// planItem is a resource, a deferred read, an action or an output, as the apply would leave it.
type planItem struct {
	address   string
	block     blockAddress
	values    json.RawMessage
	unchanged bool
	// unknown names the attributes that are not wholly known yet.
	unknown []string
}

const outputAttribute = "value"

func (s planItem) attributes() (map[string]any, error) {
	var values any
	if len(s.values) > 0 {
		if err := json.Unmarshal(s.values, &values); err != nil {
			return nil, err
		}
	}
	if attributes, ok := values.(map[string]any); ok && !strings.HasPrefix(s.address, "output.") {
		return attributes, nil
	}
	return map[string]any{outputAttribute: values}, nil
}

// partlyUnknown names the attributes that are true, at any depth, in after_unknown.
func partlyUnknown(afterUnknown json.RawMessage) (names []string) {
	var attributes map[string]json.RawMessage
	_ = json.Unmarshal(afterUnknown, &attributes) // A value that is not an object names no attribute.
	for name, unknown := range attributes {
		if bytes.Contains(unknown, []byte("true")) {
			names = append(names, name)
		}
	}
	return names
}

type plannedChange struct {
	Actions tfjson.Actions  `json:"actions"`
	After   json.RawMessage `json:"after"`
	Unknown json.RawMessage `json:"after_unknown"`
}

func resourceItem(raw json.RawMessage) (s planItem, stays bool, err error) {
	var resource struct {
		Address string        `json:"address"`
		Mode    string        `json:"mode"`
		Reason  string        `json:"action_reason"`
		Change  plannedChange `json:"change"`
	}
	err = json.Unmarshal(raw, &resource)
	actions := resource.Change.Actions
	// What a check block or an ephemeral resource is given reaches nothing that lasts.
	if err != nil || actions.Delete() || actions.Forget() || resource.Mode == "ephemeral" || resource.Reason == "read_because_check_nested_block" {
		return s, false, err
	}
	s = planItem{resource.Address, blockOf(resource.Address), resource.Change.After, actions.NoOp(), partlyUnknown(resource.Change.Unknown)}
	if slices.Contains(actions, tfjson.ActionCreate) {
		// No plan shows a provisioner's arguments.
		s.unknown = append(s.unknown, "provisioner")
	}
	return s, true, nil
}

// eachPlanItem visits the items one at a time, and keeps none.
func eachPlanItem(plan []byte, visit func(planItem) error) error {
	document := struct {
		Resources change.EachItem          `json:"resource_changes"`
		Outputs   map[string]plannedChange `json:"output_changes"`
		Actions   []struct {
			Address string          `json:"address"`
			Values  json.RawMessage `json:"config_values"`
			Unknown json.RawMessage `json:"config_unknown"`
		} `json:"action_invocations"`
	}{Resources: func(raw json.RawMessage) error {
		s, stays, err := resourceItem(raw)
		if !stays {
			return err
		}
		return visit(s)
	}}
	if err := json.Unmarshal(plan, &document); err != nil {
		return err
	}
	var others []planItem
	for _, action := range document.Actions {
		others = append(others, planItem{address: action.Address, values: action.Values, unknown: partlyUnknown(action.Unknown)})
	}
	for _, name := range slices.Sorted(maps.Keys(document.Outputs)) {
		output := document.Outputs[name]
		s := planItem{address: "output." + name, values: output.After, unchanged: output.Actions.NoOp()}
		if bytes.Contains(output.Unknown, []byte("true")) {
			s.unknown = []string{outputAttribute}
		}
		others = append(others, s)
	}
	for _, s := range others {
		s.block = blockOf(s.address)
		if err := visit(s); err != nil {
			return err
		}
	}
	return nil
}

func readVariables(plan []byte) (map[string]tfjson.PlanVariable, error) {
	document := struct {
		Variables map[string]tfjson.PlanVariable `json:"variables"`
	}{map[string]tfjson.PlanVariable{}}
	err := json.Unmarshal(plan, &document)
	return document.Variables, err
}
