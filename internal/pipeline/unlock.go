package pipeline

import (
	"context"
	"fmt"

	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/registry"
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
	if lock == nil {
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
	a.attempt.Outcome = records.Unlocked
	a.attempt.Note = fmt.Sprintf("Pull request #%d no longer holds it. What that applied stays live until another apply undoes it.", stored.PullRequest)
	return nil
}
