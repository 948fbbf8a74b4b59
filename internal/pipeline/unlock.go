package pipeline

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/tfstate"
)

// admitUnlock gives the lock to free, or a note when there is none.
func (p *pull) admitUnlock(ctx context.Context, workspace *registry.Workspace, command gate.Command) (records.LockVersion, string, error) {
	owners, err := p.team(ctx, workspace.Team)
	if err != nil {
		return records.LockVersion{}, "", err
	}
	stored, lock, err := p.readLock(ctx, workspace.Name)
	if err != nil {
		return stored, "", err
	}
	if refusals := gate.Unlock(command, owners, lock); refusals != nil {
		return stored, "", refusals
	}
	if lock == nil && len(stored.Runners) == 0 {
		return stored, "It is not locked.", nil
	}
	return stored, "", nil
}

// unlock frees a workspace for other pull requests. It holds the lock while it works, so that no apply starts.
func (a *applying) unlock(ctx context.Context, p *pull) error {
	stored, note, err := p.admitUnlock(ctx, a.workspace, a.command)
	if err != nil || note != "" {
		a.attempt.Outcome, a.attempt.Note = records.Skipped, note
		return err
	}
	if a.lock, err = p.seize(ctx, a.workspace.Name, stored, stored.Runners); err != nil {
		return err
	}
	note = "No pull request held it."
	if stored.PullRequest != 0 {
		note = fmt.Sprintf("Pull request #%d no longer holds it. What that applied stays live until another apply undoes it.", stored.PullRequest)
	}
	cleared, err := a.clearEngineLock(ctx, stored.Runners)
	a.attempt.Outcome, a.attempt.Note = records.Unlocked, strings.TrimSpace(note+" "+cleared)
	return err
}

// clearEngineLock removes Terraform's own lock if one of rpp's jobs took it, and says what it did. Those jobs have
// all ended, or this one could not hold the workspace.
func (a *applying) clearEngineLock(ctx context.Context, runners []records.Runner) (string, error) {
	if len(runners) == 0 {
		return "", nil
	}
	session, err := a.assume(ctx, a.workspace, a.command.By)
	if err != nil {
		return "", err
	}
	a.attempt.Role = a.workspace.Roles.Apply
	locks, err := tfstate.Open(session.Config(), a.workspace.State).Locks(ctx)
	if err != nil || len(locks) == 0 {
		return "", err
	}
	for _, lock := range locks {
		if !slices.ContainsFunc(runners, func(runner records.Runner) bool { return took(runner, lock) }) {
			return fmt.Sprintf("Terraform's own lock stays: `%s` took it at %s, and that was no job of rpp's. When their run has ended, use `terraform force-unlock %s`.",
				lock.Who, lock.Created.UTC().Format(time.DateTime+" UTC"), lock.ID), nil
		}
	}
	for _, lock := range locks {
		if err := lock.Remove(ctx); err != nil {
			return "", err
		}
	}
	return "Terraform's own lock, which an ended job had left, is cleared too.", nil
}

// engineStartsWithin bounds the time from a job's taking of the workspace to Terraform's taking of the state.
const engineStartsWithin = 10 * time.Minute

// took needs the time as well as the host, since hosted runners share names and people share self-hosted ones.
func took(runner records.Runner, lock tfstate.Lock) bool {
	delay := lock.Created.Sub(runner.At)
	return lock.Operation == "OperationTypeApply" && lock.Host() == runner.Host && delay >= 0 && delay < engineStartsWithin
}

func stateLocked(name registry.WorkspaceName) gate.Refusals {
	return gate.Refuse(gate.Locked, "Terraform could not take its own lock on the state. The run's log says who holds it, or what failed.",
		fmt.Sprintf("If a killed job left it, an owner can comment `rpp unlock %s`. Then comment `rpp apply` again.", name))
}
