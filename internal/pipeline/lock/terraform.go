package lock

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/pipeline/job"
	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/tfstate"
)

// ClearTerraformLock removes Terraform's own lock if one of rpp's jobs took it, and says what it did. Those jobs have
// all ended, or this one could not hold the workspace.
func (l *Held) ClearTerraformLock(ctx context.Context, access *job.Access) (note string, stays bool, err error) {
	runners := l.held.Runners
	if len(runners) == 0 {
		return "", false, nil
	}
	state, err := access.State(ctx)
	if err != nil {
		return "", false, err
	}
	locks, err := state.Locks(ctx)
	if err != nil || len(locks) == 0 {
		return "", false, err
	}
	for _, lock := range locks {
		if !slices.ContainsFunc(runners, func(runner records.Runner) bool { return took(runner, lock) }) {
			return fmt.Sprintf("Terraform's own lock stays: `%s` took it at %s, and that was no job of rpp's. When their run has ended, use `terraform force-unlock %s`.",
				lock.Who, lock.Created.UTC().Format(time.DateTime+" UTC"), lock.ID), true, nil
		}
	}
	for _, lock := range locks {
		if err := lock.Remove(ctx); err != nil {
			return "", false, err
		}
	}
	return "Terraform's own lock, which an ended job had left, is cleared too.", false, nil
}

// engineStartsWithin bounds the time from a job's taking of the workspace to Terraform's taking of the state.
const engineStartsWithin = 10 * time.Minute

// took needs the time as well as the host, since hosted runners share names and people share self-hosted ones.
func took(runner records.Runner, lock tfstate.Lock) bool {
	delay := lock.Created.Sub(runner.At)
	return lock.Operation == "OperationTypeApply" && lock.Host() == runner.Host && delay >= 0 && delay < engineStartsWithin
}

// StateLocked refuses an apply whose engine could not take its own lock.
func StateLocked(name registry.WorkspaceName) gate.Refusals {
	return gate.Refuse(gate.Locked, "Terraform could not take its own lock on the state. The run's log says who holds it, or what failed.",
		fmt.Sprintf("If a killed job left it, an owner can comment `rpp unlock %s`. Then comment `rpp apply` again.", name)).
		WithTurn("an owner must see in the run's log why the state cannot be locked")
}
