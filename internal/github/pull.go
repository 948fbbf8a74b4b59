package github

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	api "github.com/google/go-github/v93/github"

	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/registry"
)

// PullRequest reads a pull request as it is now.
func (c *Client) PullRequest(ctx context.Context, number int) (gate.PullRequest, error) {
	what := fmt.Sprintf("read pull request %d", number)
	pr, response, err := c.api.PullRequests.Get(ctx, c.owner, c.name, number)
	if err != nil {
		return gate.PullRequest{}, failed(what, err)
	}
	return pullRequestOf(pr, response, what)
}

// OpenPullRequests lists those that are open, newest first, at one call for a hundred.
func (c *Client) OpenPullRequests(ctx context.Context) ([]gate.PullRequest, error) {
	const what = "list the open pull requests"
	options := &api.PullRequestListOptions{State: "open", ListOptions: api.ListOptions{PerPage: pageSize}}
	pulls, err := collect(what, c.api.PullRequests.ListIter(ctx, c.owner, c.name, options))
	open := make([]gate.PullRequest, len(pulls))
	for i, pr := range pulls {
		if open[i] = listed(pr); open[i].Head == "" && err == nil {
			err = gap(what)
		}
	}
	return open, err
}

// MergedBy gives the pull request whose merge put a commit on a branch, or zero.
func (c *Client) MergedBy(ctx context.Context, commit gate.Commit, branch string) (int, error) {
	pulls, err := collect("find a commit's pull request",
		c.api.PullRequests.ListPullRequestsWithCommitIter(ctx, c.owner, c.name, string(commit), &api.ListOptions{PerPage: pageSize}))
	for _, pr := range pulls {
		if pr.MergedAt != nil && pr.GetBase().GetRef() == branch {
			return pr.GetNumber(), err
		}
	}
	return 0, err
}

func gap(what string) error { return fmt.Errorf("GitHub's answer had a gap when asked to %s", what) }

// listed gives what even a list says of a pull request.
func listed(pr *api.PullRequest) gate.PullRequest {
	base := pr.GetBase().GetRepo()
	read := gate.PullRequest{
		Number:        pr.GetNumber(),
		Author:        loginOf(pr.GetUser()),
		Head:          gate.Commit(pr.GetHead().GetSHA()),
		Branch:        pr.GetHead().GetRef(),
		Base:          pr.GetBase().GetRef(),
		DefaultBranch: base.GetDefaultBranch(),
		Open:          pr.GetState() != "closed",
		Draft:         pr.GetDraft(),
		Updated:       pr.GetUpdatedAt().Time,
		// A deleted fork leaves no head repository, and so no id.
		Fork: pr.GetHead().GetRepo().GetID() != base.GetID(),
	}
	if pr.MergedAt != nil {
		// API version 2026-03-10 drops merge_commit_sha. The library asks for 2022-11-28, and a test holds it to that.
		read.Merged = &gate.Merge{At: pr.GetMergedAt().Time, By: loginOf(pr.GetMergedBy()), BranchHead: read.Head, Commit: gate.Commit(pr.GetMergeCommitSHA())}
	}
	return read
}

func pullRequestOf(pr *api.PullRequest, response *api.Response, what string) (_ gate.PullRequest, err error) {
	read, base := listed(pr), pr.GetBase().GetRepo()
	read.ReadAt, err = http.ParseTime(response.Header.Get("Date"))
	if err != nil || read.Author == "" || read.Head == "" || read.Base == "" || read.DefaultBranch == "" || base.GetID() == 0 || pr.GetState() == "" ||
		read.Number == 0 || read.Merged != nil && read.Merged.Commit == "" {
		return gate.PullRequest{}, gap(what)
	}
	return read, nil
}

var verdicts = map[string]gate.Verdict{
	"APPROVED":          gate.Approved,
	"CHANGES_REQUESTED": gate.AsksChanges,
	"DISMISSED":         gate.WasDismissed,
}

// Reviews lists the reviews that gave a verdict, oldest first.
func (c *Client) Reviews(ctx context.Context, number int) ([]gate.Review, error) {
	all, err := collect("list the reviews",
		c.api.PullRequests.ListReviewsIter(ctx, c.owner, c.name, number, &api.ListOptions{PerPage: pageSize}))
	if err != nil {
		return nil, err
	}
	var reviews []gate.Review
	for _, review := range all {
		if verdict, gave := verdicts[strings.ToUpper(review.GetState())]; gave {
			reviews = append(reviews, gate.Review{
				By: loginOf(review.GetUser()), Verdict: verdict,
				At: review.GetSubmittedAt().Time, Commit: gate.Commit(review.GetCommitID()),
			})
		}
	}
	// A review that was begun early and submitted late keeps its early place in GitHub's list.
	slices.SortStableFunc(reviews, func(a, b gate.Review) int { return a.At.Compare(b.At) })
	return reviews, nil
}

// CanWrite reports whether a person has write access to the repository.
func (c *Client) CanWrite(ctx context.Context, login registry.Login) (bool, error) {
	level, _, err := c.api.Repositories.GetPermissionLevel(ctx, c.owner, c.name, string(login))
	if err != nil {
		return false, failed("read the commenter's permission", err)
	}
	return level.GetPermission() == "admin" || level.GetPermission() == "write", nil
}

// RunEnded reports whether one attempt of a workflow run is over. ownID is the run that asks.
func (c *Client) RunEnded(ctx context.Context, id int64, attempt int, ownID int64) (bool, error) {
	run, _, err := c.api.Actions.GetWorkflowRunAttempt(ctx, c.owner, c.name, id, attempt, nil)
	if isNotFound(err) {
		// Only a finished run can be deleted or expire. A token that may not read runs gets a 404 too, so ask
		// for one that must be there.
		_, _, err = c.api.Actions.GetWorkflowRunByID(ctx, c.owner, c.name, ownID)
		if err == nil {
			return true, nil
		}
	}
	if err != nil {
		return false, failed(fmt.Sprintf("read run %d", id), err)
	}
	return run.GetStatus() == "completed", nil
}
