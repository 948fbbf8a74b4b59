package pipeline

import (
	"context"
	"errors"
	"time"

	"github.com/rpp-project/rpp/internal/actions"
	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/github"
	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/render"
)

// lastWords is how long a job that gives up may take to say so.
const lastWords = time.Minute

// giveUp tells the pull request that the run could not do its work. It needs nothing but GitHub, and goes on when the
// job is cancelled. The routing is nil when this run has set no status running.
func (j *Job) giveUp(ctx context.Context, cause error, routing *records.Routing) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastWords)
	defer cancel()
	event := j.runner.Event
	refusals := j.asRefusals(cause)
	description := refusals[0].Reason
	var failures []error
	if event.Name == actions.IssueComment && !j.replied {
		reply := render.Reply{Attempts: []records.Attempt{refused("", refusals)}, Unknown: routing != nil && len(routing.Applies) > 0}
		if reply.Unknown {
			refusals[0].Next = "The run's log says whether anything was applied. Comment `rpp plan` to see where things stand."
		}
		failures = append(failures, j.reply(ctx, reply))
	}
	switch {
	case routing != nil && len(routing.Applies) == 0 && j.superseded(ctx, routing):
	case routing != nil:
		for _, status := range runningStatuses(routing) {
			if status != applyAwaitsPlan && (status.Context != github.ApplyStatus || !j.applyStatusSet) {
				status.State, status.Description = github.Failure, description
				failures = append(failures, j.setStatuses(ctx, routing.Head, status))
			}
		}
	case event.HeadSHA != "":
		failures = append(failures, j.setStatuses(ctx, gate.Commit(event.HeadSHA), planStatus(github.Failure, description), applyAwaitsPlan))
	}
	return errors.Join(failures...)
}

// presumedRouting stands in for a comment's routing that cannot be read, so that its statuses are not left running.
func (j *Job) presumedRouting(ctx context.Context) *records.Routing {
	event := j.runner.Event
	verb := gate.PresumedVerb(event.CommentBody)
	if event.Name != actions.IssueComment || verb == "" {
		return nil
	}
	pr, err := j.hub.PullRequest(context.WithoutCancel(ctx), event.PullRequest)
	if err != nil {
		return nil
	}
	routing := &records.Routing{Head: pr.Head, Verb: verb}
	if verb == gate.VerbPlan {
		routing.Plans = append(routing.Plans, "")
	} else {
		routing.Applies = append(routing.Applies, "")
	}
	return routing
}
