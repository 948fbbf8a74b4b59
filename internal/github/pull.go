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
	base := pr.GetBase().GetRepo()
	read := gate.PullRequest{
		Number:        number,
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
	read.ReadAt, err = http.ParseTime(response.Header.Get("Date"))
	if err != nil || read.Author == "" || read.Head == "" || read.Base == "" || read.DefaultBranch == "" || base.GetID() == 0 || pr.GetState() == "" {
		return gate.PullRequest{}, fmt.Errorf("GitHub's answer had a gap when asked to %s", what)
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
		pushes, err := c.pushes(ctx, branch)
		reached := slices.ContainsFunc(pushes, func(push gate.Push) bool { return push.After == head })
		if err != nil || reached || try == 3 {
			return pushes, err
		}
		if err := sleep(ctx, time.Duration(try)*time.Second); err != nil {
			return nil, err
		}
	}
}

func (c *Client) pushes(ctx context.Context, branch string) ([]gate.Push, error) {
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
