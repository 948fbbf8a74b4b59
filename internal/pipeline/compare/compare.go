// Package compare records how each state stands to the default branch, for `rpp status`.
package compare

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/git"
	"github.com/rpp-project/rpp/internal/pipeline/job"
	"github.com/rpp-project/rpp/internal/progress"
	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/tfcode"
)

// Update changes a workspace's comparison, which starts as all that still holds. It reports whether to keep the change.
type Update func(*registry.Workspace, records.Live, *records.Comparison) (bool, error)

// Record adds a comparison for each workspace that update wants one for. The time is GitHub's.
func Record(ctx context.Context, j *job.Job, now time.Time, workspaces []*registry.Workspace, update Update) error {
	lives, err := j.Records.Lives(ctx, workspaces)
	if err != nil {
		return err
	}
	earlier, err := j.Records.Comparisons(ctx, workspaces)
	if err != nil {
		return err
	}
	var writes errgroup.Group
	writes.SetLimit(records.Parallel)
	for _, workspace := range workspaces {
		live, next := lives[workspace.Name], earlier[workspace.Name]
		if state := records.StateOf(live, next); !next.Holds(live) {
			next = records.Comparison{State: state, Matched: records.Code{Inputs: live.Inputs, Terms: live.Terms}, LastDrift: next.LastDrift}
		}
		next.Workspace, next.Run, next.Time, next.Live = workspace.Name, j.Run, now, live.Version()
		if keep, err := update(workspace, live, &next); err != nil {
			_ = writes.Wait() // The first error is the one to report.
			return err
		} else if keep {
			writes.Go(func() error { return j.Records.SaveComparison(ctx, workspace.State, next) })
		}
	}
	return writes.Wait()
}

// Matches notes that a commit of the default branch is what is live.
func Matches(ctx context.Context, j *job.Job, workspace *registry.Workspace, commit git.Hash, comparison *records.Comparison) error {
	inputs, err := j.Inputs(ctx, workspace, commit, false)
	comparison.State, comparison.Unapplied = progress.Current, nil
	comparison.Matched = records.Code{Inputs: gate.Inputs(inputs.Hash), Terms: gate.TermsOf(workspace)}
	if err != nil || workspace.Pattern == "" {
		return err
	}
	tree, err := j.Git.Tree(ctx, commit)
	comparison.Gone = err == nil && tfcode.LacksCode(tree, workspace)
	return err
}

// CodeChanged reports whether a commit has other files or terms than those that were last known to be live.
func CodeChanged(ctx context.Context, j *job.Job, workspace *registry.Workspace, commit git.Hash, matched records.Code) (bool, error) {
	if matched.Inputs == "" {
		return false, nil
	}
	inputs, err := j.Inputs(ctx, workspace, commit, false)
	// Where any file may be an input, every commit would count as a change.
	return len(matched.Terms.Changed(workspace)) > 0 || !inputs.WholeTree && gate.Inputs(inputs.Hash) != matched.Inputs, err
}
