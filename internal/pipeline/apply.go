package pipeline

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"github.com/rpp-project/rpp/internal/check"
	"github.com/rpp-project/rpp/internal/engine"
	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/sensitive"
	"github.com/rpp-project/rpp/internal/tfstate"
)

// Apply carries out the `rpp apply` or `rpp unlock` that started the run, for each workspace alone.
func (j *Job) Apply(ctx context.Context, names []string) error {
	if err := j.enterToRunCode(ctx, registry.Apply); err != nil {
		return err
	}
	timeLeft, stop := outlast(ctx, waitAfterCancel)
	defer stop()
	return j.each(ctx, names, func(workspace *registry.Workspace) error {
		a := &applying{Job: j, workspace: workspace, timeLeft: timeLeft, attempt: records.Attempt{
			ID: j.run.NewID(), PullRequest: j.runner.Event.PullRequest, Workspace: workspace.Name, Run: j.run,
		}}
		defer a.tidying.Wait()
		if err := a.carryOut(ctx); err != nil {
			a.attempt.Outcome, a.attempt.Refusals = records.Refused, j.asRefusals(err)
		}
		// A cancelled job still has a few seconds, and this is what they are for.
		return a.finish(context.WithoutCancel(ctx))
	})
}

// applying is one command's work on one workspace.
type applying struct {
	*Job
	workspace *registry.Workspace
	command   gate.Command
	attempt   records.Attempt
	// lock is set once it is taken.
	lock *heldLock
	// timeLeft ends when a cancelled job is about to be killed.
	timeLeft context.Context
	// tidying removes the workdir while the end is recorded.
	tidying sync.WaitGroup
}

// carryOut sets the attempt's outcome. An error means that nothing was changed.
func (a *applying) carryOut(ctx context.Context) error {
	p, err := a.lookAtCommand(ctx)
	if err != nil {
		return err
	}
	if a.command.Verb == gate.VerbUnlock {
		return a.unlock(ctx, p)
	}
	affects, err := p.scopeAmong(ctx, a.workspace)
	if err != nil {
		return err
	}
	if note, err := p.nothingToApply(ctx, a.workspace, affects.affects(a.workspace.Name)); err != nil || note != "" {
		a.attempt.Outcome, a.attempt.Note = records.Skipped, note
		return err
	}
	cleared, err := p.admitApply(ctx, a.workspace, a.command)
	if err != nil {
		return err
	}
	a.attempt.Plan = cleared.plan.Shown()

	tree, err := p.git.Tree(ctx, p.head)
	if err != nil {
		return err
	}
	// Opening a workdir runs none of the code, so it need not wait for the checks.
	checked := make(chan error, 1)
	go func() { checked <- checksPass(check.Code(tree, a.registry(), a.workspace)) }()
	work, err := a.openWorkdir(ctx, a.workspace, p.head, cleared.plan.Seal.EngineVersion)
	if err == nil {
		defer a.tidying.Go(work.close)
	}
	if err := cmp.Or(<-checked, err); err != nil {
		return err
	}
	if err := p.restore(ctx, a.workspace, work, cleared.plan); err != nil {
		return err
	}

	if a.lock, err = p.takeLock(ctx, a.workspace.Name); err != nil {
		return err
	}
	if cleared, err = a.gateAgain(ctx, cleared); err != nil {
		return err
	}
	if err := a.recordStart(ctx, cleared); err != nil {
		return err
	}
	session, err := a.assume(ctx, a.workspace, a.command.By)
	if err != nil {
		return err
	}
	if err := a.checkRestored(ctx, tfstate.Open(session.Config(), a.workspace.State)); err != nil {
		return err
	}
	if err := a.handOverSecrets(ctx, work, session); err != nil {
		return err
	}
	work.endpoint.Serve(session)
	work.finder = sensitive.NewFinder(a.secrets, a.registry(), a.workspace, session.Config())
	return a.runEngine(ctx, work)
}

// lookAtCommand takes a fresh look at the pull request, and finds the command for this workspace in it.
func (a *applying) lookAtCommand(ctx context.Context) (*pull, error) {
	p, err := a.look(ctx)
	if err != nil {
		return nil, err
	}
	if a.command, err = p.command(ctx); err != nil {
		return nil, err
	}
	if verb := a.command.Verb; verb != gate.VerbApply && verb != gate.VerbUnlock || !a.command.Covers(a.workspace.Name) {
		return nil, gate.Refuse(gate.BadCommand, "The comment that started this run does not ask to apply or unlock this workspace.", "Comment `rpp apply`.")
	}
	return p, nil
}

// gateAgain decides once more under the lock, on fresh facts. Restoring a plan takes minutes, in which an approval can
// be withdrawn, the registry changed, or the lock's last holder merged.
func (a *applying) gateAgain(ctx context.Context, first clearance) (clearance, error) {
	if err := a.readRegistry(ctx); err != nil {
		return clearance{}, err
	}
	workspace, unknown := a.Job.workspace(string(a.workspace.Name))
	if unknown != nil {
		return clearance{}, unknown
	}
	a.workspace = workspace
	p, err := a.lookAtCommand(ctx)
	if err != nil {
		return clearance{}, err
	}
	second, err := p.decideApply(ctx, workspace, a.command, nil)
	if err == nil && second.plan.ID != first.plan.ID {
		err = gate.Refuse(gate.NoPlan, "The plan on show changed while the apply was being prepared.", "Comment `rpp apply` again.")
	}
	return second, err
}

// recordStart must succeed before the apply role is assumed: no apply is unrecorded.
func (a *applying) recordStart(ctx context.Context, cleared clearance) error {
	a.attempt.Outcome, a.attempt.Role = records.Started, a.workspace.Roles.Apply
	a.attempt.Summary, a.attempt.Approvers = cleared.plan.Summary, cleared.approvers
	if freed := a.lock.before.FreedFrom; freed != a.attempt.PullRequest {
		a.attempt.Displaced = freed
	}
	if err := a.auditAttempt(ctx, a.command.By, a.attempt); err != nil {
		return err
	}
	return a.records.SaveAttempt(ctx, a.attempt)
}

func (a *applying) runEngine(ctx context.Context, work *workdir) error {
	if ctx.Err() != nil {
		return errors.New("the job was cancelled before the apply began")
	}
	output := &sensitive.Transcript{Progress: a.log}
	err := work.Apply(ctx, output)
	interrupted := ctx.Err() != nil
	if err != nil && !errors.Is(err, engine.ErrStateLocked) && !errors.Is(err, engine.ErrStale) {
		a.attempt.Outcome, a.attempt.StateLost = records.ApplyFailed, errors.Is(err, engine.ErrCutShort)
		a.rescueState(context.WithoutCancel(ctx), work)
	}
	err = a.logApply(ctx, work, output, err)
	switch {
	case err == nil:
		a.attempt.Outcome = records.Applied
		return nil
	case errors.Is(err, engine.ErrStateLocked):
		a.lock.rememberRunner()
		return stateLocked(a.workspace.Name)
	case errors.Is(err, engine.ErrStale):
		return gate.Refuse(gate.PlanStale, "The state changed after the plan.",
			"Comment `rpp plan`. If the changes are the same, the approvals still count.")
	}
	a.attempt.Failure, a.attempt.Interrupted = a.failureText(err), interrupted
	return nil
}

// finish records the end, and only then lets go of the lock: the next taker must find the record.
func (a *applying) finish(ctx context.Context) error {
	attempt := a.attempt
	// Side by side, so that one that fails does not use up the other's time.
	recording, audited := a.patiently(ctx, recordPatience), make(chan error, 1)
	go func() { audited <- a.auditAttempt(recording, a.command.By, attempt) }()
	unrecorded := errors.Join(a.records.SaveAttempt(recording, attempt), <-audited)
	ctx = a.patiently(ctx, recordPatience)
	switch {
	case a.lock == nil:
	case attempt.Outcome == records.Refused:
		unrecorded = errors.Join(unrecorded, a.lock.giveBack(ctx))
	case attempt.Outcome == records.Unlocked:
		unrecorded = errors.Join(unrecorded, a.lock.free(ctx))
	default:
		unrecorded = errors.Join(unrecorded, a.lock.keep(ctx, attempt.Outcome == records.Applied))
	}
	a.log.Printf("%s: %s. %s", attempt.Workspace, attempt.Outcome, attempt.Note)
	switch {
	case attempt.Outcome == records.Refused:
		return errors.Join(attempt.Refusals, unrecorded)
	case attempt.Outcome == records.ApplyFailed && unrecorded == nil:
		return ErrFailed
	}
	return unrecorded
}
