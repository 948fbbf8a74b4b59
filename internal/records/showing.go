package records

import (
	"context"
	"fmt"

	"github.com/rpp-project/rpp/internal/gate"
)

type showingRecord struct {
	versioned
	gate.Showing
}

// SaveShowing records a comment that GitHub has accepted. Keys sort by GitHub's time, then by the order of writing.
func (r *Repo) SaveShowing(ctx context.Context, pullRequest int, run Run, earlier int, showing gate.Showing) error {
	key := fmt.Sprintf("%s%s-%06d-%s.json", Showings.pullPrefix(r.name, pullRequest),
		showing.Revision.At.UTC().Format("20060102T150405Z"), earlier, run.NewID())
	return write(ctx, r.store, key, showingRecord{Showing: showing})
}

// Showings lists what the pull request's comment has shown, oldest first.
func (r *Repo) Showings(ctx context.Context, pullRequest int) ([]gate.Showing, error) {
	objects, err := r.store.list(ctx, Showings.pullPrefix(r.name, pullRequest))
	if err != nil {
		return nil, err
	}
	stored, err := readAll[showingRecord](ctx, r.store, objects)
	if err != nil {
		return nil, err
	}
	showings := make([]gate.Showing, len(stored))
	for i, record := range stored {
		showings[i] = record.Showing
	}
	return showings, nil
}
