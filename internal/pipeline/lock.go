package pipeline

import (
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/registry"
)

// readLock reads a workspace's lock and asks GitHub about its holder, so that a lost event strands nothing.
func (p *pull) readLock(ctx context.Context, name registry.WorkspaceName) (records.LockVersion, *gate.Lock, error) {
	stored, err := p.records.Lock(ctx, name)
	if err != nil || stored.PullRequest == 0 {
		return stored, nil, err
	}
	lock := &gate.Lock{PullRequest: stored.PullRequest, Open: p.pr.Open, Since: stored.Stored}
	if stored.PullRequest != p.pr.Number {
		lock.Open, err = p.open.get(stored.PullRequest, func() (bool, error) {
			holder, err := p.hub.PullRequest(ctx, stored.PullRequest)
			return holder.Open, err
		})
	}
	if err == nil && stored.Busy {
		var ended bool
		ended, err = p.runEnded(ctx, stored.Run)
		lock.Running = !ended
	}
	return stored, lock, err
}

// heldLock is a workspace's lock in this job's hands.
type heldLock struct {
	records      *records.Repo
	name         registry.WorkspaceName
	before, held records.LockVersion
}

// takeLock takes a workspace's lock, unless the gate keeps this pull request out.
func (p *pull) takeLock(ctx context.Context, name registry.WorkspaceName) (*heldLock, error) {
	before, lock, err := p.readLock(ctx, name)
	if err != nil {
		return nil, err
	}
	if refusals := gate.Excludes(lock, p.pr.Number); refusals != nil {
		return nil, refusals
	}
	host, err := os.Hostname()
	if err != nil {
		return nil, err
	}
	return p.seize(ctx, name, before, append(slices.Clip(before.Runners), records.Runner{Host: host, At: time.Now().UTC()}))
}

// seize replaces the version of the lock that the gate has judged, and no other.
func (p *pull) seize(ctx context.Context, name registry.WorkspaceName, before records.LockVersion, runners []records.Runner) (*heldLock, error) {
	held, err := p.records.SwapLock(ctx, name, before, records.Lock{PullRequest: p.pr.Number, Run: p.run, Busy: true, Runners: runners, Rescued: before.Rescued})
	if errors.Is(err, records.ErrOvertaken) {
		if winner, unread := p.records.Lock(ctx, name); unread == nil && winner.PullRequest != 0 {
			return nil, gate.Excludes(&gate.Lock{PullRequest: winner.PullRequest, Running: true}, p.pr.Number)
		}
	}
	if err != nil {
		return nil, err
	}
	return &heldLock{records: p.records, name: name, before: before, held: held}, nil
}

func (l *heldLock) leave(ctx context.Context, as records.Lock) error {
	_, err := l.records.SwapLock(context.WithoutCancel(ctx), l.name, l.held, as)
	return err
}

// rememberRunner has giveBack keep this job among the runners: Terraform may have taken its lock and lost the answer.
func (l *heldLock) rememberRunner() { l.before.Runners = l.held.Runners }

// giveBack puts the lock back as it was found.
func (l *heldLock) giveBack(ctx context.Context) error { return l.leave(ctx, l.before.Lock) }

// free leaves the lock to whoever comes next.
func (l *heldLock) free(ctx context.Context) error {
	return l.leave(ctx, records.Lock{FreedFrom: l.before.LastApplier(), Run: l.before.Run, Rescued: l.before.Rescued})
}

// keep leaves the lock with the pull request, and says that its job is over. After a good apply, Terraform has taken
// and released its own lock, so no earlier job's can be left.
func (l *heldLock) keep(ctx context.Context, applied bool) error {
	kept := l.held.Lock
	kept.Busy = false
	if applied {
		kept.Runners = nil
	}
	return l.leave(ctx, kept)
}
