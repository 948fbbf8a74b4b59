package gate

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/rpp-project/rpp/internal/registry"
)

func TestWhichRegistryChangesVoidAPlan(t *testing.T) {
	for edit, want := range map[string][]string{
		`{"repo": "acme/other"}`:               {"repo"},
		`{"dir": "other"}`:                     {"dir"},
		`{"state": {"key": "other"}}`:          {"state"},
		`{"roles": {"apply": "other"}}`:        {"roles"},
		`{"engine": "opentofu"}`:               {"engine"},
		`{"engine_version": "1.11.5"}`:         {"engine_version"},
		`{"var_files": ["a.tfvars"]}`:          {"var_files"},
		`{"vars": {"size": 2}}`:                {"vars"},
		`{"secrets": {"apply": {"KEY": "a"}}}`: {"secrets"},
		`{"profiles": {"a": {"plan": "b"}}}`:   {"profiles"},
		`{"allow": {"providers": ["a/b"]}}`:    {"allow"},
		`{"checks": {"policy": "block"}}`:      {"checks"},

		`{"description": "a", "approvals": 2, "paused": "a freeze", "plan_by": "writers"}`: nil,
	} {
		var edited registry.Workspace
		if err := json.Unmarshal([]byte(edit), &edited); err != nil {
			t.Fatal(err)
		}
		if got := TermsOf(&edited).changedFrom(TermsOf(&registry.Workspace{})); !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", edit, got, want)
		}
	}
}
