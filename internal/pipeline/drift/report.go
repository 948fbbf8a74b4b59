package drift

import (
	"context"
	"errors"
	"slices"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/git"
	"github.com/rpp-project/rpp/internal/pipeline/green"
	"github.com/rpp-project/rpp/internal/plaintext"
	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/render"
)

// outcomes is what a drift run found.
type outcomes struct {
	// rows has every workspace, and results those whose plan still stands.
	rows    map[registry.WorkspaceName]*render.DriftRow
	results map[registry.WorkspaceName]*records.DriftResult
	// lost are those whose job recorded nothing, and overtaken those whose job's outcome no longer stands.
	lost, overtaken []registry.WorkspaceName
	tip             git.Hash
	// workspaces are those that the run reports on.
	workspaces []*registry.Workspace
}

// Report brings the issues into line with the run's plans, and sums the run up.
func (f Flow) Report(ctx context.Context) error {
	j, err := f.Env.Enter(ctx, registry.Plan)
	if err != nil {
		return err
	}
	d, selection, err := join(ctx, j)
	if selection == nil {
		return err
	}
	// An event may have been lost, and a change to the registry has none.
	return errors.Join(d.report(ctx, selection), green.AfterAnyChange(ctx, j))
}

func (d *driftRun) report(ctx context.Context, selection *records.DriftSelection) error {
	j := d.job
	found, err := d.gather(ctx, selection)
	if err != nil {
		return err
	}
	err = errors.Join(d.auditOutcome(ctx, records.DriftFailed, found.lost), d.auditOutcome(ctx, records.DriftSkipped, found.overtaken),
		d.recordComparisons(ctx, found), d.recordHeld(ctx, selection, found.tip), d.updateIssues(ctx, found))
	var rows []render.DriftRow
	for _, name := range sortedNames(found.rows) {
		rows = append(rows, *found.rows[name])
	}
	j.Log.Printf("Drift: %s", render.DriftTotals(rows))
	if err := errors.Join(err, j.Runner.AddSummary(render.DriftReport(rows))); err != nil || len(found.lost) == 0 {
		return err
	}
	return diag.Errorf(diag.Place{}, "the run has no result for %s, so drift may have gone unseen", plaintext.Count(len(found.lost), "workspace")).
		WithFix("The summary names them, and their plan jobs' logs say why. Run the failed jobs again.")
}

// gather reads the run's results, and sets aside each one that events have overtaken.
func (d *driftRun) gather(ctx context.Context, began *records.DriftSelection) (outcomes, error) {
	results, err := d.job.Records.DriftResults(ctx, began.Run)
	if err != nil {
		return outcomes{}, err
	}
	workspaces, now, err := d.selectAgain(ctx, began)
	if err != nil {
		return outcomes{}, err
	}
	tip, err := d.job.Tip(ctx, d.settings.DefaultBranch)
	if err != nil {
		return outcomes{}, err
	}
	found := outcomes{tip: tip, workspaces: workspaces, rows: map[registry.WorkspaceName]*render.DriftRow{}, results: map[registry.WorkspaceName]*records.DriftResult{}}
	for _, workspace := range workspaces {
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

// selectAgain gives the workspaces to report on, and what route would choose now.
func (d *driftRun) selectAgain(ctx context.Context, began *records.DriftSelection) ([]*registry.Workspace, *records.DriftSelection, error) {
	if !d.pushed {
		workspaces, err := d.job.WorkspacesOn(ctx, d.settings.DefaultBranch)
		if err != nil {
			return nil, nil, err
		}
		now, err := d.selectWorkspaces(ctx, workspaces)
		return workspaces, now, err
	}
	workspaces := slices.DeleteFunc(d.job.Registry().Named(sortedNames(began.Plans)), func(workspace *registry.Workspace) bool {
		return workspace == nil || workspace.Repo != d.job.Repo
	})
	now, err := SelectPushed(ctx, d.job, workspaces)
	return workspaces, &now, err
}

// codeChanged reports whether a workspace's inputs are known to differ between two commits. Where any file may be an
// input they are not compared, or a busy repository would never hear of that workspace's drift.
func (d *driftRun) codeChanged(ctx context.Context, workspace *registry.Workspace, planned, tip git.Hash) bool {
	if planned == tip {
		return false
	}
	before, errBefore := d.job.Analysis.Inputs(ctx, planned, workspace)
	after, errAfter := d.job.Analysis.Inputs(ctx, tip, workspace)
	if err := errors.Join(errBefore, errAfter); err != nil {
		d.job.Log.Printf("The code of %s cannot be compared with the tip, so its plan stands: %v", workspace.Name, err)
		return false
	}
	return before != after && !before.WholeTree && !after.WholeTree
}
