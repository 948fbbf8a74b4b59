package github

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	api "github.com/google/go-github/v93/github"

	"github.com/rpp-project/rpp/internal/registry"
)

// Settings is what a drift run needs to know of the repository.
type Settings struct {
	DefaultBranch     string
	Public, HasIssues bool
	// ReadAt is GitHub's time.
	ReadAt time.Time
}

// Settings reads the repository as it is now. It counts as public unless GitHub says that it is not.
func (c *Client) Settings(ctx context.Context) (Settings, error) {
	const what = "read the repository"
	repo, response, err := c.api.Repositories.Get(ctx, c.owner, c.name)
	if err != nil {
		return Settings{}, failed(what, err)
	}
	read := Settings{DefaultBranch: repo.GetDefaultBranch(), Public: !repo.GetPrivate(), HasIssues: repo.GetHasIssues()}
	if read.ReadAt, err = http.ParseTime(response.Header.Get("Date")); err != nil || read.DefaultBranch == "" {
		return Settings{}, fmt.Errorf("GitHub's answer had a gap when asked to %s", what)
	}
	return read, nil
}

// Issue is an issue's text.
type Issue struct{ Title, Body string }

func (c *Client) botIssues(ctx context.Context) ([]*api.Issue, error) {
	options := &api.IssueListByRepoOptions{State: "open", Creator: string(Self), ListOptions: api.ListOptions{PerPage: pageSize}}
	all, err := collect("list the issues", c.api.Issues.ListByRepoIter(ctx, c.owner, c.name, options))
	return slices.DeleteFunc(all, func(issue *api.Issue) bool {
		return issue.IsPullRequest() || registry.NewLogin(issue.GetUser().GetLogin()) != Self
	}), err
}

// OpenIssues gives, by number, the bodies of the open issues that a job's token made, in whichever workflow.
func (c *Client) OpenIssues(ctx context.Context) (map[int]string, error) {
	issues, err := c.botIssues(ctx)
	bodies := map[int]string{}
	for _, issue := range issues {
		bodies[issue.GetNumber()] = issue.GetBody()
	}
	return bodies, err
}

// AddIssue opens an issue. Its body must be unique: after a failure, that is how one that GitHub made all the same
// is found.
func (c *Client) AddIssue(ctx context.Context, issue Issue) (number int, err error) {
	made, _, err := c.api.Issues.Create(ctx, c.owner, c.name, api.CreateIssueRequest{Title: issue.Title, Body: &issue.Body})
	if err == nil {
		return made.GetNumber(), nil
	}
	open, _ := c.botIssues(ctx) // The first failure is the one to tell.
	if i := slices.IndexFunc(open, func(found *api.Issue) bool { return found.GetBody() == issue.Body }); i >= 0 {
		return open[i].GetNumber(), nil
	}
	return 0, failed("open an issue", err)
}

// RewriteIssue replaces an issue's text.
func (c *Client) RewriteIssue(ctx context.Context, number int, issue Issue) error {
	return c.updateIssue(ctx, "rewrite", number, api.UpdateIssueRequest{Title: &issue.Title, Body: &issue.Body})
}

// CloseIssue closes an issue and replaces its body, in one write.
func (c *Client) CloseIssue(ctx context.Context, number int, body string) error {
	return c.updateIssue(ctx, "close", number, api.UpdateIssueRequest{Body: &body, State: new("closed")})
}

func (c *Client) updateIssue(ctx context.Context, verb string, number int, update api.UpdateIssueRequest) error {
	if _, _, err := c.api.Issues.Update(ctx, c.owner, c.name, number, update); err != nil {
		return failed(fmt.Sprintf("%s issue %d", verb, number), err)
	}
	return nil
}
