package drift

import (
	"context"
	"slices"

	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/git"
	"github.com/rpp-project/rpp/internal/memo"
	"github.com/rpp-project/rpp/internal/pipeline/compare"
	"github.com/rpp-project/rpp/internal/progress"
	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/registry"
)

// recordComparisons keeps what each plan found, with its cause, for `rpp status`.
func (d *driftRun) recordComparisons(ctx context.Context, found outcomes) error {
	var pulls memo.Map[int, gate.PullRequest]
	var merges memo.Map[git.Hash, *records.Ledger]
	workspaces := d.job.Registry().Named(sortedNames(found.results))
	return compare.Record(ctx, d.job, d.settings.ReadAt, workspaces,
		func(workspace *registry.Workspace, live records.Live, comparison *records.Comparison) (_ bool, err error) {
			result := found.results[workspace.Name]
			commit := git.Hash(result.Commit)
			comparison.LastDrift = records.DriftCheck{Outcome: result.Outcome, Time: d.settings.ReadAt, Run: d.job.Run}
			if result.Outcome == records.NoDrift {
				return true, compare.Matches(ctx, d.job, workspace, commit, comparison)
			}
			// A plan that failed says nothing new, unless a push has just changed the code.
			if result.Outcome != records.Drifted && !d.pushed {
				return result.Outcome == records.DriftFailed, nil
			}
			difference := progress.Difference{Pushed: d.pushed, Before: comparison.State}
			if live.Exists() && !live.Merged && (comparison.State == progress.Ahead || comparison.State == progress.Abandoned) {
				applier, err := pulls.Get(live.PullRequest, func() (gate.PullRequest, error) { return d.job.GitHub.PullRequest(ctx, live.PullRequest) })
				if err != nil {
					return false, err
				}
				difference.ApplierOpen, difference.ApplierClosed = applier.Open, !applier.Open && applier.Merged == nil
			}
			switch {
			case live.LeftCode && comparison.State != progress.Current:
				difference.CodeChanged = true
			case comparison.Matched.Inputs == "" && !d.pushed && comparison.State == progress.Unknown:
				var number int
				if number, err = d.mergedUnapplied(ctx, workspace, commit, &merges); number != 0 {
					difference.CodeChanged, comparison.Unapplied = true, []int{number}
				}
			default:
				difference.CodeChanged, err = compare.CodeChanged(ctx, d.job, workspace, commit, comparison.Matched)
			}
			comparison.State = difference.Cause()
			return true, err
		})
}

// mergedUnapplied is for a workspace of which nothing is on record. It gives the pull request that last changed its
// folder, if that planned changes there, or zero.
func (d *driftRun) mergedUnapplied(ctx context.Context, workspace *registry.Workspace, tip git.Hash, merges *memo.Map[git.Hash, *records.Ledger]) (int, error) {
	commit, err := d.job.Git.LastChange(ctx, tip, workspace.Dir)
	if err != nil || commit == "" {
		return 0, err
	}
	ledger, err := merges.Get(commit, func() (*records.Ledger, error) {
		number, err := d.job.GitHub.MergedBy(ctx, gate.Commit(commit), d.settings.DefaultBranch)
		if err != nil || number == 0 {
			return nil, err
		}
		pr, err := d.job.GitHub.PullRequest(ctx, number)
		if err != nil {
			return nil, err
		}
		return d.job.Records.Ledger(ctx, number, pr.Head)
	})
	// An earlier release applied with no live record.
	if err != nil || ledger == nil || slices.Contains(ledger.Attempted(), workspace.Name) {
		return 0, err
	}
	plan, err := ledger.Latest(ctx, workspace.Name)
	if err != nil || plan == nil || plan.Summary.Empty() {
		return 0, err
	}
	return plan.PullRequest, nil
}

// recordHeld notices new code in the workspaces that were not planned, since a pull request holds them or an upstream.
func (d *driftRun) recordHeld(ctx context.Context, selection *records.DriftSelection, tip git.Hash) error {
	held := slices.DeleteFunc(d.job.Registry().Named(sortedNames(selection.Held)), func(workspace *registry.Workspace) bool { return workspace == nil })
	return compare.Record(ctx, d.job, d.settings.ReadAt, held, func(workspace *registry.Workspace, live records.Live, comparison *records.Comparison) (bool, error) {
		// It was reopened, and that event was lost.
		if comparison.State == progress.Abandoned && selection.Held[workspace.Name].PullRequest == live.PullRequest {
			comparison.State = progress.Ahead
			return true, nil
		}
		if comparison.State != progress.Current {
			return false, nil
		}
		comparison.State = progress.Behind
		return compare.CodeChanged(ctx, d.job, workspace, tip, comparison.Matched)
	})
}
