package pullrequest

import (
	"context"
	"errors"

	"github.com/rpp-project/rpp/internal/pipeline/compare"
	"github.com/rpp-project/rpp/internal/pipeline/facts"
	"github.com/rpp-project/rpp/internal/progress"
	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/render"
)

// reportAbandoned tells a pull request that was closed unmerged which of its applies are still live.
func (r *router) reportAbandoned(ctx context.Context) error {
	applied, err := r.applied(ctx)
	if err != nil {
		return err
	}
	var abandoned []registry.WorkspaceName
	unrecorded := compare.Record(ctx, r.job, r.pr.ReadAt, applied,
		func(workspace *registry.Workspace, live records.Live, comparison *records.Comparison) (bool, error) {
			if comparison.State == progress.Current {
				if changed, err := compare.CodeChanged(ctx, r.job, workspace, r.pr.DefaultTip, comparison.Matched); err != nil || !changed {
					return false, err
				}
			}
			// It may have applied the default branch itself, or have taken its change back.
			if isLive, err := facts.IsLive(ctx, r.job, workspace, r.pr.DefaultTip, live); err != nil || isLive {
				return true, errors.Join(err, compare.Matches(ctx, r.job, workspace, r.pr.DefaultTip, comparison))
			}
			abandoned, comparison.State = append(abandoned, workspace.Name), progress.Abandoned
			return true, nil
		})
	if len(abandoned) > 0 {
		_, err = r.job.GitHub.AddComment(ctx, r.pr.Number, render.Abandoned(abandoned, r.pr.DefaultBranch, r.job.Links, r.job.Run))
	}
	return errors.Join(err, unrecorded)
}

func (r *router) applied(ctx context.Context) ([]*registry.Workspace, error) {
	workspaces, err := facts.Workspaces(ctx, r.pr)
	if err != nil {
		return nil, err
	}
	return r.pr.Applied(ctx, workspaces)
}

// recordReopened takes back what reportAbandoned recorded.
func (r *router) recordReopened(ctx context.Context) error {
	applied, err := r.applied(ctx)
	if err != nil {
		return err
	}
	return compare.Record(ctx, r.job, r.pr.ReadAt, applied, func(_ *registry.Workspace, _ records.Live, comparison *records.Comparison) (bool, error) {
		wasAbandoned := comparison.State == progress.Abandoned
		comparison.State = progress.Ahead
		return wasAbandoned, nil
	})
}
