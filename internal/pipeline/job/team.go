package job

import (
	"context"
	"slices"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/github"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/secret"
)

// ReadTeam gives a team's members as they are now. Part of a team is no answer: the rest may have asked for changes.
func (j *Job) ReadTeam(ctx context.Context, team *registry.Team) (gate.Team, error) {
	members := slices.Clone(team.Members)
	for _, name := range team.GitHub {
		app, err := j.githubApp(ctx)
		if err != nil {
			return gate.Team{}, err
		}
		listed, err := app.Members(ctx, name)
		if err != nil {
			return gate.Team{}, diag.Errorf(diag.Place{}, "team %s cannot be read: %v", team.Name, err).
				WithFix("Try again. If it lasts, ask the platform team to check that `%s` exists, and that the GitHub App is installed there and may read members.", name)
		}
		for _, login := range listed {
			if !slices.Contains(members, login) {
				members = append(members, login)
			}
		}
	}
	return gate.Team{Name: team.Name, Members: members}, nil
}

// githubApp reads the App's key with the entry role, once, and only in a job that needs it.
func (j *Job) githubApp(ctx context.Context) (*github.App, error) {
	settings := j.Registry().Pipeline.GitHubApp
	if settings == nil {
		return nil, diag.Errorf(diag.Place{}, "GitHub teams are read with a GitHub App, and the registry names none").
			WithFix("Ask the platform team to set `pipeline.github_app`, or to list the team's `members` instead.")
	}
	return j.apps.Get(*settings, func() (*github.App, error) {
		key, err := secret.Read(ctx, j.Entry.Config(), settings.PrivateKey)
		var app *github.App
		if err == nil {
			app, err = github.NewApp(j.Runner.APIURL, settings.ID, key, j.mask)
		}
		if err != nil {
			return nil, diag.Errorf(diag.Place{}, "the GitHub App's key cannot be read: %v", err).
				WithFix("Try again. If it lasts, ask the platform team to check the secret that `pipeline.github_app.private_key` names, and that the entry role may read it.")
		}
		return app, nil
	})
}
