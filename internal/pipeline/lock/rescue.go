package lock

import (
	"context"
	"fmt"

	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/tfstate"
)

// Rescue keeps the state that Terraform could not upload, and gives its address. The lock remembers it.
func (l *Held) Rescue(ctx context.Context, of records.Attempt, state []byte) (string, error) {
	address, err := l.records.RescueState(ctx, of, state)
	if err == nil {
		l.held.Rescued = records.Rescue{Address: address, Serial: tfstate.SerialOf(state)}
	}
	return address, err
}

// CheckRescuedState refuses to build on a state that is older than a rescued one: the apply would make its resources again.
func (l *Held) CheckRescuedState(ctx context.Context, state *tfstate.State) error {
	rescue := l.held.Rescued
	if rescue.Address == "" {
		return nil
	}
	serial, err := state.Serial(ctx)
	kept := false
	if err == nil && serial < rescue.Serial {
		kept, err = l.records.KeepsRescue(ctx, rescue)
	}
	if kept {
		return gate.Refuse(gate.PlanStale, fmt.Sprintf("An earlier apply could not upload its state, and the copy at `%s` has not been restored.", rescue.Address),
			"Restore it as that apply's reply says, or have an administrator delete the copy to give it up. Then comment `rpp plan`.").
			WithTurn("an administrator must restore the state")
	}
	if err == nil {
		l.held.Rescued = records.Rescue{}
	}
	return err
}
