package apply

import (
	"context"
	"fmt"
	"strings"

	"github.com/rpp-project/rpp/internal/pipeline/facts"
	"github.com/rpp-project/rpp/internal/pipeline/lock"
	"github.com/rpp-project/rpp/internal/records"
)

// unlock frees a workspace for other pull requests.
func (a *applying) unlock(ctx context.Context, pr *facts.PullRequest) error {
	stored, note, err := pr.AdmitUnlock(ctx, a.workspace, a.command)
	if err != nil || note != "" {
		a.attempt.Outcome, a.attempt.Note = records.Skipped, note
		return err
	}
	if a.lock, err = lock.TakeToUnlock(ctx, a.job, pr, stored); err != nil {
		return err
	}
	note = "No pull request held it."
	if stored.PullRequest != 0 {
		note = fmt.Sprintf("Pull request #%d no longer holds it. What that applied stays live until another apply undoes it.", stored.PullRequest)
	}
	access := a.job.Access(a.workspace, a.command.By)
	cleared, stays, err := a.lock.ClearTerraformLock(ctx, access)
	a.attempt.Role, a.attempt.LockStays = access.Assumed, stays
	a.attempt.Outcome, a.attempt.Note = records.Unlocked, strings.TrimSpace(note+" "+cleared)
	return err
}
