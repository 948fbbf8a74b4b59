package pullrequest

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/rpp-project/rpp/internal/actions"
	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/github"
	"github.com/rpp-project/rpp/internal/pipeline/facts"
	"github.com/rpp-project/rpp/internal/pipeline/job"
	"github.com/rpp-project/rpp/internal/pipeline/pullrequest/plan"
	"github.com/rpp-project/rpp/internal/progress"
	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/render"
)

// reporter is a report job at work.
type reporter struct {
	job     *job.Job
	out     *publisher
	routing *records.Routing
	// pr is not read for a reply, which needs only the records.
	pr *facts.PullRequest
}

// newReporter finds what this run's route job set in motion. A re-run of failed jobs keeps an earlier attempt's.
func newReporter(ctx context.Context, out *publisher) (*reporter, error) {
	if _, err := out.enter(ctx); err != nil {
		return nil, err
	}
	return reporterIn(ctx, out)
}

func reporterIn(ctx context.Context, out *publisher) (*reporter, error) {
	j := out.job
	routings, err := j.Records.Routings(ctx, j.Runner.Event.PullRequest, "", j.Run)
	if err != nil {
		return nil, err
	}
	for _, routing := range slices.Backward(routings) {
		if routing.Run.ID == j.Run.ID {
			return &reporter{job: j, out: out, routing: routing}, nil
		}
	}
	return nil, errors.New("the run's route job did not finish")
}

func (r *reporter) report(ctx context.Context) error {
	attempts, err := r.outcomes(ctx)
	if err != nil {
		return err
	}
	if r.job.Runner.Event.Name != actions.IssueComment || len(attempts) == 0 {
		return r.show(ctx, attempts)
	}
	reply := render.Reply{Verb: r.routing.Verb, Attempts: attempts, Issue: r.routing.Emergency.Issue}
	if r.routing.Verb == gate.VerbPlan {
		reply.Planned = len(r.routing.Plans)
	}
	return r.out.replyAndShow(ctx, reply, func() error { return r.show(ctx, attempts) })
}

// show brings the comment and the statuses up to date, here and where this run has undone an apply.
func (r *reporter) show(ctx context.Context, attempts []records.Attempt) (err error) {
	unanswered := r.warnDisplaced(ctx, attempts)
	if r.pr, err = facts.Load(ctx, r.job); err != nil {
		return errors.Join(err, unanswered)
	}
	if r.routing.Head != r.pr.Head {
		return errors.Join(unanswered, r.overtaken(ctx))
	}
	if err := r.recordLostPlans(ctx, attempts); err != nil {
		return err
	}
	if r.routing.Merged && len(r.routing.Plans) > 0 {
		_, unrecorded := r.recordMergedPlans(ctx)
		unanswered = errors.Join(unanswered, unrecorded)
	}
	// An unlock is the one command that a fork's pull request can carry out, and it changes nothing there.
	if !r.pr.Fork {
		err = errors.Join(r.answerIfAllWait(ctx), r.out.publishStatus(ctx, r.pr))
	}
	return errors.Join(err, unanswered)
}

// answerIfAllWait replies to an `rpp plan` that would otherwise seem to have been ignored.
func (r *reporter) answerIfAllWait(ctx context.Context) error {
	if !r.routing.Verb.Plans() || r.out.replied {
		return nil
	}
	reply := render.Reply{Verb: r.routing.Verb}
	for _, name := range r.routing.Plans {
		workspace := r.job.Registry().Workspace(name)
		if workspace == nil || len(workspace.DependsOn) == 0 {
			return nil
		}
		status, err := r.pr.Status(ctx, workspace)
		if err != nil || status.Stage != progress.AwaitsUpstream {
			return err
		}
		reply.Attempts = append(reply.Attempts, records.Skip(name, "It is `waiting`. "+render.AwaitsUpstreams(status.WaitsFor)))
	}
	return r.out.reply(ctx, reply)
}

// outcomes gathers what became of each workspace of the command.
func (r *reporter) outcomes(ctx context.Context) ([]records.Attempt, error) {
	outcomes := slices.Clone(r.routing.Answered)
	if len(r.routing.Applies) == 0 {
		return outcomes, nil
	}
	ledger, err := r.job.Records.Ledger(ctx, r.routing.PullRequest, r.routing.Head)
	if err == nil {
		err = ledger.Preload(ctx, r.routing.Applies)
	}
	if err != nil {
		return nil, err
	}
	for _, name := range r.routing.Applies {
		attempts, err := ledger.Attempts(ctx, name)
		if err != nil {
			return nil, err
		}
		// No apply starts unrecorded, so a job that left nothing has changed nothing.
		outcome := records.Refusal(name, gate.CannotVerify(errors.New("its job ended before it recorded anything; the run's log says why")))
		for _, attempt := range attempts {
			if attempt.Run.ID == r.job.Run.ID && attempt.Run.Attempt >= r.routing.Run.Attempt {
				outcome = *attempt
			}
		}
		outcomes = append(outcomes, outcome)
	}
	return outcomes, nil
}

// warnDisplaced tells each pull request whose apply this run may have undone, and redraws its plan comment.
func (r *reporter) warnDisplaced(ctx context.Context, attempts []records.Attempt) error {
	undone := map[int][]registry.WorkspaceName{}
	for _, attempt := range attempts {
		if attempt.RanTerraform() && attempt.Displaced != 0 {
			undone[attempt.Displaced] = append(undone[attempt.Displaced], attempt.Workspace)
		}
	}
	var failures []error
	for _, number := range slices.Sorted(maps.Keys(undone)) {
		j := r.job.ForPullRequest(number)
		other, err := facts.Load(ctx, j)
		if err == nil && other.Merged == nil {
			_, err = j.GitHub.AddComment(ctx, number, render.Undone(undone[number], r.routing.PullRequest, other.Open, j.Links, j.Run))
		}
		if err == nil && other.Open {
			err = (&publisher{env: j.Env, job: j}).publishStatus(ctx, other)
		}
		failures = append(failures, err)
	}
	return errors.Join(failures...)
}

// recordLostPlans fails each plan that this run owed and did not deliver, so that no status waits for it. It owes
// none of a workspace that it has applied.
func (r *reporter) recordLostPlans(ctx context.Context, attempts []records.Attempt) (err error) {
	if err := r.pr.Ledger.Preload(ctx, r.routing.Plans); err != nil {
		return err
	}
	lost := false
	for _, name := range r.routing.Plans {
		latest, err := r.pr.Ledger.Latest(ctx, name)
		if err != nil {
			return err
		}
		applied := slices.ContainsFunc(attempts, func(a records.Attempt) bool { return a.Workspace == name && a.Outcome == records.Applied })
		if applied || latest != nil && latest.Run.ID >= r.job.Run.ID {
			continue
		}
		result := plan.NewResult(r.job, r.pr, name)
		result.Failure = "The plan job ended without a result: it was cancelled or killed, or could not reach the records."
		event := r.job.AuditEvent(records.PlanEvent, name, r.routing.By, result.Summary)
		event.Outcome, event.Commit, event.Plan = string(result.Outcome), result.Head, result.ID
		if err := errors.Join(r.job.Records.SaveEvent(ctx, r.job.Phase, event), r.job.Records.SaveResult(ctx, *result)); err != nil {
			return err
		}
		lost = true
	}
	if lost {
		err = r.pr.ReadRecords(ctx)
	}
	return err
}

// overtaken ends a run whose commit is no longer the head. The comment belongs to the newer push's run, unless an
// apply has changed what that run saw.
func (r *reporter) overtaken(ctx context.Context) error {
	statuses := runningStatuses(r.routing)
	for i := range statuses {
		statuses[i].State, statuses[i].Description = github.Failure, "A newer push replaced this commit"
	}
	err := r.out.setStatuses(ctx, r.routing.Head, statuses...)
	if r.routing.Verb.Applies() {
		err = errors.Join(err, r.out.publishStatus(ctx, r.pr))
	}
	return err
}
