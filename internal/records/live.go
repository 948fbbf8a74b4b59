package records

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/rpp-project/rpp/internal/change"
	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/registry"
)

// Live names the last apply that started on one state. It lies among the locks, which only the apply phase can write.
// One with no Attempt says nothing, as a missing one does.
type Live struct {
	versioned
	Attempt string `json:"attempt,omitempty"`
	// Outcome is Started, Applied or ApplyFailed.
	Outcome Outcome `json:"outcome,omitempty"`
	// Workspace is the name that the state had then, and so that of its lock.
	Workspace   registry.WorkspaceName `json:"workspace,omitempty"`
	PullRequest int                    `json:"pull_request,omitempty"`
	// Merged is set when the pull request was merged already, so that the default branch had Commit's files.
	Merged    bool             `json:"merged,omitempty"`
	Commit    gate.Commit      `json:"commit,omitempty"`
	Plan      gate.PlanID      `json:"plan,omitempty"`
	Inputs    gate.Inputs      `json:"inputs,omitempty"`
	WholeTree bool             `json:"whole_tree,omitempty"`
	Terms     gate.Terms       `json:"terms,omitempty"`
	Person    registry.Login   `json:"person,omitempty"`
	Approvers []registry.Login `json:"approvers,omitempty"`
	Run       Run              `json:"run,omitzero"`
	// Code is the commit that a destroy ran, when Commit had no code. LeftCode is set for a destroy when it had: Inputs are then not live.
	Code     gate.Commit `json:"code,omitempty"`
	LeftCode bool        `json:"left_code,omitempty"`
	// Time is GitHub's, when the apply was allowed.
	Time time.Time `json:"time,omitzero"`
	// Exceptions are the state's newest applies that needed no second person, oldest first. The last may be this one.
	Exceptions []ExceptionUse `json:"exceptions,omitempty"`
	// Nonce makes every version's ETag its own.
	Nonce string `json:"nonce"`
}

// MaxExceptions bounds those that a live record carries on. The audit trail has them all.
const MaxExceptions = 20

// ExceptionUse is one apply that needed no second person.
type ExceptionUse struct {
	Attempt     string         `json:"attempt"`
	Exception   gate.Exception `json:"exception"`
	PullRequest int            `json:"pull_request"`
	Person      registry.Login `json:"person"`
	Time        time.Time      `json:"time"`
	Reason      string         `json:"reason,omitempty"`
}

// LiveVersion names an apply and how far it had come. It is empty when there has been none.
type LiveVersion string

// Exists reports whether an apply is on record.
func (l Live) Exists() bool { return l.Attempt != "" }

// CodeCommit is the commit whose code the apply ran.
func (l Live) CodeCommit() gate.Commit { return cmp.Or(l.Code, l.Commit) }

// Version changes when an apply starts, and again when it ends.
func (l Live) Version() LiveVersion {
	if !l.Exists() {
		return ""
	}
	return LiveVersion(l.Attempt + "." + string(l.Outcome))
}

// StoredLive is a live record as it was read.
type StoredLive struct {
	Live
	etag string
}

// stateID is a state's name in a key. A bucket and a key together can be longer than S3 allows.
func stateID(state registry.State) string {
	return string(change.Hash([]byte(state.Bucket + "/" + state.ObjectKey())))[:32]
}

func (r *Repo) livePrefix() string { return Locks.Prefix(r.name) + "live/" }

func (r *Repo) liveKey(state registry.State) string { return r.livePrefix() + stateID(state) + ".json" }

// Live reads a state's live record.
func (r *Repo) Live(ctx context.Context, state registry.State) (StoredLive, error) {
	live, found, err := read[Live](ctx, r.store, r.liveKey(state))
	switch {
	case errors.Is(err, ErrMissing):
		return StoredLive{}, nil
	case err != nil:
		return StoredLive{}, err
	}
	return StoredLive{Live: *live, etag: found.etag}, nil
}

// Lives reads the workspaces' live records side by side.
func (r *Repo) Lives(ctx context.Context, workspaces []*registry.Workspace) (map[registry.WorkspaceName]Live, error) {
	// Among many, one listing spares a request for each state that has no record.
	var listed map[string]bool
	if len(workspaces) > Parallel {
		objects, err := r.store.list(ctx, r.livePrefix())
		if err != nil {
			return nil, err
		}
		listed = map[string]bool{}
		for _, item := range objects {
			listed[item.key] = true
		}
	}
	return readEach(ctx, workspaces, func(ctx context.Context, workspace *registry.Workspace) (Live, error) {
		if listed != nil && !listed[r.liveKey(workspace.State)] {
			return Live{}, nil
		}
		stored, err := r.Live(ctx, workspace.State)
		return stored.Live, err
	})
}

// SwapLive replaces the version that was read. It gives ErrOvertaken when that is no longer the record.
func (r *Repo) SwapLive(ctx context.Context, state registry.State, from StoredLive, to Live) (StoredLive, error) {
	to.Nonce = rand.Text()
	etag, err := swap(ctx, r.store, r.liveKey(state), from.etag, to)
	return StoredLive{Live: to, etag: etag}, err
}

// readEach reads something of each workspace, side by side.
func readEach[T any](ctx context.Context, workspaces []*registry.Workspace, read func(context.Context, *registry.Workspace) (T, error)) (
	map[registry.WorkspaceName]T, error,
) {
	all := map[registry.WorkspaceName]T{}
	var mu sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(Parallel)
	for _, workspace := range workspaces {
		group.Go(func() error {
			value, err := read(ctx, workspace)
			mu.Lock()
			defer mu.Unlock()
			all[workspace.Name] = value
			return err
		})
	}
	return all, group.Wait()
}
