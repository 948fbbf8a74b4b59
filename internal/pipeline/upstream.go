package pipeline

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/render"
)

// affectedUpstreams lists the workspaces in depends_on that the pull request affects.
func (p *pull) affectedUpstreams(ctx context.Context, workspace *registry.Workspace) ([]*registry.Workspace, error) {
	var upstreams []*registry.Workspace
	for _, name := range workspace.DependsOn {
		upstream := p.registry().Workspaces[name]
		isAffected, err := p.inScope.get(name, func() (bool, error) {
			affects, err := p.scopeAmong(ctx, upstream)
			return affects.affects(name), err
		})
		if err != nil {
			return nil, err
		}
		if isAffected {
			upstreams = append(upstreams, upstream)
		}
	}
	return upstreams, nil
}

// waitsFor names the workspaces in depends_on that have changes here which are not known to be applied.
func (p *pull) waitsFor(ctx context.Context, workspace *registry.Workspace) ([]registry.WorkspaceName, error) {
	return p.waits.get(workspace.Name, func() ([]registry.WorkspaceName, error) {
		upstreams, err := p.affectedUpstreams(ctx, workspace)
		var names []registry.WorkspaceName
		for _, upstream := range upstreams {
			standing, err := p.progress(ctx, upstream)
			if err != nil {
				return nil, err
			}
			if !standing.Stage.Settled() {
				names = append(names, upstream.Name)
			}
		}
		return names, err
	})
}

// stepsToPlanAfter says how a waiting workspace gets its plan. No upstream's apply plans an outsider's code unasked.
func (p *pull) stepsToPlanAfter(ctx context.Context, standing render.Standing) []string {
	workspace := standing.Workspace
	steps := []string{render.AwaitsUpstreams(standing.Upstreams)}
	if outsiders := p.decidePlan(ctx, workspace, nil).Outsiders; len(outsiders) > 0 {
		owners, _ := p.team(ctx, workspace.Team) // decidePlan has read them.
		steps = append(steps, fmt.Sprintf("It does so only once %s has read the change and commented `rpp plan`, since `%s` is not in team `%s`.",
			owners.Anyone(), outsiders[0], owners.Name))
	}
	return steps
}

// heldByUpstream tells the stages that mean nothing until the upstreams are applied. An apply and a fault in the code
// are news in any case.
func heldByUpstream(standing render.Standing) bool {
	switch standing.Stage {
	case render.Unplanned, render.Unapplied, render.NoChanges, render.PlanFailed:
		return true
	case render.ChecksFailed:
		return standing.Result.HasPlan()
	}
	return false
}

// applyFinder gives one of a workspace's applies, or nil.
type applyFinder func(context.Context, registry.WorkspaceName) (*records.Attempt, error)

// upstreamApplies names the apply that find gives for each workspace in depends_on.
func upstreamApplies(ctx context.Context, workspace *registry.Workspace, find applyFinder) (records.LastApplies, error) {
	applies := records.LastApplies{}
	for _, name := range workspace.DependsOn {
		last, err := find(ctx, name)
		if err != nil {
			return nil, err
		}
		if last != nil {
			applies[name] = last.ID
		}
	}
	return applies, nil
}

// sawUpstreams reports whether a plan was made after every apply of the workspaces in depends_on.
func (p *pull) sawUpstreams(ctx context.Context, workspace *registry.Workspace, plan *records.Result) (bool, error) {
	applies, err := upstreamApplies(ctx, workspace, p.lastApply)
	maps.DeleteFunc(applies, func(name registry.WorkspaceName, id string) bool { return plan.AfterUpstreams[name] == id })
	return err == nil && len(applies) == 0, err
}

// surelyWaits reports whether a workspace waits, however the plans that are under way turn out. A run's plans are made
// side by side, and an upstream's may prove empty, so one that only might wait is planned, and shown if it need not.
func (p *pull) surelyWaits(ctx context.Context, workspace *registry.Workspace) (bool, error) {
	return p.sureWaits.get(workspace.Name, func() (bool, error) {
		upstreams, err := p.affectedUpstreams(ctx, workspace)
		for _, upstream := range upstreams {
			if holds, err := p.surelyHolds(ctx, upstream); holds || err != nil {
				return holds, err
			}
		}
		return false, err
	})
}

func (p *pull) surelyHolds(ctx context.Context, upstream *registry.Workspace) (bool, error) {
	own, err := p.ownProgress(ctx, upstream)
	if err != nil {
		return false, err
	}
	open := own.Stage == render.Unplanned
	if !open && own.Result.Run.ID < p.run.ID {
		if open, err = p.owesPlan(ctx, upstream.Name); err != nil {
			return false, err
		}
	}
	if open || own.Stage == render.NoChanges {
		return p.surelyWaits(ctx, upstream)
	}
	return !own.Stage.Settled(), nil
}

// owesPlan reports whether this run's route job asked for a workspace's plan.
func (p *pull) owesPlan(ctx context.Context, name registry.WorkspaceName) (bool, error) {
	routings, err := p.allRoutings(ctx)
	return slices.ContainsFunc(routings, func(r *records.Routing) bool {
		return r.Run.ID == p.run.ID && r.Head == p.pr.Head && slices.Contains(r.Plans, name)
	}), err
}
