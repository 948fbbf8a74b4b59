package plan

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/rpp-project/rpp/internal/actions"
	"github.com/rpp-project/rpp/internal/pipeline/facts"
	"github.com/rpp-project/rpp/internal/pipeline/job"
	"github.com/rpp-project/rpp/internal/records"
)

// headCheckInterval is how often a plan job looks for a newer push.
const headCheckInterval = 30 * time.Second

var errOutdated = errors.New("a newer push has replaced the commit")

// untilOutdated runs the plans of a pull request's new code, and ends them when newer code arrives. GitHub would cancel
// them, but for the caller's always(), and the newer run waits for this one. A comment's plans go on: no run replaces them.
func untilOutdated(ctx context.Context, j *job.Job, pr *facts.PullRequest, work func(context.Context) error) error {
	if j.Runner.Event.Name != actions.PullRequest || !pr.Open {
		return work(ctx)
	}
	err := checkRoutedHead(ctx, j, pr)
	if err == nil {
		err = watch(ctx, func(ctx context.Context) bool { return headMoved(ctx, j, pr) }, work)
	}
	if errors.Is(err, errOutdated) {
		j.Log.Printf("Stopped: %v. Its own run makes the plans.", err)
		return nil
	}
	return err
}

// checkRoutedHead finds a push that came while the job waited for a runner. The event cannot tell, since route takes the
// head as it finds it.
func checkRoutedHead(ctx context.Context, j *job.Job, pr *facts.PullRequest) error {
	if string(pr.Head) == j.Runner.Event.HeadSHA {
		return nil
	}
	routings, err := pr.Routings(ctx)
	if err != nil {
		return err
	}
	own := slices.DeleteFunc(slices.Clone(routings), func(routing *records.Routing) bool { return routing.Run.ID != j.Run.ID })
	if len(own) > 0 && own[len(own)-1].Head != pr.Head {
		return errOutdated
	}
	return nil
}

// headMoved asks git, which has no rate limit, and the API only to confirm. In doubt the plan goes on.
func headMoved(ctx context.Context, j *job.Job, pr *facts.PullRequest) bool {
	if tip, err := j.Tip(ctx, pr.Branch); err != nil || tip == pr.HeadCommit {
		return false
	}
	now, err := j.GitHub.PullRequest(ctx, pr.Number)
	return err == nil && now.Head != pr.Head
}

// watch cancels work once it is outdated, and then gives errOutdated.
func watch(ctx context.Context, outdated func(context.Context) bool, work func(context.Context) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	var watcher sync.WaitGroup
	watcher.Go(func() {
		for ctx.Err() == nil {
			select {
			case <-ctx.Done():
			case <-time.After(headCheckInterval):
				if outdated(ctx) {
					cancel(errOutdated)
				}
			}
		}
	})
	err := work(ctx)
	cancel(nil)
	watcher.Wait()
	if errors.Is(context.Cause(ctx), errOutdated) {
		return errOutdated
	}
	return err
}
