// Package apply is a pull request's apply job.
package apply

import (
	"context"
	"errors"

	"github.com/rpp-project/rpp/internal/actions"
	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/pipeline/facts"
	"github.com/rpp-project/rpp/internal/pipeline/job"
	"github.com/rpp-project/rpp/internal/pipeline/lock"
	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/run"
)

// Run carries out the command that started the run, for each workspace alone.
func Run(ctx context.Context, env *job.Env, names job.Names) error {
	j, err := env.EnterToRunCode(ctx, registry.Apply)
	if err != nil {
		return err
	}
	return In(ctx, j, names)
}

// In is Run for a job that holds its role already. In a push's run, the command is the merge.
func In(ctx context.Context, j *job.Job, names job.Names) error {
	timeLeft, stop := outlast(ctx, waitAfterCancel)
	defer stop()
	var known []*registry.Workspace
	for _, typed := range names {
		if workspace, unknown := j.Workspace(typed); unknown == nil {
			known = append(known, workspace)
		}
	}
	facts.LearnMergedHolders(ctx, j, known)
	reader := facts.NewReader(j, j.Runner.Event.Name == actions.Push)
	return j.Each(ctx, names, func(workspace *registry.Workspace) error {
		a := &applying{job: j, reader: reader, workspace: workspace, timeLeft: timeLeft, attempt: records.Attempt{
			ID: j.Run.NewID(), PullRequest: j.Runner.Event.PullRequest, Workspace: workspace.Name, Run: j.Run,
		}}
		err := a.carryOut(ctx)
		if a.restored != nil {
			defer a.restored.Close() //nolint:errcheck // If the folder stays, the job's next workspace cannot start, and says so.
		}
		if err != nil {
			a.attempt.Outcome, a.attempt.Refusals = records.Refused, j.AsRefusals(err)
		}
		// A cancelled job still has a few seconds, and this is what they are for.
		return a.finish(context.WithoutCancel(ctx))
	})
}

// applying is one command's work on one workspace.
type applying struct {
	job       *job.Job
	reader    *facts.Reader
	workspace *registry.Workspace
	command   gate.Command
	attempt   records.Attempt
	// lock is set once it is taken.
	lock *lock.Held
	// timeLeft ends when a cancelled job is about to be killed.
	timeLeft context.Context
	// live is set once the start is in the live record, and inputs once the plan is restored.
	live   *liveRecord
	inputs gate.Inputs
	// restored is set once the stored plan is in its folder.
	restored *run.Restored
}

// carryOut sets the attempt's outcome. An error means that nothing was changed.
func (a *applying) carryOut(ctx context.Context) error {
	if err := a.awaitTurn(ctx); err != nil {
		return err
	}
	pr, cleared, err := a.admit(ctx, a.reader.Recent)
	// Only an admitted apply is decided again, so nothing else may rest on what was read for an earlier workspace.
	if (err != nil || cleared.Plan == nil) && !a.reader.IsFresh() {
		pr, cleared, err = a.admit(ctx, a.reader.Fresh)
	}
	switch {
	case err != nil:
		return err
	case a.command.Verb == gate.VerbUnlock:
		return a.unlock(ctx, pr)
	case cleared.Plan == nil:
		a.attempt.Outcome = records.Skipped
		return nil
	}
	a.attempt.Plan, a.attempt.Request, a.attempt.Merged = cleared.Plan.Shown(), cleared.Plan.Request, pr.Merged != nil
	if a.restored, err = a.restore(ctx, pr, cleared.Plan); err != nil {
		return err
	}
	if err := a.awaitTurn(ctx); err != nil {
		return err
	}
	if a.lock, err = lock.Take(ctx, a.job, pr, a.workspace); err != nil {
		return err
	}
	if pr, cleared, err = a.gateAgain(ctx, cleared); err != nil {
		return err
	}
	if err := a.recordStart(ctx, cleared); err != nil {
		return err
	}
	if err := a.startLive(ctx, pr, cleared); err != nil {
		return err
	}
	return a.runEngine(ctx)
}

// admit clears no plan for an unlock, nor when there is nothing to apply, which it notes.
func (a *applying) admit(ctx context.Context, load loader) (pr *facts.PullRequest, none facts.Clearance, err error) {
	a.attempt.Note = ""
	if pr, err = a.loadCommand(ctx, load); err != nil || a.command.Verb == gate.VerbUnlock {
		return pr, none, err
	}
	scope, err := pr.ScopeAmong(ctx, a.workspace)
	if err != nil {
		return nil, none, err
	}
	if a.attempt.Note, err = pr.NothingToApply(ctx, a.workspace, scope.Affects(a.workspace.Name)); err != nil || a.attempt.Note != "" {
		return pr, none, err
	}
	cleared, err := pr.AdmitApply(ctx, a.workspace, a.command, facts.Beforehand{Waits: a.byMerge()})
	return pr, cleared, err
}

type loader func(context.Context) (*facts.PullRequest, error)

func (a *applying) byMerge() bool { return a.job.Runner.Event.Name == actions.Push }

func (a *applying) awaitTurn(ctx context.Context) error {
	if !a.byMerge() {
		return nil
	}
	return a.job.AwaitTurn(ctx, a.workspace.Name)
}

// loadCommand finds the command for this workspace in the pull request.
func (a *applying) loadCommand(ctx context.Context, load loader) (*facts.PullRequest, error) {
	pr, err := load(ctx)
	if err != nil {
		return nil, err
	}
	if a.command, err = pr.Command(ctx); err != nil {
		return nil, err
	}
	if verb := a.command.Verb; !verb.Applies() && verb != gate.VerbUnlock || !a.command.Covers(a.workspace.Name) {
		return nil, gate.Refuse(gate.BadCommand, "The comment that started this run does not ask to apply or unlock this workspace.", "Comment `rpp apply`.")
	}
	return pr, nil
}

// gateAgain decides once more under the lock, on fresh facts. Restoring a plan takes minutes, in which an approval can
// be withdrawn, the registry changed, or the lock's last holder merged.
func (a *applying) gateAgain(ctx context.Context, first facts.Clearance) (*facts.PullRequest, facts.Clearance, error) {
	if err := a.job.ReadRegistry(ctx); err != nil {
		return nil, facts.Clearance{}, err
	}
	workspace, unknown := a.job.Workspace(string(a.workspace.Name))
	if unknown != nil {
		return nil, facts.Clearance{}, unknown
	}
	a.workspace = workspace
	pr, err := a.loadCommand(ctx, a.reader.Fresh)
	if err != nil {
		return nil, facts.Clearance{}, err
	}
	second, err := pr.DecideApply(ctx, workspace, a.command, nil, facts.Beforehand{})
	if err == nil && second.Plan.ID != first.Plan.ID {
		err = gate.Refuse(gate.NoPlan, "The plan on show changed while the apply was being prepared.", "Comment `rpp apply` again.")
	}
	return pr, second, err
}

// recordStart must succeed before the apply role is assumed: no apply is unrecorded.
func (a *applying) recordStart(ctx context.Context, cleared facts.Clearance) error {
	a.attempt.Outcome, a.attempt.Role = records.Started, a.workspace.Roles.Apply
	a.attempt.Summary, a.attempt.Approvers = cleared.Plan.Summary, cleared.Approvers
	a.attempt.Displaced, a.attempt.Exception, a.attempt.Reason = a.lock.Displaced, cleared.Exception, a.job.Secrets.Redact(a.command.Reason)
	if err := a.job.AuditAttempt(ctx, a.command.By, a.attempt); err != nil {
		return err
	}
	return a.job.Records.SaveAttempt(ctx, a.attempt)
}

// finish records the end, and only then lets go of the lock: the next taker must find the record.
func (a *applying) finish(ctx context.Context) error {
	attempt := a.attempt
	// Side by side, so that one that fails does not use up the other's time.
	recording, audited := a.patiently(ctx, recordPatience), make(chan error, 1)
	go func() { audited <- a.job.AuditAttempt(recording, a.command.By, attempt) }()
	ended := make(chan error, 1)
	go func() { ended <- a.endLive(recording) }()
	unrecorded := errors.Join(a.job.Records.SaveAttempt(recording, attempt), <-audited, <-ended)
	ctx = a.patiently(ctx, recordPatience)
	switch {
	case a.lock == nil:
	case attempt.Outcome == records.Refused:
		unrecorded = errors.Join(unrecorded, a.lock.GiveBack(ctx))
	case attempt.Outcome == records.Unlocked:
		unrecorded = errors.Join(unrecorded, a.lock.Free(ctx))
	default:
		unrecorded = errors.Join(unrecorded, a.lock.Keep(ctx, attempt.Outcome == records.Applied))
	}
	a.job.Log.Printf("%s: %s. %s", attempt.Workspace, attempt.Outcome, attempt.Note)
	switch {
	case attempt.Outcome == records.Refused:
		return errors.Join(attempt.Refusals, unrecorded)
	case attempt.Outcome == records.ApplyFailed && unrecorded == nil:
		return job.ErrFailed
	}
	return unrecorded
}
