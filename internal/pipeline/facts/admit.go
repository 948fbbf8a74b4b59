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

// Beforehand is what a run will have done by the time that an apply job asks the gate. Only route can say.
type Beforehand struct {
	// Applies are the earlier stages that it applies.
	Applies []registry.WorkspaceName
	// Announces is set when it tells the owners of an emergency, and Waits when it waits for another run's job to end.
	Announces, Waits bool
}

// AdmitApply asks the gate with the lock as it stands.
func (p *PullRequest) AdmitApply(ctx context.Context, workspace *registry.Workspace, command gate.Command, first Beforehand) (Clearance, error) {
	_, lock, err := p.Lock(ctx, workspace)
	if err != nil {
		return Clearance{}, err
	}
	if lock != nil && first.Waits {
		lock.Running = false
	}
	return p.DecideApply(ctx, workspace, command, lock, first)
}

// AdmitUnlock gives the lock to free, or a note when there is none.
func (p *PullRequest) AdmitUnlock(ctx context.Context, workspace *registry.Workspace, command gate.Command) (StoredLock, string, error) {
	owners, err := p.Team(ctx, workspace.Team)
	if err != nil {
		return StoredLock{}, "", err
	}
	var emergency gate.Team
	if !owners.Has(command.By) {
		if emergency, err = emergencyTeam(ctx, p, workspace); err != nil {
			return StoredLock{}, "", err
		}
	}
	stored, lock, err := p.Lock(ctx, workspace)
	if err != nil {
		return stored, "", err
	}
	if refusals := gate.Unlock(command, owners, emergency, lock); refusals != nil {
		return stored, "", refusals
	}
	if lock == nil && len(stored.Runners) == 0 {
		return stored, "It is not locked.", nil
	}
	return stored, "", nil
}
