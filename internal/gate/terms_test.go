package gate

import (
	"encoding/json"
	"maps"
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
		`{"watch": ["notes/**"]}`:              {"watch"},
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

func TestAPlanFromBeforeATermExistedStillHolds(t *testing.T) {
	now := TermsOf(&registry.Workspace{Watch: []string{"notes/**"}})
	older := maps.Clone(now)
	delete(older, "watch")
	delete(older, "runner")
	if changed := TermsOf(&registry.Workspace{Runner: "large"}).changedFrom(older); len(changed) != 1 {
		t.Errorf("a runner that the plan did not have changes %v", changed)
	}
	if changed := now.changedFrom(older); len(changed) > 0 || older.otherInputs("a") {
		t.Errorf("it is void, by %v", changed)
	}
	if delete(older, "roles"); len(now.changedFrom(older)) != 1 {
		t.Error("a term that every release records may be missing")
	}
}

func TestOtherInputsAtTheSameCommitAreARegistryChange(t *testing.T) {
	workspace := &registry.Workspace{}
	for now, want := range map[Inputs]int{"planned": 0, "": 0, "other": 1} {
		facts := ApplyFacts{
			Workspace: workspace, PullRequest: PullRequest{Head: "head"}, Inputs: InputsAt{"head": now},
			Plan: &StoredPlan{Terms: TermsOf(workspace).WithInputs("planned")},
		}
		if got := facts.registryChanged(); len(got) != want {
			t.Errorf("with the inputs %q: got %v", now, got)
		}
	}
}
