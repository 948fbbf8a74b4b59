package pipeline

import (
	"context"
	"errors"

	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/render"
)

// routeCommand sends each workspace of a command to a job, or settles it here. The jobs decide again: asking the gate
// now only spares a refusal the wait for a runner.
func (p *pull) routeCommand(ctx context.Context, routing *records.Routing) error {
	command, err := p.command(ctx)
	var refusals gate.Refusals
	if errors.As(err, &refusals) {
		routing.Settled = []records.Attempt{refused("", refusals)}
		return nil
	}
	routing.Verb, routing.By = command.Verb, command.By
	if err != nil || command.Verb == gate.VerbHelp {
		return err
	}
	// A killed job's lock must be clearable even after its pull request has been closed.
	if refusals := gate.Unusable(p.pr); refusals != nil && command.Verb != gate.VerbUnlock {
		routing.Settled = []records.Attempt{refused("", refusals)}
		return nil
	}
	affects, err := p.wholeScope(ctx)
	if err != nil {
		return err
	}
	workspaces := p.targets(command, affects)
	if err := p.ledger.Preload(ctx, affects.names()); err != nil {
		return err
	}
	for _, workspace := range workspaces {
		p.routeWorkspace(ctx, command, workspace, affects.affects(workspace.Name), routing)
	}
	if len(workspaces) == 0 {
		routing.Settled = []records.Attempt{skipped("", "This pull request affects no workspace.")}
	}
	if command.Verb == gate.VerbUnlock {
		return nil
	}
	err = p.routeDependents(ctx, affects, routing)
	excuseWaiting(command, routing)
	return err
}

// targets lists the workspaces that a command is about.
func (p *pull) targets(command gate.Command, affects scope) []*registry.Workspace {
	var workspaces []*registry.Workspace
	if len(command.Names) == 0 {
		for _, name := range affects.names() {
			workspaces = append(workspaces, p.registry().Workspaces[name])
		}
	}
	for _, typed := range command.Names {
		workspaces = append(workspaces, p.registry().Find(typed))
	}
	return workspaces
}

func (p *pull) routeWorkspace(ctx context.Context, command gate.Command, workspace *registry.Workspace, isAffected bool, routing *records.Routing) {
	var note string
	var err error
	jobs := &routing.Applies
	switch command.Verb {
	case gate.VerbPlan:
		jobs = &routing.Plans
		note, err = p.admitPlan(ctx, workspace, &command, isAffected)
	case gate.VerbApply:
		if note, err = p.nothingToApply(ctx, workspace, isAffected); note == "" && err == nil {
			_, err = p.admitApply(ctx, workspace, command)
		}
	default:
		_, note, err = p.admitUnlock(ctx, workspace, command)
	}
	switch {
	case err != nil:
		routing.Settled = append(routing.Settled, refused(workspace.Name, p.asRefusals(err)))
	case note != "":
		routing.Settled = append(routing.Settled, skipped(workspace.Name, note))
	default:
		*jobs = append(*jobs, workspace.Name)
	}
}

// admitPlan gives a refusal as its error, a note when the plan has to wait, and neither when it may run.
func (p *pull) admitPlan(ctx context.Context, workspace *registry.Workspace, command *gate.Command, isAffected bool) (string, error) {
	decision := p.decidePlan(ctx, workspace, command)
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

// nothingToApply gives a note when the workspace has no change left to apply.
func (p *pull) nothingToApply(ctx context.Context, workspace *registry.Workspace, isAffected bool) (string, error) {
	if !isAffected {
		return "", notAffected(workspace.Name)
	}
	standing, err := p.progress(ctx, workspace)
	switch {
	case err != nil:
		return "", err
	case standing.Stage == render.Applied:
		return "Already applied.", nil
	case standing.Stage.Settled():
		return "No changes to apply.", nil
	}
	return "", nil
}

// admitApply asks the gate with the lock as it stands.
func (p *pull) admitApply(ctx context.Context, workspace *registry.Workspace, command gate.Command) (clearance, error) {
	_, lock, err := p.readLock(ctx, workspace.Name)
	if err != nil {
		return clearance{}, err
	}
	return p.decideApply(ctx, workspace, command, lock)
}
