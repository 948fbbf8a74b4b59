package pullrequest

import (
	"context"
	"errors"
	"slices"

	"github.com/rpp-project/rpp/internal/pipeline/compare"
	"github.com/rpp-project/rpp/internal/pipeline/facts"
	"github.com/rpp-project/rpp/internal/pipeline/job"
	"github.com/rpp-project/rpp/internal/progress"
	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/render"
)

// reportAbandoned tells a pull request that was closed unmerged which of its applies are still live.
func (r *router) reportAbandoned(ctx context.Context) error {
	applied, err := r.pr.Applied(ctx, r.job.Registry().In(r.job.Repo))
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
		_, err = r.job.GitHub.AddComment(ctx, r.pr.Number, render.Abandoned(abandoned, r.pr.DefaultBranch, r.job.RunLink()))
	}
	return errors.Join(err, unrecorded)
}

// recordReopened takes back what reportAbandoned recorded.
func (r *router) recordReopened(ctx context.Context) error {
	applied, err := r.pr.Applied(ctx, r.job.Registry().In(r.job.Repo))
	if err != nil {
		return err
	}
	return compare.Record(ctx, r.job, r.pr.ReadAt, applied, func(_ *registry.Workspace, _ records.Live, comparison *records.Comparison) (bool, error) {
		wasAbandoned := comparison.State == progress.Abandoned
		comparison.State = progress.Ahead
		return wasAbandoned, nil
	})
}

// ReportMerge is the report job's work on a pull request that a push has merged. If its plans leave nothing to apply,
// it writes nothing there.
func ReportMerge(ctx context.Context, j *job.Job) error {
	out := &publisher{env: j.Env, job: j}
	r, err := reporterIn(ctx, out)
	if err != nil {
		return err
	}
	if r.pr, err = facts.Load(ctx, j); err != nil || r.pr.Head != r.routing.Head {
		return err // If someone has asked for a newer plan, that run reports.
	}
	if err := r.recordLostPlans(ctx); err != nil {
		return err
	}
	unapplied, unrecorded := r.recordMergedPlans(ctx)
	if len(unapplied) == 0 {
		return unrecorded
	}
	// An edit notifies nobody, so a new comment follows it.
	unshown := out.publishStatus(ctx, r.pr)
	_, err = j.GitHub.AddComment(ctx, r.pr.Number, render.MergedUnapplied(unapplied, r.pr.DefaultBranch, j.RunLink()))
	return errors.Join(err, unshown, unrecorded)
}

// recordMergedPlans keeps what this run's plans of the default branch found, and names the workspaces that are not live.
func (r *reporter) recordMergedPlans(ctx context.Context) (unapplied []registry.WorkspaceName, err error) {
	planned := slices.DeleteFunc(r.job.Registry().Named(r.routing.Plans), func(workspace *registry.Workspace) bool { return workspace == nil })
	statuses, err := r.pr.Statuses(ctx, planned)
	if err != nil {
		return r.routing.Plans, err
	}
	// A plan that is out of date already says nothing: the later push or apply has its own run.
	isOpen := func(stage progress.Stage) bool { return !stage.Settled() && stage != progress.Outdated }
	for _, workspace := range planned {
		if isOpen(statuses[workspace.Name].Stage) {
			unapplied = append(unapplied, workspace.Name)
		}
	}
	scope, err := r.pr.ScopeAmong(ctx, planned...)
	if err != nil {
		return unapplied, err
	}
	return unapplied, compare.Record(ctx, r.job, r.pr.ReadAt, planned,
		func(workspace *registry.Workspace, live records.Live, comparison *records.Comparison) (bool, error) {
			stage := statuses[workspace.Name].Stage
			if stage.Settled() {
				return true, compare.Matches(ctx, r.job, workspace, r.pr.HeadCommit, comparison)
			}
			// Changes in a workspace that someone only asked about are not this pull request's.
			if !isOpen(stage) || scope.Asked[workspace.Name] && live.PullRequest != r.pr.Number {
				return false, nil
			}
			if comparison.State = progress.Behind; !slices.Contains(comparison.Unapplied, r.pr.Number) {
				comparison.Unapplied = append(comparison.Unapplied, r.pr.Number)
			}
			return true, nil
		})
}
