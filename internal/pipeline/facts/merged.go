package facts

import (
	"context"
	"slices"

	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/git"
)

// loadMerge finds the base as it was before the merge, and the commit of the default branch that was last planned
// here. A later push that leaves the workspace alone then costs no new plan.
func (p *PullRequest) loadMerge(ctx context.Context) error {
	repo, merge := p.job.Git, git.Hash(p.Merged.Commit)
	if onBranch, err := repo.IsAncestor(ctx, merge, p.DefaultTip); err != nil {
		return err
	} else if onBranch {
		parents, err := repo.FirstParents(ctx, merge, "", 2)
		if err != nil {
			return err
		}
		p.ChangeBase = parents[len(parents)-1]
	}
	routings, err := p.Routings(ctx)
	if err != nil {
		return err
	}
	p.setHead(p.DefaultTip)
	for _, routing := range slices.Backward(routings) {
		if routing.Merged && len(routing.Plans) > 0 {
			// A forced push may have dropped it.
			kept, err := repo.IsAncestor(ctx, git.Hash(routing.Head), p.DefaultTip)
			if kept {
				p.setHead(git.Hash(routing.Head))
			}
			return err
		}
	}
	return nil
}

func (p *PullRequest) setHead(commit git.Hash) { p.Head, p.HeadCommit = gate.Commit(commit), commit }

// MoveToTip has a merged pull request's next plan be of the default branch as it is now.
func (p *PullRequest) MoveToTip(ctx context.Context) error {
	if !p.InDefaultBranch() || p.HeadCommit == p.DefaultTip {
		return nil
	}
	p.setHead(p.DefaultTip)
	return p.ReadRecords(ctx)
}
