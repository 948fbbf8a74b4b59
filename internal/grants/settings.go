package grants

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rpp-project/rpp/internal/registry"
)

// worded are the fields of which a holding or an approval says all that matters. Any other is reported as it stands,
// so a new field is never passed over.
var worded = []string{
	"name", "pattern", "repo", "dir", "roles", "approvals", "no_approvals", "escalate", "plan_by", "apply", "promote_from", "allow", "runner",
	"registry_tokens", "state.bucket", "state.key", "state.cli_workspace", "state.roles", "checks.semgrep", "checks.policy", "checks.ai", "checks.dry_run",
}

func settings(old, now *registry.Workspace) []sentence {
	return differences(Changes, Settings, "", old, now, worded)
}

// installation compares what belongs to no workspace. Whoever sets the pipeline's values controls every role.
func installation(old, now *registry.Registry) []sentence {
	return slices.Concat(differences(Grants, Pipeline, "pipeline.", old.Pipeline, now.Pipeline, nil), differences(Changes, Pipeline, "repos.", old.Repos, now.Repos, nil))
}

func differences[T any](kind Kind, topic Topic, prefix string, old, now T, skipped []string) (said []sentence) {
	before, after := flatten(old), flatten(now)
	fields := maps.Clone(before)
	maps.Copy(fields, after)
	for field := range fields {
		switch was, is := before[field], after[field]; {
		case was == is || slices.ContainsFunc(skipped, func(name string) bool { return strings.HasPrefix(field+".", name+".") }):
		case was == "":
			said = append(said, sentence{kind, topic, fmt.Sprintf("%s%s is set to %.300s", prefix, field, is)})
		case is == "":
			said = append(said, sentence{kind, topic, fmt.Sprintf("%s%s is no longer set", prefix, field)})
		default:
			said = append(said, sentence{kind, topic, fmt.Sprintf("%s%s goes from %.300s to %.300s", prefix, field, was, is)})
		}
	}
	return said
}

// flatten gives each single value and list as JSON, by its dotted path.
func flatten[T any](value T) map[string]string {
	flat := map[string]string{}
	var visit func(path string, raw json.RawMessage)
	visit = func(path string, raw json.RawMessage) {
		var fields map[string]json.RawMessage
		// A variable's value is one, whatever it holds.
		if strings.HasPrefix(path, "vars.") || json.Unmarshal(raw, &fields) != nil {
			flat[path] = string(raw)
		}
		for name, field := range fields {
			visit(strings.TrimPrefix(path+"."+name, "."), field)
		}
	}
	encoded, _ := json.Marshal(value) // The registry's types always encode.
	visit("", encoded)
	return flat
}
