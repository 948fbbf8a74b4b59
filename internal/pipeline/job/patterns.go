package job

import (
	"context"
	"slices"

	"github.com/rpp-project/rpp/internal/progress"
	"github.com/rpp-project/rpp/internal/registry"
)

// WorkspacesOn lists the repository's workspaces, with those that its patterns find at a branch's tip or have left behind.
func (j *Job) WorkspacesOn(ctx context.Context, branch string) ([]*registry.Workspace, error) {
	if len(j.Registry().PatternsIn(j.Repo)) == 0 {
		return j.Registry().In(j.Repo), nil
	}
	tip, err := j.Tip(ctx, branch)
	if err != nil {
		return nil, err
	}
	present, err := j.Analysis.Workspaces(ctx, tip)
	if err != nil {
		return nil, err
	}
	names, err := j.Records.OtherNames(ctx, present)
	if err != nil {
		return nil, err
	}
	return WithLeftBehind(ctx, j, present, j.Registry().Named(names))
}

// WithLeftBehind adds those of the candidates that a pattern made of a folder which has gone, and whose state may
// still hold something. A candidate may be nil.
func WithLeftBehind(ctx context.Context, j *Job, present, candidates []*registry.Workspace) ([]*registry.Workspace, error) {
	var left []*registry.Workspace
	for _, workspace := range candidates {
		if workspace == nil || workspace.Pattern == "" || workspace.Repo != j.Repo || slices.Contains(present, workspace) || slices.Contains(left, workspace) {
			continue
		}
		standing, err := j.Records.Standing(ctx, workspace)
		if err != nil {
			return nil, err
		}
		last := standing.Comparison
		retired := last.Gone && last.State == progress.Current && last.Holds(standing.Live) && !standing.Lock.Busy
		if !retired && (standing.Live.Exists() || standing.Lock.Nonce != "" || last.State != "") {
			left = append(left, workspace)
		}
	}
	return registry.Union(present, left), nil
}
