package doctor

import (
	"slices"
	"testing"

	"github.com/rpp-project/rpp/internal/caller"
	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/github"
	"github.com/rpp-project/rpp/internal/registry"
)

func TestWhatKeepsAWorkflowFromStarting(t *testing.T) {
	const (
		byName  = "actions: by_name,"
		refused = "error: its rules on actions do not allow"
		pinned  = "error: it requires actions pinned to a commit, and "
	)
	thirdParty := replacing("actions/setup/action.yml", "  steps:\n", "  steps:\n    - uses: Vendor/tool@v1\n")
	for name, c := range map[string]struct {
		site
		want []string
	}{
		"sound":                          {},
		"not shared":                     {site{rules: rulesOf{"acme/rpp": {NotShared: true}}}, []string{"acme/rpp: error: no other repository may call"}},
		"public needs no sharing":        {site{ofCentral: "public", ofTheTeam: "public", forbidden: "/access"}, nil},
		"private calls internal":         {site{ofCentral: "internal"}, nil},
		"internal calls private":         {site{ofTheTeam: "internal"}, []string{"acme/infra: error: it is internal, so GitHub will not let it call acme/rpp, which is private"}},
		"public calls internal":          {site{ofCentral: "internal", ofTheTeam: "public"}, []string{"acme/infra: error: it is public"}},
		"archived":                       {site{archived: true}, []string{"acme/infra: error: it is archived"}},
		"off in a repository":            {site{rules: rulesOf{"acme/infra": {Off: true}}}, []string{"acme/infra: error: GitHub Actions is turned off"}},
		"off in the organisation":        {site{rules: rulesOf{"acme": {Off: true}}}, []string{"organisation acme: error: GitHub Actions is turned off"}},
		"repositories not selected":      {site{rules: rulesOf{"acme": {NoneSelected: true}}}, []string{"and not acme/rpp, acme/infra"}},
		"a person has no organisation":   {site{ofPerson: true, rules: rulesOf{"acme": {NotAdmin: true}}}, nil},
		"a team needs only the owner's":  {site{rules: rulesOf{"acme/infra": {Allowed: "local_only"}}}, nil},
		"publishing needs a checkout":    {site{rules: rulesOf{"acme": {Allowed: "local_only"}}}, []string{"\n    actions/checkout@"}},
		"GitHub's own are selected":      {site{rules: rulesOf{"acme": {Allowed: "selected", GitHubOwned: true}}}, nil},
		"a pattern selects":              {site{rules: rulesOf{"acme": {Allowed: "selected", Patterns: []string{"other/*, Actions/checkout@*"}}}}, nil},
		"a pattern blocks":               {site{rules: rulesOf{"acme/rpp": {Allowed: "selected", GitHubOwned: true, Patterns: []string{"!actions/checkout@*", "*"}}}}, []string{"acme/rpp: " + refused}},
		"an action within an action":     {site{edit: thirdParty, rules: rulesOf{"acme/infra": {Allowed: "selected", GitHubOwned: true}}}, []string{"Vendor/tool@v1 (acme/rpp/actions/setup/action.yml:"}},
		"pinning, with $/":               {site{rules: rulesOf{"acme": {PinnedOnly: true}, "acme/rpp": {PinnedOnly: true}, "acme/infra": {PinnedOnly: true}}}, nil},
		"pinning, by name":               {site{pipeline: byName, rules: rulesOf{"acme": {PinnedOnly: true}}}, []string{"organisation acme: " + pinned + "the central workflows call theirs by name"}},
		"pinning, and a tag":             {site{edit: thirdParty, rules: rulesOf{"acme/infra": {PinnedOnly: true}}}, []string{"acme/infra: " + pinned + "what is below is not"}},
		"a server without $/":            {site{version: "3.19.0"}, []string{"Set pipeline.actions to by_name"}},
		"a server without $/, by name":   {site{version: "3.19.0", pipeline: byName}, nil},
		"a workflow called at other ref": {site{edit: replacing(".github/workflows/rpp.yml", "plan.yml@main", "plan.yml@v1")}, []string{`job plan calls the pipeline at "v1"`}},
		"a missing action": {site{lacksFiles: true}, []string{
			"acme/infra: error: could not check all", "actions/setup/action.yml: error: there is no such file", "organisation acme: error: could not check all",
		}},
	} {
		wantFound(t, name, c.findings(t, Actions, Organisation), c.want...)
	}
}

func TestSettingsThatCannotBeReadAreNeverSound(t *testing.T) {
	selected := rulesOf{"acme": {Allowed: "selected", GitHubOwned: true}}
	for _, c := range []struct {
		site
		want []Tally
	}{
		{site{}, []Tally{{Actions, 2, 0, 0}, {Organisation, 1, 0, 0}, {Issuer, 1, 0, 0}}},
		{site{tokenless: true}, []Tally{{Actions, 0, 0, 2}, {Organisation, 0, 0, 1}, {Issuer, 0, 0, 1}}},
		{site{forbidden: "/repos/acme/rpp"}, []Tally{{Actions, 0, 0, 2}, {Organisation, 0, 0, 1}, {Issuer, 0, 0, 1}}},
		{site{forbidden: "/access"}, []Tally{{Actions, 1, 0, 1}, {Organisation, 1, 0, 0}, {Issuer, 1, 0, 0}}},
		{site{forbidden: "/permissions"}, []Tally{{Actions, 0, 0, 2}, {Organisation, 0, 0, 1}, {Issuer, 1, 0, 0}}},
		{site{forbidden: "/selected-actions", rules: selected}, []Tally{{Actions, 2, 0, 0}, {Organisation, 0, 0, 1}, {Issuer, 1, 0, 0}}},
		{site{forbidden: "/plan.yml"}, []Tally{{Actions, 0, 0, 2}, {Organisation, 0, 0, 1}, {Issuer, 1, 0, 0}}},
		{site{forbidden: "/meta"}, []Tally{{Actions, 1, 0, 1}, {Organisation, 1, 0, 0}, {Issuer, 0, 0, 1}}},
	} {
		report := c.report(t, Actions, Organisation, Issuer)
		if unread := c.forbidden != "" || c.tokenless; !slices.Equal(report.Checks, c.want) || report.Diagnostics.HasErrors() != unread {
			t.Errorf("%q: got %v, want %v:\n%s", c.forbidden, report.Checks, c.want, report.Diagnostics)
		}
	}
}

func TestAnActionThatOnlyItsCreatorsBadgeCouldAllowIsNotChecked(t *testing.T) {
	rules, uses := github.ActionRules{Allowed: github.SelectedActions, Verified: true}, []use{{Use: caller.Use{Text: "vendor/tool@v1"}}}
	wantFound(t, rules, checkActionRules(diag.Place{}, rules, uses, &registry.Pipeline{Repo: "acme/rpp"}), "which creators are verified [not-checked]")
}
