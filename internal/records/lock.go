package records

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/rpp-project/rpp/internal/registry"
)

// Lock says which pull request last applied a workspace. It is rewritten and never deleted: a free lock has no holder.
type Lock struct {
	versioned
	// PullRequest is the holder, or zero.
	PullRequest int `json:"pull_request,omitempty"`
	// FreedFrom is the pull request that held it until an unlock. What that applied is still live.
	FreedFrom int `json:"freed_from,omitempty"`
	// Run is the one that last applied.
	Run Run `json:"run,omitzero"`
	// Busy is set from the taking until the job has recorded its end. A killed job leaves it set.
	Busy bool `json:"busy,omitempty"`
	// Runners are the jobs that may have left Terraform's own lock behind.
	Runners []Runner `json:"runners,omitempty"`
	// Rescued is a state that an apply could not upload, until another apply finds it restored.
	Rescued Rescue `json:"rescued,omitzero"`
	// Nonce makes every version's ETag its own.
	Nonce string `json:"nonce"`
}

// Runner is a machine on which an apply was about to start, and the time by its own clock. Terraform's lock says the
// same two things of its taker.
type Runner struct {
	Host string    `json:"host"`
	At   time.Time `json:"at"`
}

// LastApplier is the pull request whose apply came last, or zero.
func (l Lock) LastApplier() int { return cmp.Or(l.PullRequest, l.FreedFrom) }

// LockVersion is a lock as it was read. The zero value is a lock that was never taken.
type LockVersion struct {
	Lock
	// Stored is when S3 took this version.
	Stored time.Time
	etag   string
}

func (r *Repo) lockKey(name registry.WorkspaceName) string {
	return Locks.Prefix(r.name) + string(name) + ".json"
}

// Lock reads a workspace's lock.
func (r *Repo) Lock(ctx context.Context, name registry.WorkspaceName) (LockVersion, error) {
	lock, found, err := read[Lock](ctx, r.store, r.lockKey(name))
	switch {
	case errors.Is(err, ErrMissing):
		return LockVersion{}, nil
	case err != nil:
		return LockVersion{}, err
	}
	return LockVersion{Lock: *lock, Stored: found.modified, etag: found.etag}, nil
}

// SwapLock replaces the version that was read. It gives ErrOvertaken when that is no longer the lock.
func (r *Repo) SwapLock(ctx context.Context, name registry.WorkspaceName, from LockVersion, to Lock) (LockVersion, error) {
	to.Nonce = rand.Text()
	etag, err := swap(ctx, r.store, r.lockKey(name), from.etag, to)
	if err != nil {
		return LockVersion{}, err
	}
	return LockVersion{Lock: to, etag: etag}, nil
}

// swap replaces the version with that ETag, or with none creates the record. The value must be unlike any other.
func swap[T any, P record[T]](ctx context.Context, s *Store, key, from string, to T) (etag string, err error) {
	data, err := encode[T, P](to)
	if err != nil {
		return "", err
	}
	only := ifAbsent
	if from != "" {
		only = condition{ifMatch: &from}
	}
	if etag, err = s.put(ctx, key, data, only); err == nil {
		return etag, nil
	}
	// A try whose answer was lost makes the next one fail against the job's own write.
	if now, found, unread := s.get(ctx, key); unread == nil && bytes.Equal(now, data) {
		return found.etag, nil
	}
	return "", err
}
