package facts

import (
	"cmp"
	"context"

	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/progress"
	"github.com/rpp-project/rpp/internal/registry"
)

// AdmitPlan gives a refusal as its error, a note when the plan has to wait, and neither when it may run.
func (p *PullRequest) AdmitPlan(ctx context.Context, workspace *registry.Workspace, command *gate.Command, isAffected bool) (string, error) {
	decision := p.DecidePlan(ctx, workspace, command)
	switch {
	case len(decision.Refusals) > 0:
		return "", decision.Refusals
	case !isAffected:
		return "", notAffected(workspace.Name)
	case !decision.Runs():
		return "Not planned: no owner has commented `rpp plan` since its files were last pushed.", nil
	}
	return "", nil
}

// NothingToApply gives a note when the workspace has no change left to apply.
func (p *PullRequest) NothingToApply(ctx context.Context, workspace *registry.Workspace, isAffected bool) (string, error) {
	if !isAffected {
		return "", notAffected(workspace.Name)
	}
	status, err := p.Status(ctx, workspace)
	switch {
	case err != nil:
		return "", err
	case status.Stage == progress.Outdated:
		refusals, err := p.WhyOutdated(ctx, workspace)
		return "", cmp.Or(err, error(refusals))
	case status.Stage == progress.Applied:
		return "Already applied.", nil
	case status.Stage.Settled():
		return "No changes to apply.", nil
	}
	return "", nil
}

// AdmitApply asks the gate with the lock as it stands.
func (p *PullRequest) AdmitApply(ctx context.Context, workspace *registry.Workspace, command gate.Command) (Clearance, error) {
	_, lock, err := p.Lock(ctx, workspace)
	if err != nil {
		return Clearance{}, err
	}
	return p.DecideApply(ctx, workspace, command, lock)
}

// AdmitUnlock gives the lock to free, or a note when there is none.
func (p *PullRequest) AdmitUnlock(ctx context.Context, workspace *registry.Workspace, command gate.Command) (StoredLock, string, error) {
	owners, err := p.Team(ctx, workspace.Team)
	if err != nil {
		return StoredLock{}, "", err
	}
	stored, lock, err := p.Lock(ctx, workspace)
	if err != nil {
		return stored, "", err
	}
	if refusals := gate.Unlock(command, owners, lock); refusals != nil {
		return stored, "", refusals
	}
	if lock == nil && len(stored.Runners) == 0 {
		return stored, "It is not locked.", nil
	}
	return stored, "", nil
}
