package github

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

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
		// A deleted fork leaves no head repository, and so no id.
		Fork: pr.GetHead().GetRepo().GetID() != base.GetID(),
	}
	if pr.MergedAt != nil {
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

// PushesTo reads a branch's activity record, newest first, back to the branch's creation. The record can lag behind a
// push, so it is read again, a few times, until it reaches the head.
func (c *Client) PushesTo(ctx context.Context, branch string, head gate.Commit) ([]gate.Push, error) {
	for try := 1; ; try++ {
		pushes, err := c.pushes(ctx, branch, time.Time{})
		reached := slices.ContainsFunc(pushes, func(push gate.Push) bool { return push.After == head })
		if err != nil || reached || try == 3 {
			return pushes, err
		}
		if err := sleep(ctx, time.Duration(try)*time.Second); err != nil {
			return nil, err
		}
	}
}

// PushesUntil is PushesTo for a branch that was merged at a time. It may have been deleted since, and its name used again.
func (c *Client) PushesUntil(ctx context.Context, branch string, merged time.Time) ([]gate.Push, error) {
	return c.pushes(ctx, branch, merged)
}

// pushes leaves out what came after a time, unless that is zero.
func (c *Client) pushes(ctx context.Context, branch string, until time.Time) ([]gate.Push, error) {
	options := &api.ListRepositoryActivityOptions{Ref: "refs/heads/" + branch, Direction: "desc", PerPage: pageSize}
	var pushes []gate.Push
	for activity, err := range c.api.Repositories.ListRepositoryActivitiesIter(ctx, c.owner, c.name, options) {
		if err != nil {
			return nil, failed("list the branch's pushes", err)
		}
		push := gate.Push{
			By: loginOf(activity.GetActor()), At: activity.GetTimestamp().Time,
			Before: gate.Commit(activity.Before), After: gate.Commit(activity.After),
		}
		if !until.IsZero() && len(pushes) == 0 && (push.At.After(until) || activity.ActivityType == "branch_deletion") {
			continue
		}
		if activity.ActivityType == "branch_creation" {
			push.Before = ""
			return append(pushes, push), nil
		}
		if push.Before == "" || push.At.IsZero() || len(pushes) == maxListed {
			break // The gate refuses a record that stops short of the creation.
		}
		pushes = append(pushes, push)
	}
	return pushes, nil
}

// MergedInPerson reports whether the branch's activity record has a merge as the named person's own. A merge queue's
// is of another type, though the pull request names whoever queued it.
func (c *Client) MergedInPerson(ctx context.Context, branch string, merge gate.Merge) (bool, error) {
	options := &api.ListRepositoryActivityOptions{Ref: "refs/heads/" + branch, Direction: "desc", PerPage: pageSize}
	for activity, err := range c.api.Repositories.ListRepositoryActivitiesIter(ctx, c.owner, c.name, options) {
		if err != nil {
			return false, failed("list the default branch's merges", err)
		}
		if gate.Commit(activity.After) == merge.Commit {
			return activity.ActivityType == "pr_merge" && loginOf(activity.GetActor()) == merge.By, nil
		}
		// GitHub's two clocks need not agree to the second.
		if activity.GetTimestamp().Before(merge.At.Add(-time.Minute)) {
			break
		}
	}
	return false, nil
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
