package github

import (
	"context"
	"strings"
	"unicode/utf8"

	api "github.com/google/go-github/v93/github"

	"github.com/rpp-project/rpp/internal/gate"
)

// Context names a commit status.
type Context string

// The two statuses that a branch's protection can require.
const (
	PlanStatus  Context = "rpp/plan"
	ApplyStatus Context = "rpp/apply"
)

// State is a commit status's state.
type State string

// The states.
const (
	Pending State = "pending"
	Success State = "success"
	Failure State = "failure"
)

// Status is a commit status.
type Status struct {
	Context     Context
	State       State
	Description string
}

const maxDescription = 140

// withinThreeBytes replaces what GitHub refuses in a description, such as an emoji in a folder's name.
func withinThreeBytes(c rune) rune {
	if utf8.RuneLen(c) > 3 {
		return utf8.RuneError
	}
	return c
}

// SetStatus puts a status on a commit.
func (c *Client) SetStatus(ctx context.Context, commit gate.Commit, status Status, link string) error {
	description := []rune(strings.Map(withinThreeBytes, status.Description))
	if len(description) > maxDescription {
		description = append(description[:maxDescription-1], '…')
	}
	_, _, err := c.api.Repositories.CreateStatus(ctx, c.owner, c.name, string(commit), api.RepoStatus{
		Context: new(string(status.Context)), State: new(string(status.State)),
		Description: new(string(description)), TargetURL: &link,
	})
	if err != nil {
		return failed("set "+string(status.Context), err)
	}
	return nil
}

// StateOf gives the state of a commit's newest status of one context, or nothing if it has none.
func (c *Client) StateOf(ctx context.Context, commit gate.Commit, of Context) (State, error) {
	options := &api.ListOptions{PerPage: pageSize}
	for {
		combined, response, err := c.api.Repositories.GetCombinedStatus(ctx, c.owner, c.name, string(commit), options)
		if err != nil {
			return "", failed("read "+string(of), err)
		}
		for _, status := range combined.Statuses {
			if strings.EqualFold(status.GetContext(), string(of)) {
				return State(status.GetState()), nil
			}
		}
		if options.Page = response.NextPage; options.Page == 0 {
			return "", nil
		}
	}
}
