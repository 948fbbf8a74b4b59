package pipeline

import (
	"context"
	"io/fs"

	"github.com/rpp-project/rpp/internal/check"
	"github.com/rpp-project/rpp/internal/check/ai"
	"github.com/rpp-project/rpp/internal/check/identity"
	"github.com/rpp-project/rpp/internal/check/policy"
	"github.com/rpp-project/rpp/internal/check/semgrep"
	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/records"
)

// central runs one of the central checks, and reports whether the plan may go on.
func (p *planning) central(name check.Name, run func() (diag.List, error)) bool {
	// A rule, a model or an emulator may repeat a value of the plan.
	return p.passes(check.Central{Terms: p.workspace.Checks, Now: p.pr.ReadAt}.Run(name, run).Redacted(p.secrets.Redact))
}

// scan runs the central checks that need only the code.
func (p *planning) scan(ctx context.Context, code fs.FS) bool {
	return p.central(check.Semgrep, func() (diag.List, error) { return semgrep.Scan(ctx, code, p.workspace, p.published.Rules) })
}

// judge runs the central checks of a plan, the cheapest first, until one blocks it.
func (p *planning) judge(ctx context.Context, work *workdir, view planView) bool {
	return p.central(check.PlanIdentity, func() (diag.List, error) { return identity.Check(view.json, work.Code(), p.workspace) }) &&
		p.central(check.Policy, func() (diag.List, error) {
			return policy.Test(ctx, view.json, work.Code(), p.workspace, p.published.Rules)
		}) &&
		p.central(check.AI, func() (diag.List, error) { return p.askModel(ctx) }) &&
		(view.Empty() || p.central(check.DryRun, func() (diag.List, error) { return p.dryRun(ctx, work) }))
}

func (p *planning) askModel(ctx context.Context) (diag.List, error) {
	diff, err := p.ownDiff(ctx)
	if err != nil {
		return nil, err
	}
	return ai.Review(ctx, ai.Request{
		Model: p.registry().Pipeline.Model, AWS: p.entry.Config(), Workspace: p.workspace,
		Diff: diff, Plan: p.text, Summary: p.result.Summary, Secrets: p.secrets,
	})
}

// ownDiff gives the pull request's patch of the workspace's inputs.
func (p *planning) ownDiff(ctx context.Context) (string, error) {
	// What the base is behind by is what the head has changed.
	files, err := p.analysis.Behind(ctx, p.head, p.base, p.workspace)
	// Given no file, git would show every other workspace's changes.
	if err != nil || len(files) == 0 {
		return "", err
	}
	fork, err := p.git.MergeBase(ctx, p.base, p.head)
	if err != nil {
		return "", err
	}
	return p.git.Diff(ctx, fork, p.head, files...)
}

// endedWaiver gives the last day of a waiver that let a plan through and is now over, or nothing.
func (p *pull) endedWaiver(plan *records.Result) string {
	for _, finding := range plan.Findings {
		if finding.WaivedUntil != "" && check.Ended(finding.WaivedUntil, p.pr.ReadAt) {
			return finding.WaivedUntil
		}
	}
	return ""
}
