package pipeline

import (
	"context"
	"errors"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/git"
	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/render"
)

// verdicts is what a drift run found.
type verdicts struct {
	// rows has every workspace, and results those whose plan still stands.
	rows    map[registry.WorkspaceName]*render.DriftRow
	results map[registry.WorkspaceName]*records.DriftResult
	// lost are those whose job recorded nothing, and overtaken those whose job's verdict no longer stands.
	lost, overtaken []registry.WorkspaceName
}

// reportDrift brings the issues into line with the run's plans, and sums the run up.
func (j *Job) reportDrift(ctx context.Context) error {
	if err := j.enter(ctx, registry.Plan); err != nil {
		return err
	}
	d, survey, err := j.joinDrift(ctx)
	if survey == nil {
		return err
	}
	found, err := d.gather(ctx, survey)
	if err != nil {
		return err
	}
	err = errors.Join(d.auditOutcome(ctx, records.DriftFailed, found.lost), d.auditOutcome(ctx, records.DriftSkipped, found.overtaken),
		d.updateIssues(ctx, found))
	var rows []render.DriftRow
	for _, name := range sortedNames(found.rows) {
		rows = append(rows, *found.rows[name])
	}
	j.log.Printf("Drift: %s", render.DriftTotals(rows))
	if err := errors.Join(err, j.runner.AddSummary(render.DriftReport(rows))); err != nil || len(found.lost) == 0 {
		return err
	}
	return diag.Errorf(diag.Place{}, "the run has no result for %s, so drift may have gone unseen", render.Count(len(found.lost), "workspace")).
		WithFix("The summary names them, and their plan jobs' logs say why. Run the failed jobs again.")
}

// gather reads the run's results, and sets aside each one that events have overtaken.
func (d *driftRun) gather(ctx context.Context, began *records.Survey) (verdicts, error) {
	results, err := d.records.DriftResults(ctx, began.Run)
	if err != nil {
		return verdicts{}, err
	}
	now, err := d.survey(ctx)
	if err != nil {
		return verdicts{}, err
	}
	tip, err := d.tip(ctx)
	if err != nil {
		return verdicts{}, err
	}
	found := verdicts{rows: map[registry.WorkspaceName]*render.DriftRow{}, results: map[registry.WorkspaceName]*records.DriftResult{}}
	for _, workspace := range d.registry().In(d.repo) {
		name := workspace.Name
		row, result := &render.DriftRow{Workspace: name, Outcome: records.DriftSkipped}, results[name]
		found.rows[name] = row
		switch nonce, chosen := began.Plans[name]; {
		case began.Held[name].PullRequest != 0:
			row.Note = heldBy(name, began.Held[name])
		case !chosen:
			row.Note = "It was registered during the run."
		case now.Held[name].PullRequest != 0:
			row.Note = heldBy(name, now.Held[name])
		case now.Plans[name] != nonce:
			row.Note = "A pull request took it during the run."
		case result == nil:
			row.Outcome, row.Note = records.DriftFailed, "Its job ended without a result."
			found.lost = append(found.lost, name)
		case d.codeChanged(ctx, workspace, git.Hash(result.Commit), tip):
			row.Note = "Its code changed during the run."
		default:
			row.Outcome, found.results[name] = result.Outcome, result
		}
		if result != nil && result.Outcome != row.Outcome {
			found.overtaken = append(found.overtaken, name)
		}
	}
	return found, nil
}

// codeChanged reports whether a workspace's inputs are known to differ between two commits. Where any file may be an
// input they are not compared, or a busy repository would never hear of that workspace's drift.
func (d *driftRun) codeChanged(ctx context.Context, workspace *registry.Workspace, planned, tip git.Hash) bool {
	if planned == tip {
		return false
	}
	before, errBefore := d.analysis.Inputs(ctx, planned, workspace)
	after, errAfter := d.analysis.Inputs(ctx, tip, workspace)
	if err := errors.Join(errBefore, errAfter); err != nil {
		d.log.Printf("The code of %s cannot be compared with the tip, so its plan stands: %v", workspace.Name, err)
		return false
	}
	return before != after && !before.WholeTree && !after.WholeTree
}
