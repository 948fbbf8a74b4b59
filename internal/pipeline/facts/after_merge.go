package facts

import (
	"context"
	"slices"

	"github.com/rpp-project/rpp/internal/caller"
	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/git"
	"github.com/rpp-project/rpp/internal/pipeline/job"
	"github.com/rpp-project/rpp/internal/progress"
	"github.com/rpp-project/rpp/internal/registry"
)

// LoadAsMerged is Load for the apply that a merge commands. The head is then the branch's last commit, whose plans
// were approved, and not the default branch's tip.
func LoadAsMerged(ctx context.Context, j *job.Job) (*PullRequest, error) {
	p, err := Load(ctx, j)
	if err != nil {
		return nil, err
	}
	return p, takeAsMerged(ctx, p)
}

func takeAsMerged(ctx context.Context, p *PullRequest) error {
	if !p.InDefaultBranch() {
		return gate.NotMerged()
	}
	p.asMerged = true
	p.setHead(git.Hash(p.BranchHead()))
	return p.ReadRecords(ctx)
}

// mergeCommand names the merger only if they merged it themselves.
func mergeCommand(ctx context.Context, p *PullRequest) (gate.Command, error) {
	inPerson, err := p.inPerson.Get(func() (bool, error) { return p.job.GitHub.MergedInPerson(ctx, p.PullRequest) })
	if err != nil || !inPerson {
		return gate.MergeCommand(*p.Merged, ""), err
	}
	return gate.MergeCommand(*p.Merged, p.Merged.By), nil
}

// Clear is Statuses, with the gate's word on each workspace that the merge would apply. One of which the gate cannot
// be asked is not cleared.
func Clear(ctx context.Context, p *PullRequest, workspaces []*registry.Workspace) (progress.Statuses, error) {
	statuses, err := p.Statuses(ctx, workspaces)
	if err != nil {
		return nil, err
	}
	for name, status := range statuses {
		if !status.ForMerge {
			continue
		}
		workspace := p.job.Registry().Workspace(name)
		latest, err := p.Latest(ctx, workspace)
		if err != nil {
			return nil, err
		}
		refusals, err := p.Outstanding(ctx, workspace, latest.ID, true)
		history := p.histories[name]
		// Progress judges the earlier stages, once it knows which of them are cleared.
		history.Cleared = err == nil && !slices.ContainsFunc(refusals, func(r gate.Refusal) bool { return r.Code != gate.NotPromoted })
		p.histories[name], p.restsOnReviews = history, p.restsOnReviews || history.Cleared
	}
	return p.Statuses(ctx, workspaces)
}

// mergeUnheard reports whether the default branch has no caller for the merge's push, or this pull request takes it away.
func mergeUnheard(ctx context.Context, p *PullRequest) (bool, error) {
	runs := func(commit git.Hash) (bool, error) {
		tree, err := p.job.Git.Tree(ctx, commit)
		if err != nil {
			return false, err
		}
		return caller.RunsOnPush(tree, p.job.Registry().Pipeline, p.DefaultBranch)
	}
	return p.unheard.Get(func() (bool, error) {
		if heard, err := runs(p.DefaultTip); err != nil || !heard {
			return true, err
		}
		if heard, err := runs(p.HeadCommit); err != nil || heard {
			return false, err
		}
		// A branch that is only older than the caller leaves it alone.
		fork, err := p.job.Git.MergeBase(ctx, p.DefaultTip, p.HeadCommit)
		if err != nil {
			return false, err
		}
		return runs(fork)
	})
}
