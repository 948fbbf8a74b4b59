package github

import (
	"context"
	"errors"
	"slices"
	"strings"

	api "github.com/google/go-github/v93/github"

	"github.com/rpp-project/rpp/internal/registry"
)

// TeamHasPeople asks, with a person's token, whether a team has a member who is no bot.
func TeamHasPeople(ctx context.Context, apiURL, token string, team registry.GitHubTeam) (bool, error) {
	if token == "" {
		return false, errors.New("there is no GitHub token")
	}
	client, err := newAPI(apiURL, token)
	if err != nil {
		return false, err
	}
	org, slug, _ := strings.Cut(string(team), "/")
	users, err := collect("list the members of "+string(team), client.Teams.ListTeamMembersBySlugIter(ctx, org, slug, nil))
	return slices.ContainsFunc(users, func(user *api.User) bool { return !loginOf(user).IsBot() }), err
}
