package job

import (
	"context"
	"time"

	"github.com/rpp-project/rpp/internal/registry"
)

const (
	// longestTurn is how long a merge waits for an earlier apply. It also ends the wait of two runs for each other.
	longestTurn = 30 * time.Minute
	// longestLook keeps a long wait within GitHub's rate limit, at one call a look.
	longestLook = 20 * time.Second
)

// AwaitTurn waits while another run's job holds a workspace. A merge cannot be written again as a comment can, and the
// runs of two merges may overlap. It decides nothing: the gate reads the lock again.
func (j *Job) AwaitTurn(ctx context.Context, name registry.WorkspaceName) error {
	until := time.Now().Add(longestTurn)
	for pause := time.Duration(0); time.Now().Before(until); {
		lock, err := j.Records.Lock(ctx, name)
		if err != nil || !lock.Busy || lock.Run.ID == j.Run.ID {
			return err
		}
		if ended, err := j.GitHub.RunEnded(ctx, lock.Run.ID, lock.Run.Attempt, j.Run.ID); err != nil || ended {
			return err
		}
		if pause == 0 {
			j.Log.Printf("Waiting for the apply of #%d in %s to end, for up to %s.", lock.PullRequest, name, longestTurn)
		}
		pause = min(2*pause+time.Second/2, longestLook)
		select {
		case <-ctx.Done():
			return ErrCancelled
		case <-time.After(pause):
		}
	}
	return nil
}
