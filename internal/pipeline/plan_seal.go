package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/rpp-project/rpp/internal/affected"
	"github.com/rpp-project/rpp/internal/change"
	"github.com/rpp-project/rpp/internal/check"
	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/engine"
	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/render"
)

// seal derives what reviewers will see from the saved plan, and stores the plan with the hashes that bind it to that.
func (p *planning) seal(ctx context.Context, work *workdir) error {
	// rpp's own checks take place while the engine loads the providers' schemas.
	var view planView
	showCtx, stopShow := context.WithCancel(ctx)
	defer stopShow()
	var showing errgroup.Group
	showing.Go(func() (err error) {
		view, err = p.view(showCtx, work)
		return err
	})
	files, err := p.planFiles(ctx, work)
	if err != nil {
		stopShow()
	}
	if err := cmp.Or(err, showing.Wait()); err != nil {
		return err
	}
	result := p.result
	p.text, result.Summary = p.secrets.Redact(view.text), view.Summary
	result.Excerpt, result.Cut = render.Head(p.text, render.CommentLimit)
	result.Seal = records.Seal{
		Digest: change.Parts{Inputs: files.inputs.Hash, Files: files.made.Hash, Changes: view.Changes}.Digest(),
		File:   gate.Hash(files.saved), Text: gate.Hash([]byte(view.text)), TextUnmasked: true,
		WholeTree: files.inputs.WholeTree, EngineVersion: work.binary.Version,
		Terms: gate.TermsOf(p.workspace).WithInputs(gate.Inputs(files.inputs.Hash)),
	}
	warnings, err := check.EngineWarnings(work.Session, p.secrets.Redact)
	if err != nil {
		return err
	}
	result.Findings = slices.Concat(result.Findings, files.stateNotes, warnings)
	// A plan that a check blocks is shown with the findings, and never stored.
	if !p.judge(ctx, work, view) {
		return ctx.Err()
	}
	result.Outcome = records.Planned
	if result.Summary.Empty() {
		return nil
	}
	return p.records.SavePlan(ctx, result, records.PlanFiles{Plan: files.saved, Made: files.made.Archive, Text: []byte(p.text)})
}

// planFiles are the files that a plan read and wrote.
type planFiles struct {
	inputs affected.Inputs
	made   engine.Files
	saved  []byte
	// stateNotes are what a reviewer should know of the states in the saved plan.
	stateNotes diag.List
}

func (p *planning) planFiles(ctx context.Context, work *workdir) (files planFiles, err error) {
	if files.made, err = work.Made(); err != nil {
		return files, err
	}
	if err := work.CheckEmbedded(); err != nil {
		return files, fmt.Errorf("the saved plan could never be applied: %w", err)
	}
	if files.saved, err = work.SavedPlan(); err != nil {
		return files, err
	}
	if files.stateNotes, err = work.finder.InNewPlan(ctx, files.saved); err != nil {
		return files, err
	}
	files.inputs, err = p.inputs(ctx, p.workspace, p.head, p.runsPrograms)
	return files, err
}
