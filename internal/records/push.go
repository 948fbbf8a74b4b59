package records

import (
	"context"
	"fmt"

	"github.com/rpp-project/rpp/internal/registry"
)

// PushSelection is what the route job of a push to the default branch set in motion.
type PushSelection struct {
	versioned
	Run Run `json:"run"`
	// Merged has the workspaces to apply or plan on each merged pull request.
	Merged map[int][]registry.WorkspaceName `json:"merged,omitempty"`
	// GreenLeft is set when route could not check every open pull request's status.
	GreenLeft bool `json:"green_left,omitempty"`
	// Direct has the others, which are planned as for drift.
	Direct DriftSelection `json:"direct,omitzero"`
}

func (r *Repo) pushPrefix(run Run) string {
	return fmt.Sprintf("%spushes/%014d/", Runs.Prefix(r.name), run.ID)
}

// SavePushSelection records what a push's run will do.
func (r *Repo) SavePushSelection(ctx context.Context, selection PushSelection) error {
	return write(ctx, r.store, r.pushPrefix(selection.Run)+selection.Run.NewID()+".json", selection)
}

// PushSelection gives that of a run's newest attempt, or nil.
func (r *Repo) PushSelection(ctx context.Context, run Run) (*PushSelection, error) {
	objects, err := r.store.list(ctx, r.pushPrefix(run))
	if err != nil || len(objects) == 0 {
		return nil, err
	}
	selection, _, err := read[PushSelection](ctx, r.store, objects[len(objects)-1].key)
	return selection, err
}
