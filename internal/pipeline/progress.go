package pipeline

import (
	"context"
	"slices"

	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/render"
)

// lastApply gives the pull request's newest attempt that may have changed the workspace, or nil.
func (p *pull) lastApply(ctx context.Context, name registry.WorkspaceName) (*records.Attempt, error) {
	attempts, err := p.ledger.Attempts(ctx, name)
	for _, attempt := range slices.Backward(attempts) {
		if attempt.RanTerraform() {
			return attempt, nil
		}
	}
	return nil, err
}

// lastApplyIfOver is lastApply, but nil while that is still running.
func (p *pull) lastApplyIfOver(ctx context.Context, name registry.WorkspaceName) (*records.Attempt, error) {
	last, err := p.lastApply(ctx, name)
	if err != nil {
		return nil, err
	}
	if running, err := p.stillApplying(ctx, last); err != nil || running {
		return nil, err
	}
	return last, nil
}

// madeAfter reports whether a plan saw all that the last apply did.
func madeAfter(plan *records.Result, last *records.Attempt) bool {
	return last == nil || plan.After == last.ID
}

// stillApplying tells an apply that is running from one whose job was killed.
func (p *pull) stillApplying(ctx context.Context, last *records.Attempt) (bool, error) {
	if last == nil || last.Outcome != records.Started {
		return false, nil
	}
	if last.Run == p.run {
		// In one run, the jobs of the plan phase come after the applies.
		return p.phase == registry.Apply, nil
	}
	ended, err := p.runEnded(ctx, last.Run)
	return !ended, err
}

// displacer gives the run of another pull request that applied the workspace after this one's last apply, if any did.
func (p *pull) displacer(ctx context.Context, name registry.WorkspaceName, last *records.Attempt) (records.Run, error) {
	if last == nil {
		return records.Run{}, nil
	}
	lock, err := p.records.Lock(ctx, name)
	if other := lock.LastApplier(); err != nil || other == 0 || other == p.pr.Number {
		return records.Run{}, err
	}
	return lock.Run, nil
}

// progress says how far the records have a workspace. Its stage is Unplanned when they hold no current result.
func (p *pull) progress(ctx context.Context, workspace *registry.Workspace) (render.Standing, error) {
	standing, err := p.ownProgress(ctx, workspace)
	if err != nil || !heldByUpstream(standing) {
		return standing, err
	}
	if standing.Upstreams, err = p.waitsFor(ctx, workspace); len(standing.Upstreams) > 0 {
		standing.Stage, standing.Result = render.AwaitsUpstream, nil
	}
	return standing, err
}

// ownProgress is progress, were the workspace not to wait for others.
func (p *pull) ownProgress(ctx context.Context, workspace *registry.Workspace) (render.Standing, error) {
	standing := render.Standing{Workspace: workspace}
	result, err := p.ledger.Latest(ctx, workspace.Name)
	if err != nil {
		return standing, err
	}
	last, err := p.lastApply(ctx, workspace.Name)
	if err != nil {
		return standing, err
	}
	running, err := p.stillApplying(ctx, last)
	if err != nil {
		return standing, err
	}
	displacer, err := p.displacer(ctx, workspace.Name, last)
	if err != nil {
		return standing, err
	}
	standing.Stage = stageOf(result, last, running)
	if standing.Stage.Settled() && displacer != (records.Run{}) && result.AfterOther != displacer {
		standing.Stage = render.Unplanned
	}
	if standing.Stage == render.Unapplied || standing.Stage == render.NoChanges || standing.Stage == render.Applied {
		saw, err := p.sawUpstreams(ctx, workspace, result)
		if err != nil {
			return standing, err
		}
		if !saw {
			standing.Stage = render.Unplanned
		}
	}
	if standing.Stage != render.Unplanned {
		standing.Result = result
	}
	if last != nil && last.Outcome != records.Applied && !running {
		standing.Trouble = last
	}
	return standing, nil
}

func stageOf(result *records.Result, last *records.Attempt, running bool) render.Stage {
	switch {
	case result == nil || result.Outcome == records.Deferred:
		return render.Unplanned
	case result.Findings.HasErrors():
		return render.ChecksFailed
	case result.Outcome == records.PlanFailed:
		return render.PlanFailed
	case madeAfter(result, last) && result.Outcome == records.Retired:
		return render.Retired
	case madeAfter(result, last) && result.Summary.Empty():
		return render.NoChanges
	case madeAfter(result, last):
		return render.Unapplied
	case last.Plan.Digest != result.Seal.Digest:
		// Another plan was applied while this one was being made.
		return render.Unplanned
	case running:
		return render.Applying
	case last.Outcome == records.Applied:
		return render.Applied
	case last.Outcome == records.ApplyFailed:
		return render.ApplyFailed
	}
	return render.ApplyUnknown
}
