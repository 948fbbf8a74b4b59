package pipeline

import (
	"context"

	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/registry"
)

// decidePlan gathers the facts for a plan and asks the gate. The command is nil for a plan that would run by itself.
func (p *pull) decidePlan(ctx context.Context, workspace *registry.Workspace, command *gate.Command) gate.PlanDecision {
	facts, err := p.planFacts(ctx, workspace, command)
	if err != nil {
		return gate.PlanDecision{Refusals: p.asRefusals(err)}
	}
	return gate.Plan(facts)
}

func (p *pull) planFacts(ctx context.Context, workspace *registry.Workspace, command *gate.Command) (facts gate.PlanFacts, err error) {
	facts = gate.PlanFacts{Workspace: workspace, PullRequest: p.pr, Command: command}
	if facts.Owners, err = p.team(ctx, workspace.Team); err != nil || gate.Unusable(p.pr) != nil {
		return facts, err
	}
	if workspace.PlanBy == registry.PlanByWriters {
		if command != nil && !facts.Owners.Has(command.By) {
			facts.CommenterWrites, err = p.writers.get(command.By, func() (bool, error) { return p.hub.CanWrite(ctx, command.By) })
		}
		return facts, err
	}
	if facts.Pushes, err = p.allPushes(ctx); err != nil || len(gate.Plan(facts).Outsiders) == 0 {
		return facts, err
	}
	// Only an outsider's code needs the rest.
	if facts.Requests, err = p.planRequests(ctx); err != nil {
		return facts, err
	}
	var heads []gate.Commit
	for _, request := range facts.Requests {
		if facts.Owners.Has(request.By) {
			heads = append(heads, gate.HeadsAt(gate.Lineage(p.pr.Head, facts.Pushes), request.At)...)
		}
	}
	// Before init, nobody knows whether a module that it will download runs a program.
	mayRunPrograms := workspace.Allow.Programs.Any || len(workspace.Allow.Programs.Commands) > 0
	facts.Inputs, err = p.inputsAt(ctx, workspace, mayRunPrograms, heads)
	return facts, err
}

// clearance is the gate's leave to apply one plan.
type clearance struct {
	plan      *records.Result
	approvers []registry.Login
}

// decideApply gathers the facts for an apply and asks the gate. When it says no, the error is a gate.Refusals.
func (p *pull) decideApply(ctx context.Context, workspace *registry.Workspace, command gate.Command, lock *gate.Lock) (clearance, error) {
	display, err := p.display(ctx)
	if err != nil {
		return clearance{}, err
	}
	facts, plan, err := p.applyFacts(ctx, workspace, command, display)
	if err != nil {
		return clearance{}, err
	}
	facts.Lock = lock
	decision := gate.Apply(facts)
	if len(decision.Refusals) > 0 {
		return clearance{}, decision.Refusals
	}
	return clearance{plan: plan, approvers: decision.Approvers}, nil
}

func (p *pull) applyFacts(ctx context.Context, workspace *registry.Workspace, command gate.Command, display gate.Display) (
	facts gate.ApplyFacts, plan *records.Result, err error,
) {
	name := workspace.Name
	facts = gate.ApplyFacts{Workspace: workspace, PullRequest: p.pr, Command: command, Display: display}
	if facts.Owners, err = p.team(ctx, workspace.Team); err != nil || gate.Unusable(p.pr) != nil {
		return facts, nil, err
	}
	if facts.Pushes, err = p.allPushes(ctx); err != nil {
		return facts, nil, err
	}
	if facts.Reviews, err = p.reviews.get(func() ([]gate.Review, error) { return p.hub.Reviews(ctx, p.pr.Number) }); err != nil {
		return facts, nil, err
	}
	if facts.BaseChanges, err = p.analysis.Behind(ctx, p.base, p.head, workspace); err != nil {
		return facts, nil, err
	}
	latest, err := p.ledger.Latest(ctx, name)
	if err != nil {
		return facts, nil, err
	}
	if facts.Upstreams, err = p.waitsFor(ctx, workspace); err != nil {
		return facts, nil, err
	}
	// The findings on a plan that came too early are not on show.
	facts.ChecksFailed = latest != nil && latest.Findings.HasErrors() && (len(facts.Upstreams) == 0 || !latest.HasPlan())
	plan, err = p.ledger.Result(ctx, name, display.At(command.At, name).Plan.ID)
	if err != nil || plan == nil || plan.Outcome != records.Planned {
		return facts, nil, err
	}
	return facts, plan, p.addPlanFacts(ctx, &facts, plan)
}

func (p *pull) addPlanFacts(ctx context.Context, facts *gate.ApplyFacts, plan *records.Result) error {
	last, err := p.lastApply(ctx, plan.Workspace)
	if err != nil {
		return err
	}
	sawUpstreams, err := p.sawUpstreams(ctx, facts.Workspace, plan)
	if err != nil {
		return err
	}
	facts.EndedWaiver = p.endedWaiver(plan)
	facts.Plan = &gate.StoredPlan{ShownPlan: plan.Shown(), Summary: plan.Summary, Terms: plan.Seal.Terms, Spent: !madeAfter(plan, last) || !sawUpstreams}
	for _, name := range gate.Escalations(facts.Workspace, plan.Summary) {
		team, err := p.team(ctx, name)
		if err != nil {
			return err
		}
		facts.Escalated = append(facts.Escalated, team)
	}
	var approved []gate.Commit
	for _, review := range gate.Standing(facts.Reviews, gate.Approved) {
		if facts.Display.At(review.At, plan.Workspace).Plan.Digest == plan.Seal.Digest {
			approved = append(approved, review.Commit)
		}
	}
	if len(approved) == 0 {
		return nil
	}
	if facts.Inputs, err = p.inputsAt(ctx, facts.Workspace, plan.Seal.WholeTree, approved); err != nil {
		return err
	}
	if facts.Borrowed, err = p.borrowed(ctx, facts.Workspace); err != nil || !facts.Borrowed {
		return err
	}
	facts.Requests, err = p.planRequests(ctx)
	return err
}
