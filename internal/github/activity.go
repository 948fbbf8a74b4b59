package github

import (
	"context"

	api "github.com/google/go-github/v93/github"

	"github.com/rpp-project/rpp/internal/gate"
)

// NewestPush gives the top of a branch's activity record, or the zero value if that is empty.
func (c *Client) NewestPush(ctx context.Context, branch string) (gate.Push, error) {
	options := &api.ListRepositoryActivityOptions{Ref: "refs/heads/" + branch, Direction: "desc", PerPage: 1}
	newest, _, err := c.api.Repositories.ListRepositoryActivities(ctx, c.owner, c.name, options)
	if err != nil {
		return gate.Push{}, failed("list the branch's pushes", err)
	}
	if len(newest) == 0 {
		return gate.Push{}, nil
	}
	return gate.Push{By: loginOf(newest[0].GetActor()), At: newest[0].GetTimestamp().Time, After: gate.Commit(newest[0].After)}, nil
}
