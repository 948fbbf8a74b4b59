package pullrequest

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/rpp-project/rpp/internal/actions"
	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/github"
	"github.com/rpp-project/rpp/internal/pipeline/job"
	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/render"
)

// failureReportTime is how long a job that has failed may take to say so.
const failureReportTime = time.Minute

// reportFailure tells the pull request that the run could not do its work. It needs nothing but GitHub, and goes on when the
// job is cancelled. The routing is nil when this run has set no status running.
func (w *publisher) reportFailure(ctx context.Context, cause error, routing *records.Routing) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), failureReportTime)
	defer cancel()
	event := w.env.Runner.Event
	refusals := w.env.AsRefusals(cause)
	description := refusals[0].Reason
	var failures []error
	if event.Name == actions.IssueComment && !w.replied {
		reply := render.Reply{Attempts: []records.Attempt{records.Refusal("", refusals)}, Unknown: routing != nil && len(routing.Applies) > 0}
		if reply.Unknown {
			refusals[0].Next = "The run's log says whether anything was applied. Comment `rpp plan` to see where things stand."
		}
		failures = append(failures, w.reply(ctx, reply))
	}
	switch {
	case routing != nil && len(routing.Applies) == 0 && w.superseded(ctx, routing):
	case routing != nil:
		for _, status := range runningStatuses(routing) {
			if status != applyAwaitsPlan && (status.Context != github.ApplyStatus || !w.applyStatusSet) {
				status.State, status.Description = github.Failure, description
				failures = append(failures, w.setStatuses(ctx, routing.Head, status))
			}
		}
	// A review or a close changes no code, so the statuses still hold.
	case event.HeadSHA != "" && event.Name != actions.PullRequestReview && event.Action != "closed":
		failures = append(failures, w.setStatuses(ctx, gate.Commit(event.HeadSHA), planStatus(github.Failure, description), applyAwaitsPlan))
	}
	return errors.Join(failures...)
}

// ReportLostMerge tells the pull request that a push merged, if there is one, that route has failed. Nobody watches the
// default branch's runs, and the merge may have been meant to apply. It needs nothing but GitHub.
func ReportLostMerge(ctx context.Context, env *job.Env, cause error) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), failureReportTime)
	defer cancel()
	settings, err := env.GitHub.Settings(ctx)
	if err != nil {
		return err
	}
	number, err := env.GitHub.MergedBy(ctx, gate.Commit(env.Runner.Event.HeadSHA), settings.DefaultBranch)
	if err != nil || number == 0 {
		return err
	}
	_, err = env.GitHub.AddComment(ctx, number, render.LostMerge(env.AsRefusals(cause)[0].Reason, env.Links, env.Run))
	return err
}

// presumedRouting stands in for a comment's routing that cannot be read, so that its statuses are not left running.
func presumedRouting(ctx context.Context, env *job.Env) *records.Routing {
	event := env.Runner.Event
	verb := gate.PresumedVerb(event.CommentBody)
	if event.Name != actions.IssueComment || verb == "" {
		return nil
	}
	pr, err := env.GitHub.PullRequest(context.WithoutCancel(ctx), event.PullRequest)
	if err != nil {
		return nil
	}
	routing := &records.Routing{Head: pr.Head, Verb: verb, Merged: pr.Merged != nil}
	if verb.Plans() {
		routing.Plans = append(routing.Plans, "")
	} else {
		routing.Applies = append(routing.Applies, "")
	}
	return routing
}

// superseded reports whether a newer run has taken on all of a routing's plans, and so owns the commit's statuses.
// Records that cannot be read say no: a status that fails is safer than one left running.
func (w *publisher) superseded(ctx context.Context, own *records.Routing) bool {
	if w.job == nil {
		return false
	}
	routings, err := w.job.Records.Routings(ctx, w.env.Runner.Event.PullRequest, own.Head, w.env.Run)
	return err == nil && slices.ContainsFunc(routings, func(r *records.Routing) bool {
		return r.Run.ID > w.env.Run.ID && r.Head == own.Head && covers(r.Plans, own.Plans)
	})
}

func covers(all, some []registry.WorkspaceName) bool {
	return !slices.ContainsFunc(some, func(name registry.WorkspaceName) bool { return !slices.Contains(all, name) })
}
