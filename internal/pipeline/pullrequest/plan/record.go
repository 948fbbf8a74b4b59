package plan

import (
	"context"
	"errors"

	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/pipeline/job"
	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/render"
)

// record stores the result, and shows it in the job's log and summary.
func (p *planning) record(ctx context.Context, summaryRoom int) error {
	result := p.result
	for _, finding := range result.Findings {
		p.job.Log.Annotate(finding)
	}
	p.job.Log.Printf("%s", p.text)
	event := p.job.AuditEvent(records.PlanEvent, result.Workspace, p.person, result.Summary)
	event.Outcome, event.Commit, event.Plan = string(result.Outcome), result.Head, result.ID
	event.NoteRequest(result.Request)
	if p.access.Assumed != "" {
		event.Roles = append(event.Roles, p.access.Assumed)
	}
	// The result comes last: a plan that is not in the audit trail or the summary is never shown.
	err := errors.Join(p.job.Records.SaveEvent(ctx, p.job.Phase, event), p.job.Runner.AddSummary(render.PlanSummary(result, p.text, summaryRoom, p.job.RunLink())))
	if err == nil {
		err = p.saveUnlessOvertaken(ctx)
	}
	if err != nil || result.Outcome != records.PlanFailed {
		return err
	}
	// What an upstream has yet to make is a common reason to fail, and no fault. Report sets the status either way.
	if status, err := p.pr.Status(ctx, p.workspace); err == nil && len(status.WaitsFor) > 0 && (result.HasPlan() || !result.Findings.HasErrors()) {
		p.job.Log.Printf("This failure counts only if %v has nothing to apply.", status.WaitsFor)
		return nil
	}
	return job.ErrFailed
}

// recordIfOwed keeps the reason that a plan which route asked for was refused. A job that nobody routed leaves the
// last result alone.
func (p *planning) recordIfOwed(ctx context.Context, refusals gate.Refusals) error {
	if owed, err := p.pr.OwesPlan(ctx, p.workspace.Name); !owed {
		return err
	}
	p.result.Failure = refusals.Error()
	return p.saveUnlessOvertaken(ctx)
}

// saveUnlessOvertaken drops the result if a newer run has planned the workspace since this job began.
func (p *planning) saveUnlessOvertaken(ctx context.Context) error {
	name := p.workspace.Name
	now, err := p.job.Records.Ledger(ctx, p.pr.Number, p.pr.Head)
	if err != nil {
		return err
	}
	latest, err := now.Latest(ctx, name)
	if err != nil {
		return err
	}
	if latest != nil && latest.Run.ID > p.job.Run.ID {
		// An old run that is started again does replace the results that it found.
		if known, err := p.pr.Ledger.Result(ctx, name, latest.ID); err != nil || known == nil {
			p.job.Log.Printf("A newer run has planned %s, so this result is not kept.", name)
			return err
		}
	}
	return p.job.Records.SaveResult(ctx, *p.result)
}
