package pipeline

import (
	"context"
	"errors"
	"runtime/debug"

	"github.com/rpp-project/rpp/internal/change"
	"github.com/rpp-project/rpp/internal/check/guard"
	"github.com/rpp-project/rpp/internal/engine"
	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/registry"
)

// planView is a saved plan as rpp and people read it.
type planView struct {
	change.Reading
	// text has the plan's own secrets removed, and nothing that differs from job to job.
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
	return planView{Reading: reading, text: change.NewRedactor(reading.Secrets...).Redact(shown.Text), json: shown.JSON}, nil
}

func altered(what string) gate.Refusals {
	return gate.Refuse(gate.PlanAltered, "The stored plan is not the one that was shown: "+what+".",
		"Tell the platform team, since only rpp should write there. Then comment `rpp plan`.")
}

// restore puts a stored plan into a fresh export, and proves from the plan file itself that it is what was shown.
func (p *pull) restore(ctx context.Context, workspace *registry.Workspace, work *workdir, plan *records.Result) error {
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
	switch {
	case err != nil:
		return err
	case change.Parts{Inputs: inputs.Hash, Files: made.Hash, Changes: view.Changes}.Digest() != plan.Seal.Digest:
		return altered("its inputs, files or changes differ")
	case gate.Hash([]byte(view.text)) != plan.Seal.Text:
		return altered("its text differs")
	}
	return nil
}
