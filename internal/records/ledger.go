package records

import (
	"cmp"
	"context"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/registry"
)

// Ledger is the list of a head's results and of its pull request's attempts, at one moment. A record is read when it
// is first asked for. A Ledger is safe for concurrent use.
type Ledger struct {
	store             *Store
	results, attempts byWorkspace
	// loaded holds each record that was read, by key. Records never change.
	loaded sync.Map
}

// byWorkspace holds each workspace's objects, oldest first.
type byWorkspace map[registry.WorkspaceName][]object

func (s *Store) listByWorkspace(ctx context.Context, prefix string) (byWorkspace, error) {
	objects, err := s.list(ctx, prefix)
	slices.SortFunc(objects, func(a, b object) int { return cmp.Or(a.modified.Compare(b.modified), cmp.Compare(a.key, b.key)) })
	listed := byWorkspace{}
	for _, item := range objects {
		name := registry.WorkspaceName(path.Base(path.Dir(item.key)))
		listed[name] = append(listed[name], item)
	}
	return listed, err
}

// Ledger lists the records as they are now.
func (r *Repo) Ledger(ctx context.Context, pullRequest int, head gate.Commit) (*Ledger, error) {
	ledger := &Ledger{store: r.store}
	var group errgroup.Group
	group.Go(func() (err error) {
		ledger.results, err = r.store.listByWorkspace(ctx, r.resultPrefix(pullRequest, head))
		return err
	})
	group.Go(func() (err error) {
		ledger.attempts, err = r.store.listByWorkspace(ctx, Applies.pullPrefix(r.name, pullRequest))
		return err
	})
	return ledger, group.Wait()
}

// Same reports whether nothing was recorded between two ledgers of one head.
func (l *Ledger) Same(other *Ledger) bool {
	same := func(a, b []object) bool { return len(a) == len(b) }
	return maps.EqualFunc(l.results, other.results, same) && maps.EqualFunc(l.attempts, other.attempts, same)
}

func load[T any, P record[T]](ctx context.Context, l *Ledger, item object, stamp func(*T)) (*T, error) {
	if value, ok := l.loaded.Load(item.key); ok {
		return value.(*T), nil
	}
	value, _, err := read[T, P](ctx, l.store, item.key)
	if err != nil {
		return nil, err
	}
	stamp(value)
	l.loaded.Store(item.key, value)
	return value, nil
}

func (l *Ledger) result(ctx context.Context, item object) (*Result, error) {
	return load(ctx, l, item, func(result *Result) { result.Stored = item.modified })
}

// Latest gives the head's newest result for a workspace, or nil.
func (l *Ledger) Latest(ctx context.Context, name registry.WorkspaceName) (*Result, error) {
	objects := l.results[name]
	if len(objects) == 0 {
		return nil, nil
	}
	return l.result(ctx, objects[len(objects)-1])
}

// Result gives one of the head's results, or nil.
func (l *Ledger) Result(ctx context.Context, name registry.WorkspaceName, id gate.PlanID) (*Result, error) {
	for _, item := range l.results[name] {
		if path.Base(item.key) == string(id)+".json" {
			return l.result(ctx, item)
		}
	}
	return nil, nil
}

// Preload reads the workspaces' records side by side, ahead of a loop that asks for them one at a time.
func (l *Ledger) Preload(ctx context.Context, names []registry.WorkspaceName) error {
	var group errgroup.Group
	group.SetLimit(Parallel)
	for _, name := range names {
		group.Go(func() error {
			if _, err := l.Latest(ctx, name); err != nil {
				return err
			}
			_, err := l.Attempts(ctx, name)
			return err
		})
	}
	return group.Wait()
}

// Attempts lists a workspace's attempts, oldest first, each as it ended or, with no end, as it started.
func (l *Ledger) Attempts(ctx context.Context, name registry.WorkspaceName) ([]*Attempt, error) {
	objects := l.attempts[name]
	var attempts []*Attempt
	for _, item := range objects {
		stem, isStart := strings.CutSuffix(item.key, startSuffix)
		if isStart && slices.ContainsFunc(objects, func(other object) bool { return other.key == stem+endSuffix }) {
			continue
		}
		attempt, err := load(ctx, l, item, func(attempt *Attempt) { attempt.Stored = item.modified })
		if err != nil {
			return nil, err
		}
		attempts = append(attempts, attempt)
	}
	return attempts, nil
}

// HasResult reports whether the head has been planned for a workspace. It reads nothing.
func (l *Ledger) HasResult(name registry.WorkspaceName) bool { return len(l.results[name]) > 0 }

// Planned lists the workspaces that have a result.
func (l *Ledger) Planned() []registry.WorkspaceName { return slices.Sorted(maps.Keys(l.results)) }

// Attempted lists the names under which the pull request has attempts. It reads nothing.
func (l *Ledger) Attempted() []registry.WorkspaceName { return slices.Sorted(maps.Keys(l.attempts)) }
