package apply

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/engine"
	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/git"
	"github.com/rpp-project/rpp/internal/pipeline/facts"
	"github.com/rpp-project/rpp/internal/pipeline/job"
	"github.com/rpp-project/rpp/internal/pipeline/lock"
	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/role"
	"github.com/rpp-project/rpp/internal/run"
	"github.com/rpp-project/rpp/internal/tfstate"
)

// maskingAfterCancel is the part of a cancelled job's last seconds that goes to reading the new state.
const maskingAfterCancel = 700 * time.Millisecond

// restore reads the stored plan, and has the run prove that it is what was shown.
func (a *applying) restore(ctx context.Context, pr *facts.PullRequest, plan *records.Result) (*run.Restored, error) {
	files, err := a.job.Records.LoadPlan(ctx, plan)
	if errors.Is(err, records.ErrMissing) {
		return nil, gate.Refuse(gate.NoPlan, "The stored plan has expired.", "Comment `rpp plan`. If the changes are the same, the approvals still count.").
			WithTurn(gate.OwnerPlans)
	} else if err != nil {
		return nil, err
	}
	seal := plan.Seal
	inputs, err := a.job.Inputs(ctx, a.workspace, pr.HeadCommit, seal.WholeTree)
	if err != nil {
		return nil, err
	}
	a.inputs = gate.Inputs(inputs.Hash)
	covered, err := a.job.DigestInputs(ctx, a.workspace, inputs, seal.Code)
	if err != nil {
		return nil, err
	}
	request, err := a.job.Request(ctx, a.workspace, cmp.Or(git.Hash(seal.Code), pr.HeadCommit))
	if err != nil {
		return nil, err
	}
	restored, err := run.Restore(ctx, request, run.Stored{
		File: files.Plan, Artifacts: files.Made, Text: files.Text, EngineVersion: seal.EngineVersion, Inputs: covered,
		Digest: seal.Digest, FileHash: seal.File, TextHash: seal.Text, TextUnmasked: seal.TextUnmasked,
	})
	return restored, refusalOf(err, seal)
}

// refusalOf gives a run's reason not to restore a plan its code.
func refusalOf(err error, seal records.Seal) error {
	if errors.Is(err, run.ErrOtherDigest) && seal.Terms.MayHideInputs() {
		return gate.Refuse(gate.RegistryChanged,
			"An earlier release of rpp made this plan, and the workspace's inputs are no longer those that it found.", "Comment `rpp plan`.")
	}
	if altered, ok := errors.AsType[run.Altered](err); ok {
		return gate.Refuse(gate.PlanAltered, "The stored plan is not the one that was shown: "+altered.Error()+".",
			"Tell the platform team, since only rpp should write there. Then comment `rpp plan`.").WithTurn("an owner must tell the platform team")
	}
	failed, ok := errors.AsType[run.FailedChecks](err)
	if !ok {
		return err
	}
	refusals := gate.Refuse(gate.ChecksFailed, "A check of this workspace has an error.", "Comment `rpp plan` to see how to fix it.")
	for _, finding := range failed.Findings {
		if finding.Severity == diag.Error {
			refusals[0].Details = append(refusals[0].Details, finding.Place.String()+" "+finding.Message)
		}
	}
	return refusals
}

// rescueGuard gives the engine no session while a rescued state waits to be restored.
type rescueGuard struct {
	*job.Access
	lock  *lock.Held
	state registry.State
}

// Session assumes the apply role.
func (a rescueGuard) Session(ctx context.Context) (*role.Session, error) {
	session, err := a.Access.Session(ctx)
	if err != nil {
		return nil, err
	}
	return session, a.lock.CheckRescuedState(ctx, tfstate.Open(session.StateConfig(), a.state))
}

// runEngine applies the saved plan, and sets the attempt's outcome. An error means that nothing was changed.
func (a *applying) runEngine(ctx context.Context) error {
	outcome, err := a.restored.Apply(ctx, rescueGuard{a.job.Access(a.workspace, a.command.By), a.lock, a.workspace.State}, a.job.Log)
	if err != nil {
		return err
	}
	var refusal error
	switch err := outcome.Err; {
	case err == nil:
		a.attempt.Outcome = records.Applied
	case errors.Is(err, engine.ErrStateLocked):
		a.lock.RememberRunner()
		refusal = lock.StateLocked(a.workspace.Name)
	case errors.Is(err, engine.ErrStale):
		refusal = gate.Refuse(gate.PlanStale, "The state changed after the plan.", "Comment `rpp plan`. If the changes are the same, the approvals still count.")
	default:
		a.attempt.Outcome, a.attempt.Interrupted, a.attempt.StateLost = records.ApplyFailed, ctx.Err() != nil, errors.Is(err, engine.ErrCutShort)
		a.rescueState(context.WithoutCancel(ctx), outcome)
	}
	a.logOutput(ctx, outcome)
	if a.attempt.Outcome == records.ApplyFailed {
		a.attempt.Failure = a.job.FailureText(outcome.Err)
	}
	return refusal
}

// rescueState keeps the state that Terraform could not upload. The runner is about to take the only copy with it.
func (a *applying) rescueState(ctx context.Context, outcome *run.Outcome) {
	state, err := outcome.UnsavedState()
	if err == nil && state == nil {
		return
	}
	a.attempt.StateLost = true
	if err == nil {
		a.attempt.RescuedState, err = a.lock.Rescue(a.patiently(ctx, statePatience), a.attempt, state)
	}
	if err != nil {
		a.job.Log.Annotate(diag.Errorf(diag.Place{}, "the state that Terraform could not upload is lost: %v", err))
		return
	}
	a.job.Log.Printf("The state that Terraform could not upload is saved at %s.", a.attempt.RescuedState)
}

func (a *applying) logOutput(ctx context.Context, outcome *run.Outcome) {
	ctx, stop := outlast(ctx, maskingAfterCancel)
	defer stop()
	log := a.job.Log
	output, err := outcome.Output(ctx)
	if err != nil {
		log.Annotate(diag.Warningf(diag.Place{}, "the engine's output is withheld, since its sensitive values cannot be told: %v", err))
		return
	}
	log.Group("The engine's output")
	log.Printf("%s", output)
	log.EndGroup()
}
