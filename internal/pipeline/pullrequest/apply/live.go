package apply

import (
	"cmp"
	"context"
	"slices"

	"github.com/rpp-project/rpp/internal/pipeline/facts"
	"github.com/rpp-project/rpp/internal/records"
)

// liveRecord is the state's live record as this job found it, and as it has written it.
type liveRecord struct{ before, started records.StoredLive }

// startLive must succeed before the apply role is assumed, so that every plan made until now counts as stale.
func (a *applying) startLive(ctx context.Context, pr *facts.PullRequest, cleared facts.Clearance) error {
	before, err := a.job.Records.Live(ctx, a.workspace.State)
	if err != nil {
		return err
	}
	plan, person, exceptions := cleared.Plan, cmp.Or(a.command.By, a.job.Entry.Claims.Actor), before.Exceptions
	if cleared.Exception != "" {
		exceptions = append(slices.Clone(exceptions[max(0, len(exceptions)+1-records.MaxExceptions):]), records.ExceptionUse{
			Attempt: a.attempt.ID, Exception: cleared.Exception, PullRequest: pr.Number, Person: person, Time: pr.ReadAt, Reason: a.attempt.Reason,
		})
	}
	started, err := a.job.Records.SwapLive(ctx, a.workspace.State, before, records.Live{
		Attempt: a.attempt.ID, Outcome: records.Started, Workspace: a.workspace.Name, PullRequest: pr.Number, Merged: pr.Merged != nil,
		Commit: plan.Head, Plan: plan.ID, Inputs: a.inputs, WholeTree: plan.Seal.WholeTree, Terms: plan.Seal.Terms,
		Code: plan.Seal.Code, LeftCode: plan.LeavesCode(),
		Person: person, Approvers: cleared.Approvers, Exceptions: exceptions, Run: a.job.Run, Time: pr.ReadAt,
	})
	if err == nil {
		a.live = &liveRecord{before, started}
	}
	return err
}

// endLive records how the apply ended. One that changed nothing leaves the record as it was.
func (a *applying) endLive(ctx context.Context) error {
	if a.live == nil {
		return nil
	}
	end := a.live.started.Live
	if end.Outcome = a.attempt.Outcome; !a.attempt.RanTerraform() {
		end = a.live.before.Live
	}
	_, err := a.job.Records.SwapLive(ctx, a.workspace.State, a.live.started, end)
	return err
}
