package github

import (
	"context"
	"slices"

	api "github.com/google/go-github/v93/github"

	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/registry"
)

// Self is the account that a job's token writes as.
const Self registry.Login = "github-actions[bot]"

func toComment(comment *api.IssueComment) gate.Comment {
	return gate.Comment{
		ID: comment.GetID(), Node: gate.NodeID(comment.GetNodeID()), By: loginOf(comment.GetUser()), Body: comment.GetBody(),
		Created: comment.GetCreatedAt().Time, Updated: comment.GetUpdatedAt().Time,
	}
}

// Comments lists a pull request's comments, oldest first.
func (c *Client) Comments(ctx context.Context, number int) ([]gate.Comment, error) {
	options := &api.IssueListCommentsOptions{ListOptions: api.ListOptions{PerPage: pageSize}}
	all, err := collect("list the comments", c.api.Issues.ListCommentsIter(ctx, c.owner, c.name, number, options))
	if err != nil {
		return nil, err
	}
	comments := make([]gate.Comment, len(all))
	for i, comment := range all {
		comments[i] = toComment(comment)
	}
	return comments, nil
}

// AddComment posts a comment. Its body must be unique, as one with a run's link is: after a failure, that is how a
// comment that GitHub made all the same is found, and not posted twice.
func (c *Client) AddComment(ctx context.Context, number int, body string) (gate.Comment, error) {
	for try := 1; ; try++ {
		comment, _, err := c.api.Issues.CreateComment(ctx, c.owner, c.name, number, api.IssueCommentRequest{Body: body})
		if err == nil {
			return toComment(comment), nil
		}
		comments, unknown := c.Comments(ctx, number)
		if i := slices.IndexFunc(comments, func(found gate.Comment) bool { return found.By == Self && found.Body == body }); i >= 0 {
			return comments[i], nil
		}
		if unknown != nil || try == 2 {
			return gate.Comment{}, failed("add a comment", err)
		}
	}
}

// RewriteComment replaces a comment's text.
func (c *Client) RewriteComment(ctx context.Context, id int64, body string) (gate.Comment, error) {
	comment, _, err := c.api.Issues.UpdateComment(ctx, c.owner, c.name, id, api.IssueCommentRequest{Body: body})
	if err != nil {
		return gate.Comment{}, failed("rewrite the plan comment", err)
	}
	return toComment(comment), nil
}
