package pipeline

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/render"
)

// maxLockPreviews bounds the comment's look at locks, each of which can cost a call to GitHub.
const maxLockPreviews = 20

// board works out where every affected workspace stands. It uses only GitHub and the records, and nothing that this
// run happens to know, so every run draws the same board.
func (p *pull) board(ctx context.Context, affects scope) (render.Board, error) {
	board := render.Board{Repo: p.repo, Head: p.pr.Head, Unregistered: affects.unregistered, Links: p.links}
	names := affects.names()
	if err := p.ledger.Preload(ctx, names); err != nil {
		return board, err
	}
	for _, name := range names {
		standing, err := p.progress(ctx, p.registry().Workspaces[name])
		if err != nil {
			return board, err
		}
		standing.Reasons = affects.reasons[name]
		switch standing.Stage {
		case render.Unplanned:
			if err := p.explainUnplanned(ctx, &standing); err != nil {
				return board, err
			}
		case render.Unapplied:
			standing.Next = p.stepsToApply(ctx, &standing, len(names) <= maxLockPreviews)
		case render.AwaitsUpstream:
			standing.Next = p.stepsToPlanAfter(ctx, standing)
		case render.Retired:
			standing.Next = []string{"After the merge, take the removed workspace out of the registry."}
		case render.ChecksFailed, render.PlanFailed:
			standing.Next = []string{"Fix the errors below and push, or comment `rpp plan` to try again."}
		}
		board.Workspaces = append(board.Workspaces, standing)
	}
	return board, nil
}

func (p *pull) explainUnplanned(ctx context.Context, standing *render.Standing) error {
	workspace := standing.Workspace
	switch decision := p.decidePlan(ctx, workspace, nil); {
	case len(decision.Refusals) > 0:
		standing.Stage, standing.Refusals = render.PlanRefused, decision.Refusals
		return nil
	case len(decision.Outsiders) > 0:
		owners, err := p.team(ctx, workspace.Team)
		standing.Stage = render.AwaitsOwner
		standing.Next = []string{fmt.Sprintf("Ask %s to read the change and comment `rpp plan`: `%s` is not in team `%s`, and a plan can read the team's secrets.",
			owners.Anyone(), decision.Outsiders[0], owners.Name)}
		return err
	}
	routings, err := p.allRoutings(ctx)
	if err != nil {
		return err
	}
	for _, routing := range slices.Backward(routings) {
		if routing.Head == p.pr.Head && routing.Run.ID != p.run.ID && slices.Contains(routing.Plans, workspace.Name) {
			ended, err := p.runEnded(ctx, routing.Run)
			if err == nil && !ended {
				standing.Stage = render.Planning
				return nil
			}
			break
		}
	}
	standing.Next = []string{"Comment `rpp plan`."}
	return nil
}

// stepsToApply asks the gate what it would say to an owner's `rpp apply` once this plan is on show.
func (p *pull) stepsToApply(ctx context.Context, standing *render.Standing, withLock bool) []string {
	attempts, _ := p.ledger.Attempts(ctx, standing.Workspace.Name) // progress has read them.
	if slices.ContainsFunc(attempts, func(a *records.Attempt) bool {
		return a.Plan.ID == standing.Result.ID && slices.ContainsFunc(a.Refusals.Codes(), spoilsPlan)
	}) {
		return []string{"This plan can no longer be applied. Comment `rpp plan`."}
	}
	refusals, err := p.rehearse(ctx, *standing, withLock)
	if err != nil {
		p.log.Printf("The comment cannot say what %s still needs: %v", standing.Workspace.Name, err)
		return []string{"Get an owner's approval. Then comment `rpp apply`."}
	}
	if len(refusals) == 0 {
		return []string{"It is approved: an owner can comment `rpp apply`."}
	}
	// The update brings another plan, so an approval of this one would be wasted.
	if i := slices.IndexFunc(refusals, func(r gate.Refusal) bool { return r.Code == gate.BehindBase }); i >= 0 {
		standing.Refusals = refusals[i : i+1]
		return []string{refusals[i].Next, "This plan cannot be applied, and rpp will make a new one."}
	}
	var steps []string
	for _, refusal := range refusals {
		if refusal.Code != gate.ApprovalMissing && refusal.Code != gate.Draft {
			steps = append(steps, refusal.Reason)
		}
		steps = append(steps, refusal.Next)
	}
	if refusals[0].Code == gate.SecondPerson {
		return append([]string{"It is approved, and ready for `rpp apply`."}, steps...)
	}
	return append(steps, "Then comment `rpp apply`.")
}

// spoilsPlan tells the refusals of an apply job that the gate cannot foresee, and that only a new plan ends.
func spoilsPlan(code gate.Code) bool {
	return code == gate.PlanStale || code == gate.PlanAltered || code == gate.NoPlan
}

func (p *pull) rehearse(ctx context.Context, standing render.Standing, withLock bool) (gate.Refusals, error) {
	workspace := standing.Workspace
	display, err := p.display(ctx)
	if err != nil {
		return nil, err
	}
	later := time.Date(9000, time.January, 1, 0, 0, 0, 0, time.UTC)
	next := gate.Showing{
		Revision: gate.Revision{At: later}, Replaced: display.Live,
		Plans: map[registry.WorkspaceName]gate.ShownPlan{workspace.Name: standing.Result.Shown()},
	}
	display = gate.Display{Showings: append(slices.Clip(display.Showings), next), Live: next.Revision}
	facts, _, err := p.applyFacts(ctx, workspace, gate.Command{Verb: gate.VerbApply, At: later.Add(time.Second)}, display)
	if err == nil && withLock {
		_, facts.Lock, err = p.readLock(ctx, workspace.Name)
	}
	if err != nil {
		return nil, err
	}
	decision := gate.Apply(facts)
	// A lone approver is the likeliest to write the command, and may not be allowed to.
	if len(decision.Refusals) == 1 && len(decision.Approvers) == 1 {
		facts.Command.By = decision.Approvers[0]
		decision = gate.Apply(facts)
	}
	return slices.DeleteFunc(decision.Refusals, func(r gate.Refusal) bool { return r.Code == gate.NotOwner }), nil
}
