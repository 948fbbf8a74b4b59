package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/rpp-project/rpp/internal/actions"
	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/github"
	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/render"
)

// Report answers the run's command, and brings the plan comment and the statuses up to date.
func (j *Job) Report(ctx context.Context) error {
	if j.runner.Event.Name.ChecksDrift() {
		return j.reportDrift(ctx)
	}
	if why := ignored(j.runner.Event); why != "" {
		j.log.Printf("Nothing to report: %s.", why)
		return nil
	}
	routing, err := j.ownRouting(ctx)
	if err == nil {
		err = j.report(ctx, routing)
	} else {
		routing = j.presumedRouting(ctx)
	}
	if err != nil {
		return errors.Join(err, j.giveUp(ctx, err, routing))
	}
	return nil
}

// ownRouting finds what this run's route job set in motion. A re-run of failed jobs keeps an earlier attempt's.
func (j *Job) ownRouting(ctx context.Context) (*records.Routing, error) {
	if err := j.enter(ctx, registry.Plan); err != nil {
		return nil, err
	}
	routings, err := j.records.Routings(ctx, j.runner.Event.PullRequest)
	if err != nil {
		return nil, err
	}
	for _, routing := range slices.Backward(routings) {
		if routing.Run.ID == j.run.ID {
			return routing, nil
		}
	}
	return nil, errors.New("the run's route job did not finish")
}

func (j *Job) report(ctx context.Context, routing *records.Routing) error {
	// The reply comes first, and from the records alone: it may be the only word of a state to restore.
	attempts, err := j.outcomes(ctx, routing)
	if err != nil {
		return err
	}
	var unanswered error
	if j.runner.Event.Name == actions.IssueComment && len(attempts) > 0 {
		reply := render.Reply{Verb: routing.Verb, Attempts: attempts}
		if routing.Verb == gate.VerbPlan {
			reply.Planned = len(routing.Plans)
		}
		unanswered = j.reply(ctx, reply)
	}
	unanswered = errors.Join(unanswered, j.warnDisplaced(ctx, attempts))
	p, err := j.look(ctx)
	if err != nil {
		return errors.Join(err, unanswered)
	}
	if routing.Head != p.pr.Head {
		return errors.Join(unanswered, p.overtaken(ctx, routing))
	}
	if err := p.recordLostPlans(ctx, routing); err != nil {
		return err
	}
	// An unlock is the one command that a fork's pull request can carry out, and it changes nothing there.
	if !p.pr.Fork {
		err = errors.Join(p.answerIfAllWait(ctx, routing), p.conclude(ctx))
	}
	return errors.Join(err, unanswered)
}

// answerIfAllWait replies to an `rpp plan` that would otherwise seem to have been ignored.
func (p *pull) answerIfAllWait(ctx context.Context, routing *records.Routing) error {
	if routing.Verb != gate.VerbPlan || p.replied {
		return nil
	}
	reply := render.Reply{Verb: routing.Verb}
	for _, name := range routing.Plans {
		workspace := p.registry().Workspaces[name]
		if workspace == nil || len(workspace.DependsOn) == 0 {
			return nil
		}
		standing, err := p.progress(ctx, workspace)
		if err != nil || standing.Stage != render.AwaitsUpstream {
			return err
		}
		reply.Attempts = append(reply.Attempts, skipped(name, "It is `waiting`. "+render.AwaitsUpstreams(standing.Upstreams)))
	}
	return p.reply(ctx, reply)
}

// outcomes gathers what became of each workspace of the command.
func (j *Job) outcomes(ctx context.Context, routing *records.Routing) ([]records.Attempt, error) {
	outcomes := slices.Clone(routing.Settled)
	if len(routing.Applies) == 0 {
		return outcomes, nil
	}
	ledger, err := j.records.Ledger(ctx, routing.PullRequest, routing.Head)
	if err == nil {
		err = ledger.Preload(ctx, routing.Applies)
	}
	if err != nil {
		return nil, err
	}
	for _, name := range routing.Applies {
		attempts, err := ledger.Attempts(ctx, name)
		if err != nil {
			return nil, err
		}
		// No apply starts unrecorded, so a job that left nothing has changed nothing.
		outcome := refused(name, gate.CannotVerify(errors.New("its job ended before it recorded anything; the run's log says why")))
		for _, attempt := range attempts {
			if attempt.Run.ID == j.run.ID && attempt.Run.Attempt >= routing.Run.Attempt {
				outcome = *attempt
			}
		}
		outcomes = append(outcomes, outcome)
	}
	return outcomes, nil
}

// warnDisplaced takes the success from pull requests whose applies this run may have undone.
func (j *Job) warnDisplaced(ctx context.Context, attempts []records.Attempt) error {
	var failures []error
	warned := map[int]bool{0: true}
	for _, attempt := range attempts {
		if !attempt.RanTerraform() || warned[attempt.Displaced] {
			continue
		}
		warned[attempt.Displaced] = true
		pr, err := j.hub.PullRequest(ctx, attempt.Displaced)
		if err == nil && pr.Open {
			err = j.setStatuses(ctx, pr.Head, applyStatus(github.Pending,
				fmt.Sprintf("#%d has applied %s since. Comment `rpp plan`", attempt.PullRequest, attempt.Workspace)))
		}
		failures = append(failures, err)
	}
	return errors.Join(failures...)
}

// recordLostPlans fails each plan that this run owed and did not deliver, so that no status waits for it.
func (p *pull) recordLostPlans(ctx context.Context, routing *records.Routing) (err error) {
	if err := p.ledger.Preload(ctx, routing.Plans); err != nil {
		return err
	}
	lost := false
	for _, name := range routing.Plans {
		latest, err := p.ledger.Latest(ctx, name)
		if err != nil {
			return err
		}
		if latest != nil && latest.Run.ID >= p.run.ID {
			continue
		}
		result := p.newResult(name)
		result.Failure = "The plan job ended without a result: it was cancelled or killed, or could not reach the records."
		event := p.event(records.PlanEvent, name, routing.By, result.Summary)
		event.Outcome, event.Commit, event.Plan = string(result.Outcome), result.Head, result.ID
		if err := errors.Join(p.records.SaveEvent(ctx, p.phase, event), p.records.SaveResult(ctx, *result)); err != nil {
			return err
		}
		lost = true
	}
	if lost {
		p.ledger, err = p.records.Ledger(ctx, p.pr.Number, p.pr.Head)
	}
	return err
}

// overtaken ends a run whose commit is no longer the head. The comment belongs to the newer push's run, unless an
// apply has changed what that run saw.
func (p *pull) overtaken(ctx context.Context, routing *records.Routing) error {
	statuses := runningStatuses(routing)
	for i := range statuses {
		statuses[i].State, statuses[i].Description = github.Failure, "A newer push replaced this commit"
	}
	err := p.setStatuses(ctx, routing.Head, statuses...)
	if routing.Verb == gate.VerbApply {
		err = errors.Join(err, p.conclude(ctx))
	}
	return err
}
