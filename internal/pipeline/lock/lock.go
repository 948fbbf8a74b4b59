// Package lock holds a workspace while it is applied: rpp's own lock, Terraform's, and a state that was rescued.
// Only the apply job may import it.
package lock

import (
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/pipeline/facts"
	"github.com/rpp-project/rpp/internal/pipeline/job"
	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/registry"
)

// Held is a workspace's lock in this job's hands.
type Held struct {
	// Displaced is another pull request that applied the workspace last, and is not known to be merged.
	Displaced int

	records      *records.Repo
	name         registry.WorkspaceName
	before, held records.LockVersion
}

// Take takes a workspace's lock, unless the gate keeps this pull request out.
func Take(ctx context.Context, j *job.Job, pr *facts.PullRequest, workspace *registry.Workspace) (*Held, error) {
	found, lock, err := pr.Lock(ctx, workspace)
	if err != nil {
		return nil, err
	}
	if refusals := gate.Excludes(lock, pr.Number); refusals != nil {
		return nil, refusals
	}
	host, err := os.Hostname()
	if err != nil {
		return nil, err
	}
	own := found.LockVersion
	if found.Name != workspace.Name {
		if own, err = j.Records.Lock(ctx, workspace.Name); err != nil {
			return nil, err
		} else if own.Busy {
			return nil, gate.Excludes(&gate.Lock{PullRequest: own.PullRequest, Running: true}, pr.Number)
		}
	}
	taken := found.Lock
	taken.Runners = append(slices.Clip(taken.Runners), records.Runner{Host: host, At: time.Now().UTC()})
	held, err := seize(ctx, j, pr.Number, workspace.Name, own, taken)
	if err == nil && (lock == nil || !lock.Merged) && found.LastApplier() != pr.Number {
		held.Displaced = found.LastApplier()
	}
	return held, err
}

// TakeToUnlock holds the lock that the gate has let a command free, so that no apply starts meanwhile.
func TakeToUnlock(ctx context.Context, j *job.Job, pr *facts.PullRequest, admitted facts.StoredLock) (*Held, error) {
	return seize(ctx, j, pr.Number, admitted.Name, admitted.LockVersion, admitted.Lock)
}

// seize replaces the version of the lock that the gate has seen, and no other.
func seize(ctx context.Context, j *job.Job, pullRequest int, name registry.WorkspaceName, before records.LockVersion, carried records.Lock) (*Held, error) {
	held, err := j.Records.SwapLock(ctx, name, before, records.Lock{PullRequest: pullRequest, Run: j.Run, Busy: true, Runners: carried.Runners, Rescued: carried.Rescued})
	if errors.Is(err, records.ErrOvertaken) {
		if winner, unread := j.Records.Lock(ctx, name); unread == nil && winner.PullRequest != 0 {
			return nil, gate.Excludes(&gate.Lock{PullRequest: winner.PullRequest, Running: true}, pullRequest)
		}
	}
	if err != nil {
		return nil, err
	}
	return &Held{records: j.Records, name: name, before: before, held: held}, nil
}

func (l *Held) leave(ctx context.Context, as records.Lock) error {
	_, err := l.records.SwapLock(context.WithoutCancel(ctx), l.name, l.held, as)
	return err
}

// RememberRunner has GiveBack keep this job among the runners: Terraform may have taken its lock and lost the answer.
func (l *Held) RememberRunner() { l.before.Runners = l.held.Runners }

// GiveBack puts the lock back as it was found.
func (l *Held) GiveBack(ctx context.Context) error { return l.leave(ctx, l.before.Lock) }

// Free leaves the lock to whoever comes next.
func (l *Held) Free(ctx context.Context) error {
	return l.leave(ctx, records.Lock{FreedFrom: l.before.LastApplier(), Run: l.before.Run, Rescued: l.before.Rescued})
}

// Keep leaves the lock with the pull request, and says that its job is over. After a good apply, Terraform has taken
// and released its own lock, so no earlier job's can be left.
func (l *Held) Keep(ctx context.Context, applied bool) error {
	kept := l.held.Lock
	kept.Busy = false
	if applied {
		kept.Runners = nil
	}
	return l.leave(ctx, kept)
}
