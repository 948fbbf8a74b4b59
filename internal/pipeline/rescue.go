package pipeline

import (
	"context"
	"fmt"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/tfstate"
)

// rescueState keeps the state that Terraform could not upload. The runner is about to take the only copy with it.
func (a *applying) rescueState(ctx context.Context, work *workdir) {
	state, err := work.ErroredState()
	if err == nil && state == nil {
		return
	}
	a.attempt.StateLost = true
	if err == nil {
		a.attempt.RescuedState, err = a.records.RescueState(a.patiently(ctx, statePatience), a.attempt, state)
	}
	if err != nil {
		a.log.Annotate(diag.Errorf(diag.Place{}, "the state that Terraform could not upload is lost: %v", err))
		return
	}
	a.lock.held.Rescued = records.Rescue{Address: a.attempt.RescuedState, Serial: tfstate.SerialOf(state)}
	a.log.Printf("The state that Terraform could not upload is saved at %s.", a.attempt.RescuedState)
}

// checkRestored refuses to build on a state that is older than a rescued one: the apply would make its resources again.
func (a *applying) checkRestored(ctx context.Context, state *tfstate.State) error {
	rescue := a.lock.held.Rescued
	if rescue.Address == "" {
		return nil
	}
	serial, err := state.Serial(ctx)
	kept := false
	if err == nil && serial < rescue.Serial {
		kept, err = a.records.KeepsRescue(ctx, rescue)
	}
	if kept {
		return gate.Refuse(gate.PlanStale, fmt.Sprintf("An earlier apply could not upload its state, and the copy at `%s` has not been restored.", rescue.Address),
			"Restore it as that apply's reply says, or have an administrator delete the copy to give it up. Then comment `rpp plan`.")
	}
	if err == nil {
		a.lock.held.Rescued = records.Rescue{}
	}
	return err
}
