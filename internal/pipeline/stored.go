package pipeline

import (
	"context"
	"errors"
	"runtime/debug"

	"github.com/rpp-project/rpp/internal/change"
	"github.com/rpp-project/rpp/internal/check/guard"
	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/engine"
	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/sensitive"
)

// planView is a saved plan as rpp and people read it.
type planView struct {
	change.Reading
	// text is the engine's own, with nothing masked.
	text string
	json []byte
}

// largePlan is the size of JSON from which memory matters more than time.
const largePlan = 16 << 20

// view reads the saved plan. From here on, the job prints none of the values that the plan marks sensitive.
func (j *Job) view(ctx context.Context, work *workdir) (planView, error) {
	shown, err := work.Show(ctx)
	if err != nil {
		return planView{}, err
	}
	// Go lets the heap double between collections. A large plan is a few flat blocks, so collecting often costs little.
	if len(shown.JSON) > largePlan {
		debug.SetGCPercent(25)
	}
	reading, err := change.Read(shown.JSON)
	if err != nil {
		return planView{}, err
	}
	j.secrets.Add(reading.Secrets...)
	return planView{Reading: reading, text: shown.Text, json: shown.JSON}, nil
}

// findInStates adds the secrets of the states that a new plan holds, and gives what a reviewer should know of them.
func (w *workdir) findInStates(ctx context.Context) (diag.List, error) {
	saved, err := w.SavedPlan()
	if err != nil {
		return nil, err
	}
	return w.finder.InNewPlan(ctx, saved)
}

// showsPlan reports whether the stored text is that of the saved plan.
func showsPlan(seal records.Seal, stored []byte, text string) bool {
	if seal.TextUnmasked {
		return gate.Hash([]byte(text)) == seal.Text
	}
	// The hash is of what another release's rules masked.
	return change.IsRedactionOf(string(stored), text)
}

func altered(what string) gate.Refusals {
	return gate.Refuse(gate.PlanAltered, "The stored plan is not the one that was shown: "+what+".",
		"Tell the platform team, since only rpp should write there. Then comment `rpp plan`.")
}

// restore puts a stored plan into a fresh export, and proves from the plan file itself that it is what was shown.
func (p *pull) restore(ctx context.Context, workspace *registry.Workspace, work *workdir, plan *records.Result) error {
	p.secrets.Add(sensitive.InVariables(work.Code(), workspace)...)
	stored, err := p.records.LoadPlan(ctx, plan)
	if errors.Is(err, records.ErrMissing) {
		return gate.Refuse(gate.NoPlan, "The stored plan has expired.", "Comment `rpp plan`. If the changes are the same, the approvals still count.")
	} else if err != nil {
		return err
	}
	if gate.Hash(stored.Plan) != plan.Seal.File {
		return altered("its file has changed")
	}
	made, err := engine.ReadFiles(stored.Made)
	if err != nil {
		return altered("its modules and files cannot be read")
	}
	if err := work.Restore(ctx, stored.Plan, made); err != nil {
		return err
	}
	if err := work.CheckEmbedded(); errors.As(err, new(engine.Mismatch)) {
		return altered(err.Error())
	} else if err != nil {
		return err
	}
	// Reading the plan starts its providers, so the guard comes first.
	downloaded, _ := guard.Downloaded(work.Code(), p.registry(), workspace)
	if err := checksPass(downloaded); err != nil {
		return err
	}
	view, err := p.view(ctx, work)
	if err != nil {
		return err
	}
	inputs, err := p.inputs(ctx, workspace, p.head, plan.Seal.WholeTree)
	differs := change.Parts{Inputs: inputs.Hash, Files: made.Hash, Changes: view.Changes}.Digest() != plan.Seal.Digest
	switch {
	case err != nil:
		return err
	case plan.Seal.Terms.MayHideInputs() && differs:
		return gate.Refuse(gate.RegistryChanged, "An earlier release of rpp made this plan, and the workspace's inputs are no longer those that it found.", "Comment `rpp plan`.")
	case differs:
		return altered("its inputs, files or changes differ")
	case !showsPlan(plan.Seal, stored.Text, view.text):
		return altered("its text differs")
	}
	return nil
}
