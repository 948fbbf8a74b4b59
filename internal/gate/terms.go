package gate

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/rpp-project/rpp/internal/change"
	"github.com/rpp-project/rpp/internal/registry"
)

// Terms are the registry fields that a plan was made under, each by its hash. Who may approve, and how many must, are
// not among them: those are read when the apply starts.
type Terms map[string]change.Digest

// TermsOf gives a workspace's terms as they are now.
func TermsOf(w *registry.Workspace) Terms {
	return Terms{
		"repo":            hashOf(w.Repo),
		"dir":             hashOf(w.Dir),
		"state":           hashOf(w.State),
		"roles":           hashOf(w.Roles),
		"engine":          hashOf(w.Engine),
		"engine_version":  hashOf(w.EngineVersion),
		"var_files":       hashOf(w.VarFiles),
		"vars":            hashOf(w.Vars),
		"secrets":         hashOf(w.Secrets),
		"profiles":        hashOf(w.Profiles),
		"watch":           hashOf(w.Watch),
		"allow":           hashOf(w.Allow),
		"checks":          hashOf(w.Checks),
		"runner":          hashOf(w.Runner),
		"registry_tokens": hashOf(w.RegistryTokens),

		"terragrunt":         hashOf(w.Terragrunt),
		"terragrunt_version": hashOf(w.TerragruntVersion),
		"env":                hashOf(w.Env),
		"secret_files":       hashOf(w.SecretFiles),
	}
}

// laterTerms are of the fields that the first release lacked, as a workspace without them has them.
var laterTerms = func() Terms {
	unset := TermsOf(&registry.Workspace{})
	maps.DeleteFunc(unset, func(field string, _ change.Digest) bool {
		return !slices.Contains([]string{"runner", "registry_tokens", "terragrunt", "terragrunt_version", "env", "secret_files"}, field)
	})
	return unset
}()

// changedFrom names the fields that differ from an earlier plan's. An older release's plan has fewer terms. It had no
// such field, but for watch, where its digest still binds it to its inputs.
func (t Terms) changedFrom(earlier Terms) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(t)), func(field string) bool {
		then, recorded := earlier[field]
		return t[field] == then || !recorded && (field == "watch" || t[field] == laterTerms[field])
	})
}

const inputsTerm = "inputs"

// WithInputs adds the inputs that the plan was made from. Other entries of the registry help to decide those: a file
// that another workspace lists in var_files is no longer this one's.
func (t Terms) WithInputs(inputs Inputs) Terms {
	with := maps.Clone(t)
	with[inputsTerm] = change.Digest(inputs)
	return with
}

// otherInputs reports whether the plan's commit is known to have other inputs now.
func (t Terms) otherInputs(now Inputs) bool {
	then := Inputs(t[inputsTerm])
	return then != "" && now != "" && then != now
}

func hashOf[T any](value T) change.Digest {
	encoded, err := json.Marshal(value)
	if err != nil {
		panic(err) // A registry that was decoded from JSON encodes again.
	}
	return change.Hash(encoded)
}

// MayHideInputs reports whether a registry edit can have changed the plan's inputs and none of its terms.
func (t Terms) MayHideInputs() bool { return t["watch"] == "" }

// Changed names the fields in which a workspace now differs from these terms.
func (t Terms) Changed(workspace *registry.Workspace) []string {
	return TermsOf(workspace).changedFrom(t)
}
