package doctor

import (
	"context"
	"slices"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/github"
	"github.com/rpp-project/rpp/internal/registry"
)

func hasEmergencyTeam(w *registry.Workspace) bool { return w.Emergency != "" }

func emergencyTeams(reg *registry.Registry) (names []registry.TeamName) {
	for _, workspace := range reg.Declared() {
		if hasEmergencyTeam(workspace) {
			names = append(names, workspace.Emergency)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// emergencyTeam is checked because nothing else reads it before an outage. It uses the person's token: whoever runs
// doctor should not need the App's key.
func (c *checker) emergencyTeam(ctx context.Context, team *registry.Team, t *task) {
	if len(team.GitHub) > 0 && c.Registry.Pipeline.GitHubApp == nil {
		t.add(diag.Errorf(team.Source, "the emergency team %s lists a GitHub team, which no job can read without an App", team.Name).
			WithFix("Set pipeline.github_app and apply the output of `rpp iam`, or list the team's members instead."))
		return
	}
	empty := len(team.Members) == 0
	for _, name := range team.GitHub {
		staffed, err := github.TeamHasPeople(ctx, c.GitHubURL, c.GitHubToken, name)
		if err != nil {
			t.notChecked(team.Source, "the emergency team "+string(team.Name), err,
				"Check that "+string(name)+" exists, and set GH_TOKEN to a token that may read the organisation's members.")
		}
		empty = empty && !staffed && err == nil
	}
	if empty {
		t.add(diag.Errorf(team.Source, "the emergency team %s has nobody in it", team.Name).
			WithFix("Add people to its GitHub team, or list them under members. An invitation counts once it is accepted."))
	}
}

func (r repository) issues(ctx context.Context, t *task) {
	at := diag.Place{File: string(r.Repo)}
	if settings, err := r.Settings(ctx); err != nil {
		t.notChecked(at, "whether it has issues", err, "Try again.")
	} else if !settings.HasIssues {
		t.add(diag.Warningf(at, "issues are off, so the owners hear of an emergency only on its pull request").
			WithFix("Turn on Issues, under Settings > General > Features."))
	}
}
