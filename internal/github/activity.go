package github

import (
	"cmp"
	"context"
	"slices"
	"time"

	api "github.com/google/go-github/v93/github"

	"github.com/rpp-project/rpp/internal/gate"
)

const (
	// The activity record lags behind a push by no stated time. It is waited for this long.
	activityWait     = 20 * time.Second
	maxActivityPause = 5 * time.Second
	// An entry that is still missing after this long is lost, not late.
	activityLostAfter = 5 * time.Minute
)

// awaitActivity reads the record again for as long as an entry of this age at most may be on its way.
func (c *Client) awaitActivity(ctx context.Context, age time.Duration, read func() (missing bool, err error)) error {
	left := activityWait
	for pause := time.Second; ; pause = min(pause+time.Second, maxActivityPause, left) {
		if missing, err := read(); err != nil || !missing || left == 0 || age > activityLostAfter {
			return err
		}
		if err := c.sleep(ctx, pause); err != nil {
			return err
		}
		left -= pause
	}
}

// PushesTo reads the activity record of a pull request's branch, newest first, back to the branch's creation. It waits
// for the head's own entry, and not for a gap further back.
func (c *Client) PushesTo(ctx context.Context, pr gate.PullRequest) (pushes []gate.Push, err error) {
	if pr.Merged != nil {
		// The branch may have been deleted since, and its name used again.
		return c.PushesUntil(ctx, pr.Branch, pr.Merged.At)
	}
	err = c.awaitActivity(ctx, pr.ReadAt.Sub(pr.Updated), func() (bool, error) {
		pushes, err = c.PushesUntil(ctx, pr.Branch, time.Time{})
		i := slices.IndexFunc(pushes, func(push gate.Push) bool { return push.After == pr.Head })
		// Entries after the head's are a newer push, or else a forced push has brought an earlier head back.
		return i < 0 || i > 0 && pushes[0].At.Before(pr.Updated), err
	})
	return pushes, err
}

// PushesUntil reads a branch's activity record once, and leaves out what came after a time, unless that is zero.
func (c *Client) PushesUntil(ctx context.Context, branch string, until time.Time) ([]gate.Push, error) {
	options := &api.ListRepositoryActivityOptions{Ref: "refs/heads/" + branch, Direction: "desc", PerPage: pageSize}
	var pushes []gate.Push
	for activity, err := range c.api.Repositories.ListRepositoryActivitiesIter(ctx, c.owner, c.name, options) {
		if err != nil {
			return nil, failed("list the branch's pushes", err)
		}
		push := gate.Push{
			By: cmp.Or(loginOf(activity.GetActor()), gate.UnknownPusher), At: activity.GetTimestamp().Time,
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

// MergedInPerson reports whether the default branch's activity record has a merge as the named person's own. A merge
// queue's is of another type, though the pull request names whoever queued it.
func (c *Client) MergedInPerson(ctx context.Context, pr gate.PullRequest) (inPerson bool, err error) {
	merge := pr.Merged
	err = c.awaitActivity(ctx, pr.ReadAt.Sub(merge.At), func() (bool, error) {
		options := &api.ListRepositoryActivityOptions{Ref: "refs/heads/" + pr.DefaultBranch, Direction: "desc", PerPage: pageSize}
		missing := true
		for activity, err := range c.api.Repositories.ListRepositoryActivitiesIter(ctx, c.owner, c.name, options) {
			if err != nil {
				return false, failed("list the default branch's merges", err)
			}
			if gate.Commit(activity.After) == merge.Commit {
				inPerson = activity.ActivityType == "pr_merge" && loginOf(activity.GetActor()) == merge.By
				return false, nil
			}
			// GitHub's two clocks need not agree to the second.
			if activity.GetTimestamp().Before(merge.At.Add(-time.Minute)) {
				break
			}
			// A queue's push of several pull requests has one entry, which names only the last.
			missing = missing && activity.ActivityType != "merge_queue_merge"
		}
		return missing, nil
	})
	return inPerson, err
}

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
