package pipeline

import (
	"context"
	"slices"

	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/render"
)

// upstreamsFirst sorts workspaces so that each comes after those of them that it depends on.
func upstreamsFirst(reg *registry.Registry, names []registry.WorkspaceName) []registry.WorkspaceName {
	left := map[registry.WorkspaceName]bool{}
	for _, name := range names {
		left[name] = true
	}
	var sorted []registry.WorkspaceName
	var place func(registry.WorkspaceName)
	place = func(name registry.WorkspaceName) {
		if !left[name] {
			return
		}
		delete(left, name)
		for _, upstream := range reg.Workspaces[name].DependsOn {
			place(upstream)
		}
		sorted = append(sorted, name)
	}
	for _, name := range names {
		place(name)
	}
	return sorted
}

// routeDependents has the run go on to plan the affected workspaces that depend on those it applies or plans. It goes
// all the way down, since a plan on the way may prove empty.
func (p *pull) routeDependents(ctx context.Context, affects scope, routing *records.Routing) error {
	moving := map[registry.WorkspaceName]bool{}
	for _, name := range slices.Concat(routing.Applies, routing.Plans) {
		moving[name] = true
	}
	for _, name := range upstreamsFirst(p.registry(), affects.names()) {
		workspace := p.registry().Workspaces[name]
		if moving[name] || !slices.ContainsFunc(workspace.DependsOn, func(upstream registry.WorkspaceName) bool { return moving[upstream] }) {
			continue
		}
		standing, err := p.progress(ctx, workspace)
		if err != nil {
			return err
		}
		// A new plan of an upstream changes nothing for a workspace that is not waiting for it.
		if routing.Verb == gate.VerbPlan && standing.Stage != render.AwaitsUpstream || !p.decidePlan(ctx, workspace, nil).Runs() {
			continue
		}
		moving[name], routing.Plans = true, append(routing.Plans, name)
	}
	return nil
}

// excuseWaiting takes back the refusal of a dependent that the run goes on to plan: nothing went wrong. An apply gets a
// note in its place, unless the command named that workspace.
func excuseWaiting(command gate.Command, routing *records.Routing) {
	if command.Verb == gate.VerbPlan {
		routing.Settled = slices.DeleteFunc(routing.Settled, func(a records.Attempt) bool { return slices.Contains(routing.Plans, a.Workspace) })
		return
	}
	for i, attempt := range routing.Settled {
		if len(command.Names) == 0 && slices.Contains(routing.Plans, attempt.Workspace) && slices.Contains(attempt.Refusals.Codes(), gate.Waiting) {
			routing.Settled[i] = skipped(attempt.Workspace,
				"Not applied: it was `waiting`. Once its upstreams are applied the plan comment shows its plan, which needs its own approval.")
		}
	}
}
