package pipeline

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/rpp-project/rpp/internal/check"
	"github.com/rpp-project/rpp/internal/check/guard"
	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/engine"
	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/git"
	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/render"
	"github.com/rpp-project/rpp/internal/role"
	"github.com/rpp-project/rpp/internal/tfcode"
	"github.com/rpp-project/rpp/internal/tfstate"
)

// planDrift plans the default branch's tip, for those workspaces that this run's route job chose.
func (j *Job) planDrift(ctx context.Context, names []string) error {
	d, survey, err := j.joinDrift(ctx)
	if survey == nil {
		return err
	}
	tip, err := d.tip(ctx)
	if err != nil {
		return err
	}
	return j.each(ctx, names, func(workspace *registry.Workspace) error {
		nonce, chosen := survey.Plans[workspace.Name]
		if !chosen {
			return fmt.Errorf("the run's route job did not choose %s", workspace.Name)
		}
		plan := &driftPlan{driftRun: d, workspace: workspace, result: &records.DriftResult{Workspace: workspace.Name, Commit: gate.Commit(tip), Run: j.run}}
		if err := plan.judge(ctx, tip, nonce); err != nil {
			return err
		}
		return plan.record(ctx, summaryShare(len(names)))
	})
}

// driftPlan is one workspace's drift check in the making.
type driftPlan struct {
	*driftRun
	workspace *registry.Workspace
	result    *records.DriftResult
	// text is the plan as people read it, and role is set once it is assumed.
	text string
	role registry.RoleARN
}

// judge fills in the result. An apply since route leaves a state that the tip may not describe, whatever the plan says.
func (p *driftPlan) judge(ctx context.Context, tip git.Hash, nonce string) error {
	failure := p.make(ctx, tip)
	if ctx.Err() != nil {
		return errCancelled
	}
	lock, err := p.records.Lock(ctx, p.workspace.Name)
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
			result.Failure = p.failureText(failure)
		}
	case result.Summary.Empty():
		result.Outcome = records.NoDrift
	default:
		result.Outcome = records.Drifted
		result.Excerpt, result.Cut = render.Head(p.text, render.CommentLimit)
		result.Text = gate.Hash([]byte(p.text))
	}
	return nil
}

// make plans as a pull request's job does, without the checks that judge a change.
func (p *driftPlan) make(ctx context.Context, tip git.Hash) error {
	tree, err := p.git.Tree(ctx, tip)
	if err != nil {
		return err
	}
	if lacksCode(tree, p.workspace) {
		return p.expectNoState(ctx)
	}
	if !p.passes(check.Code(tree, p.registry(), p.workspace)) {
		return nil
	}
	version, err := engine.WantedVersion(tree, p.workspace)
	if err != nil {
		return err
	}
	work, err := p.openWorkdir(ctx, p.workspace, tip, version)
	if err != nil {
		return err
	}
	defer work.close()
	session, err := p.assumePlanRole(ctx)
	if err != nil {
		return err
	}
	if err := p.initialise(ctx, work, session); err != nil {
		return err
	}
	if downloaded, _ := guard.Downloaded(work.Code(), p.registry(), p.workspace); !p.passes(downloaded) {
		return nil
	}
	if err := work.Plan(ctx); err != nil {
		return err
	}
	if _, err := work.findInStates(ctx); err != nil {
		return err
	}
	view, err := p.view(ctx, work)
	if err != nil {
		return err
	}
	p.text, p.result.Summary = p.secrets.Redact(view.text), view.Summary
	return nil
}

func (p *driftPlan) assumePlanRole(ctx context.Context) (*role.Session, error) {
	session, err := p.assume(ctx, p.workspace, "")
	if err == nil {
		p.role = p.workspace.Roles.Plan
	}
	return session, err
}

// passes keeps a check's errors. Its warnings were for the pull request that brought the code.
func (p *driftPlan) passes(found diag.List) bool {
	p.result.Findings = slices.DeleteFunc(found.Redacted(p.secrets.Redact), func(d diag.Diagnostic) bool { return d.Severity != diag.Error })
	return len(p.result.Findings) == 0
}

// lacksCode reports whether a workspace's folder is gone, or has only such files as a README left in it.
func lacksCode(tree fs.FS, workspace *registry.Workspace) bool {
	entries, err := fs.ReadDir(tree, workspace.Dir)
	if err != nil {
		return errors.Is(err, fs.ErrNotExist)
	}
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return len(tfcode.ConfigFiles(names, workspace.Engine)) == 0
}

// expectNoState judges a workspace with no code, as one is before its first merge and after its last.
func (p *driftPlan) expectNoState(ctx context.Context) error {
	session, err := p.assumePlanRole(ctx)
	if err != nil {
		return err
	}
	left, err := tfstate.Open(session.Config(), p.workspace.State).Resources(ctx)
	if len(left) > 0 {
		p.passes(diag.List{diag.Errorf(diag.Place{File: p.workspace.Dir}, "the default branch has no code here, and the state holds %s", render.Count(len(left), "resource")).
			WithFix("Restore the code, or correct `dir` in the registry.")})
	}
	return err
}

// record stores the result, and shows it in the job's log and summary. A public repository's are public too.
func (p *driftPlan) record(ctx context.Context, summaryRoom int) error {
	result := p.result
	p.log.Printf("Drift check of %s at %s: %s.", result.Workspace, result.Commit.Short(), result.Outcome)
	event := p.driftEvent(result.Workspace, result.Outcome, result.Summary)
	event.Commit = result.Commit
	if p.role != "" {
		event.Roles = append(event.Roles, p.role)
	}
	err := p.records.SaveEvent(ctx, p.phase, event)
	if needsIssue(result) {
		if !p.settings.Public {
			for _, finding := range result.Findings {
				p.log.Annotate(finding)
			}
			p.log.Printf("%s", p.text)
		}
		err = errors.Join(err, p.runner.AddSummary(p.shown(result).Summary(p.text, summaryRoom)))
	}
	if err == nil {
		err = p.records.SaveDriftResult(ctx, *result)
	}
	if err == nil && result.Outcome == records.DriftFailed {
		return ErrFailed
	}
	return err
}

func needsIssue(result *records.DriftResult) bool {
	return result.Outcome == records.Drifted || result.Outcome == records.DriftFailed
}

func (d *driftRun) shown(result *records.DriftResult) render.Drift {
	return render.Drift{Workspace: d.registry().Workspaces[result.Workspace], Result: result, Public: d.settings.Public, Links: d.links}
}
