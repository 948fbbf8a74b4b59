package pipeline

import (
	"context"
	"errors"

	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/render"
)

// record stores the result, and shows it in the job's log and summary.
func (p *planning) record(ctx context.Context, summaryRoom int) error {
	result := p.result
	for _, finding := range result.Findings {
		p.log.Annotate(finding)
	}
	p.log.Printf("%s", p.text)
	event := p.event(records.PlanEvent, result.Workspace, p.person, result.Summary)
	event.Outcome, event.Commit, event.Plan = string(result.Outcome), result.Head, result.ID
	if p.role != "" {
		event.Roles = append(event.Roles, p.role)
	}
	// The result comes last: a plan that is not in the audit trail or the summary is never shown.
	err := errors.Join(p.records.SaveEvent(ctx, p.phase, event), p.runner.AddSummary(render.PlanSummary(result, p.text, summaryRoom, p.runLink())))
	if err == nil {
		err = p.saveUnlessOvertaken(ctx)
	}
	if err != nil || result.Outcome != records.PlanFailed {
		return err
	}
	// What an upstream has yet to make is a common reason to fail, and no fault. Report sets the status either way.
	if upstreams, err := p.waitsFor(ctx, p.workspace); err == nil && len(upstreams) > 0 && (result.HasPlan() || !result.Findings.HasErrors()) {
		p.log.Printf("This failure counts only if %v has nothing to apply.", upstreams)
		return nil
	}
	return ErrFailed
}

// recordIfOwed keeps the reason that a plan which route asked for was refused. A job that nobody routed leaves the
// last result alone.
func (p *planning) recordIfOwed(ctx context.Context, refusals gate.Refusals) error {
	if owed, err := p.owesPlan(ctx, p.workspace.Name); !owed {
		return err
	}
	p.result.Failure = refusals.Error()
	return p.saveUnlessOvertaken(ctx)
}
