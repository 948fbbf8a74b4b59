//go:build slow

package e2e

import (
	"fmt"
	"strings"
	"testing"
)

func TestAThousandDriftedWorkspacesKeepToGitHubsLimits(t *testing.T) {
	t.Parallel()
	const teams = 50
	defaults, _, _ := strings.Cut(withGitHubTeam(""), "teams:\n")
	var steps, owners, entries strings.Builder
	for team := range teams {
		fmt.Fprintf(&steps, "team acme/team-%d team-%[1]d-lead\n", team)
		fmt.Fprintf(&owners, "  team-%d: {github: [acme/team-%[1]d]}\n", team)
	}
	for i := range 1000 {
		fmt.Fprintf(&entries, "  service-%d: {team: team-%d, dir: app}\n", i, i%teams)
	}
	r := start(t, fmt.Sprintf("%sland app-dev queue\n%spipeline:\n  github_app: {id: 7, private_key: %q}\nteams:\n%sworkspaces:\n%s",
		&steps, defaults, keyInSecretsManager, &owners, &entries), withInstantEngine(t))
	// Each write takes a second. This leaves more of them than GitHub takes in a minute, and no more.
	r.spendIssues(115)
	r.do("schedule", "expect issues 85")
	r.withinBudget(235, 85)
	r.wantExit("report", 0, "1000 drifted", "915 issues left for the next run")
}
