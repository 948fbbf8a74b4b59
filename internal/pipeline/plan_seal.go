package pipeline

import (
	"context"
	"fmt"

	"github.com/rpp-project/rpp/internal/change"
	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/render"
)

// seal derives what reviewers will see from the saved plan, and stores the plan with the hashes that bind it to that.
func (p *planning) seal(ctx context.Context, work *workdir) error {
	made, err := work.Made()
	if err != nil {
		return err
	}
	if err := work.CheckEmbedded(); err != nil {
		return fmt.Errorf("the saved plan could never be applied: %w", err)
	}
	saved, err := work.SavedPlan()
	if err != nil {
		return err
	}
	view, err := p.view(ctx, work)
	if err != nil {
		return err
	}
	inputs, err := p.inputs(ctx, p.workspace, p.head, p.runsPrograms)
	if err != nil {
		return err
	}
	result := p.result
	p.text, result.Summary = p.secrets.Redact(view.text), view.Summary
	result.Excerpt, result.Cut = render.Head(p.text, render.CommentLimit)
	result.Seal = records.Seal{
		Digest: change.Parts{Inputs: inputs.Hash, Files: made.Hash, Changes: view.Changes}.Digest(),
		File:   gate.Hash(saved), Text: gate.Hash([]byte(view.text)),
		WholeTree: inputs.WholeTree, EngineVersion: work.binary.Version, Terms: gate.TermsOf(p.workspace),
	}
	// A plan that a check blocks is shown with the findings, and never stored.
	if !p.judge(ctx, work, view) {
		return ctx.Err()
	}
	result.Outcome = records.Planned
	if result.Summary.Empty() {
		return nil
	}
	return p.records.SavePlan(ctx, result, records.PlanFiles{Plan: saved, Made: made.Archive, Text: []byte(p.text)})
}
