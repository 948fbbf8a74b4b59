package pipeline

import (
	"context"
	"errors"
	"slices"

	"github.com/rpp-project/rpp/internal/actions"
	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/github"
	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/registry"
)

// Report answers the run's command, and brings the plan comment and the statuses up to date.
func (j *Job) Report(ctx context.Context) error {
	if why := ignored(j.runner.Event); why != "" {
		j.log.Printf("Nothing to report: %s.", why)
		return nil
	}
	routing, err := j.ownRouting(ctx)
	if err == nil {
		err = j.report(ctx, routing)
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
	p, err := j.look(ctx)
	if err != nil {
		return err
	}
	var unanswered error
	if j.runner.Event.Name == actions.IssueComment {
		attempts, err := p.outcomes(ctx, routing)
		if err != nil {
			return err
		}
		if len(attempts) > 0 {
			unanswered = j.reply(ctx, routing.Verb, attempts)
		}
	}
	if routing.Head != p.pr.Head {
		return errors.Join(unanswered, p.overtaken(ctx, routing))
	}
	if err := p.recordLostPlans(ctx, routing); err != nil {
		return err
	}
	// An unlock is the one command that a fork's pull request can carry out, and it changes nothing there.
	if !p.pr.Fork {
		err = p.conclude(ctx)
	}
	return errors.Join(err, unanswered)
}

// outcomes gathers what became of each workspace of the command.
func (p *pull) outcomes(ctx context.Context, routing *records.Routing) ([]records.Attempt, error) {
	if err := p.preload(ctx, routing.Applies); err != nil {
		return nil, err
	}
	outcomes := slices.Clone(routing.Settled)
	for _, name := range routing.Applies {
		attempts, err := p.ledger.Attempts(ctx, name)
		if err != nil {
			return nil, err
		}
		// No apply starts unrecorded, so a job that left nothing has changed nothing.
		outcome := refused(name, gate.CannotVerify(errors.New("its job ended before it recorded anything; the run's log says why")))
		for _, attempt := range attempts {
			if attempt.Run.ID == p.run.ID && attempt.Run.Attempt >= routing.Run.Attempt {
				outcome = *attempt
			}
		}
		outcomes = append(outcomes, outcome)
	}
	return outcomes, nil
}

// recordLostPlans fails each plan that this run owed and did not deliver, so that no status waits for it.
func (p *pull) recordLostPlans(ctx context.Context, routing *records.Routing) (err error) {
	if err := p.preload(ctx, routing.Plans); err != nil {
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
		if err := p.records.SaveResult(ctx, *result); err != nil {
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
