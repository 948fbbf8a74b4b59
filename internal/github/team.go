package github

import (
	"context"
	"fmt"
	"strings"
	"time"

	api "github.com/google/go-github/v93/github"

	"github.com/rpp-project/rpp/internal/registry"
)

// tokenReuse is how long a token is used. It lasts an hour, and a job can last longer.
const tokenReuse = 45 * time.Minute

type teamReader struct {
	token *Token
	// err keeps a broken installation from costing calls for every team.
	err   error
	until time.Time
}

// failurePause is how long a failure to get a token is cached.
const failurePause = time.Minute

// Members lists a team's members as they are now. GitHub includes those of its child teams, and nobody who has only
// been invited. A team that the App cannot see is an error: GitHub answers as for one that does not exist.
func (a *App) Members(ctx context.Context, team registry.GitHubTeam) ([]registry.Login, error) {
	org, slug, _ := strings.Cut(string(team), "/")
	token, err := a.teamToken(ctx, org)
	if err != nil {
		return nil, err
	}
	what := "list the members of " + string(team)
	options := &api.TeamListTeamMembersOptions{ListOptions: api.ListOptions{PerPage: pageSize}}
	users, err := collect(what, token.api.Teams.ListTeamMembersBySlugIter(ctx, org, slug, options))
	if err != nil {
		return nil, err
	}
	members := make([]registry.Login, len(users))
	for i, user := range users {
		if members[i] = loginOf(user); members[i] == "" {
			return nil, fmt.Errorf("GitHub's answer had a gap when asked to %s", what)
		}
	}
	return members, nil
}

// teamToken is never revoked, which would cost each job a call: it stays in this process, and reads only members.
func (a *App) teamToken(ctx context.Context, org string) (*Token, error) {
	if reader := a.teamReaders[org]; time.Now().Before(reader.until) {
		return reader.token, reader.err
	}
	until := time.Now().Add(tokenReuse)
	token, err := a.token(ctx, org, "Members", &api.InstallationTokenOptions{
		Permissions: &api.InstallationPermissions{Members: new(readAccess)},
	}, (*api.InstallationPermissions).GetMembers)
	if err != nil {
		until = time.Now().Add(failurePause)
	}
	a.teamReaders[org] = teamReader{token, err, until}
	return token, err
}
