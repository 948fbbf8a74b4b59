package drift

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/rpp-project/rpp/internal/change"
	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/git"
	"github.com/rpp-project/rpp/internal/pipeline/job"
	"github.com/rpp-project/rpp/internal/plaintext"
	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/render"
	"github.com/rpp-project/rpp/internal/run"
	"github.com/rpp-project/rpp/internal/tfcode"
)

// Plan plans the default branch's tip, for those workspaces that this run's route job chose.
func (f Flow) Plan(ctx context.Context, names job.Names) error {
	j, err := f.Env.EnterToRunCode(ctx, registry.Plan)
	if err != nil {
		return err
	}
	d, selection, err := join(ctx, j)
	if selection == nil {
		return err
	}
	return d.planSelected(ctx, selection, names)
}

func (d *driftRun) planSelected(ctx context.Context, selection *records.DriftSelection, names job.Names) error {
	j := d.job
	tip, err := j.Tip(ctx, d.settings.DefaultBranch)
	if err != nil {
		return err
	}
	return j.Each(ctx, names, func(workspace *registry.Workspace) error {
		nonce, chosen := selection.Plans[workspace.Name]
		if !chosen {
			return fmt.Errorf("the run's route job did not choose %s", workspace.Name)
		}
		plan := &planning{driftRun: d, workspace: workspace, access: j.Access(workspace, ""), result: &records.DriftResult{Workspace: workspace.Name, Commit: gate.Commit(tip), Run: j.Run}}
		if err := plan.findOutcome(ctx, tip, nonce); err != nil {
			return err
		}
		return plan.record(ctx, job.SummaryShare(len(names)))
	})
}

// planning is one workspace's drift check in the making.
type planning struct {
	*driftRun
	workspace *registry.Workspace
	access    *job.Access
	result    *records.DriftResult
	// text is the plan as people read it.
	text string
}

// findOutcome fills in the result. An apply since route leaves a state that the tip may not describe, whatever the plan says.
func (p *planning) findOutcome(ctx context.Context, tip git.Hash, nonce string) error {
	failure := p.plan(ctx, tip)
	if ctx.Err() != nil {
		return job.ErrCancelled
	}
	lock, err := p.job.Records.Lock(ctx, p.workspace.Name)
	if err != nil {
		return err
	}
	result := p.result
	switch {
	case lock.Nonce != nonce:
		*result = records.DriftResult{Workspace: result.Workspace, Commit: result.Commit, Run: result.Run, Outcome: records.DriftSkipped}
	case failure != nil || len(result.Findings) > 0:
		result.Outcome = records.DriftFailed
		if failure != nil && !p.settings.Public {
			result.Failure = p.job.FailureText(failure)
		}
	case result.Summary.Empty():
		result.Outcome = records.NoDrift
	default:
		result.Outcome = records.Drifted
		result.Excerpt, result.Cut = plaintext.Head(p.text, render.CommentLimit)
		result.Text = change.Hash([]byte(p.text))
	}
	return nil
}

// plan runs as a pull request's does, without the checks that judge a change.
func (p *planning) plan(ctx context.Context, tip git.Hash) error {
	request, err := p.job.Request(ctx, p.workspace, tip)
	if err != nil {
		return err
	}
	if tfcode.LacksCode(request.Source.Files, p.workspace) {
		return p.expectNoState(ctx)
	}
	request.ProtectOnly = true
	inspected, found := run.Inspect(ctx, request)
	if p.keepErrors(found); inspected == nil {
		return nil
	}
	defer inspected.Close()
	planned, err := inspected.Plan(ctx, p.access)
	if p.keepErrors(planned.Findings); planned.Plan != nil {
		p.text, p.result.Summary = planned.Plan.Text, planned.Plan.Summary
	}
	return err
}

// keepErrors drops the warnings, which were for the pull request that brought the code.
func (p *planning) keepErrors(found diag.List) {
	p.result.Findings = slices.DeleteFunc(found, func(d diag.Diagnostic) bool { return d.Severity != diag.Error })
}

// expectNoState checks a workspace with no code, as one is before its first merge and after its last.
func (p *planning) expectNoState(ctx context.Context) error {
	state, err := p.access.State(ctx)
	if err != nil {
		return err
	}
	left, err := state.Resources(ctx)
	if len(left) > 0 {
		p.keepErrors(diag.List{diag.Errorf(diag.Place{File: p.workspace.Dir}, "the default branch has no code here, and the state holds %s", plaintext.Count(len(left), "resource")).
			WithFix("Restore the code, or correct `dir` in the registry.")})
	}
	return err
}

// record stores the result, and shows it in the job's log and summary. A public repository's are public too.
func (p *planning) record(ctx context.Context, summaryRoom int) error {
	result := p.result
	p.job.Log.Printf("Drift check of %s at %s: %s.", result.Workspace, result.Commit.Short(), result.Outcome)
	event := p.auditEvent(result.Workspace, result.Outcome, result.Summary)
	event.Commit = result.Commit
	if p.access.Assumed != "" {
		event.Roles = append(event.Roles, p.access.Assumed)
	}
	err := p.job.Records.SaveEvent(ctx, p.job.Phase, event)
	if needsIssue(result) {
		if !p.settings.Public {
			for _, finding := range result.Findings {
				p.job.Log.Annotate(finding)
			}
			p.job.Log.Printf("%s", p.text)
		}
		err = errors.Join(err, p.job.Runner.AddSummary(p.shown(result).Summary(p.text, summaryRoom)))
	}
	if err == nil {
		err = p.job.Records.SaveDriftResult(ctx, *result)
	}
	if err == nil && result.Outcome == records.DriftFailed {
		return job.ErrFailed
	}
	return err
}

func needsIssue(result *records.DriftResult) bool {
	return result.Outcome == records.Drifted || result.Outcome == records.DriftFailed
}

func (d *driftRun) shown(result *records.DriftResult) render.Drift {
	return render.Drift{Workspace: d.job.Registry().Workspace(result.Workspace), Result: result, Public: d.settings.Public, Links: d.job.Links}
}
