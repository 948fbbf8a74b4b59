// Package facts reads what the gate and progress decide on, for one pull request. It writes nothing.
package facts

import (
	"context"
	"errors"
	"slices"

	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/git"
	"github.com/rpp-project/rpp/internal/memo"
	"github.com/rpp-project/rpp/internal/pipeline/job"
	"github.com/rpp-project/rpp/internal/progress"
	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/registry"
)

// PullRequest is one pull request at one moment. Each fact is read when it is first needed, and then kept: to decide
// on fresh facts, Load it again.
type PullRequest struct {
	gate.PullRequest
	// HeadCommit is planned. BaseTip and DefaultTip are those of the base and default branches.
	HeadCommit, BaseTip, DefaultTip git.Hash
	Ledger                          *records.Ledger

	job *job.Job

	comments memo.Value[[]gate.Comment]
	reviews  memo.Value[[]gate.Review]
	pushes   memo.Value[[]gate.Push]
	requests memo.Value[[]gate.Command]
	shown    memo.Value[gate.CommentHistory]
	routings memo.Value[[]*records.Routing]
	teams    memo.Map[registry.TeamName, gate.Team]
	writers  memo.Map[registry.Login, bool]
	open     memo.Map[int, bool]
	ended    memo.Map[records.Run, bool]
	fetched  memo.Map[gate.Commit, bool]
	inDiff   memo.Map[registry.WorkspaceName, bool]
	inScope  memo.Map[registry.WorkspaceName, bool]
	others   memo.Map[registry.WorkspaceName, records.Run]
	// histories and statuses grow as workspaces are asked about.
	histories progress.Histories
	statuses  progress.Statuses
}

// Load reads the event's pull request as it is now, and fetches its commits.
func Load(ctx context.Context, j *job.Job) (*PullRequest, error) {
	if j.Runner.Event.PullRequest == 0 {
		return nil, errors.New("the event that started this run concerns no pull request")
	}
	pr, err := j.GitHub.PullRequest(ctx, j.Runner.Event.PullRequest)
	if err != nil {
		return nil, err
	}
	p := &PullRequest{PullRequest: pr, HeadCommit: git.Hash(pr.Head), job: j}
	// A closed pull request's base branch may be gone.
	base := pr.Base
	if !pr.Open {
		base = pr.DefaultBranch
	}
	if err := j.Git.Fetch(ctx, j.Remote(), []git.Hash{p.HeadCommit}, slices.Compact([]string{base, pr.DefaultBranch})); err != nil {
		return nil, err
	}
	if p.BaseTip, err = j.Git.Branch(ctx, base); err != nil {
		return nil, err
	}
	if p.DefaultTip = p.BaseTip; base != pr.DefaultBranch {
		if p.DefaultTip, err = j.Git.Branch(ctx, pr.DefaultBranch); err != nil {
			return nil, err
		}
	}
	return p, p.ReadRecords(ctx)
}

// ReadRecords lists the pull request's results and applies afresh.
func (p *PullRequest) ReadRecords(ctx context.Context) (err error) {
	p.histories, p.statuses = progress.Histories{}, progress.Statuses{}
	p.Ledger, err = p.job.Records.Ledger(ctx, p.Number, p.Head)
	return err
}

// IsCurrent reports whether the head and the records are still those that were read.
func (p *PullRequest) IsCurrent(ctx context.Context) (bool, error) {
	pr, err := p.job.GitHub.PullRequest(ctx, p.Number)
	if err != nil || pr.Head != p.Head {
		return false, err
	}
	ledger, err := p.job.Records.Ledger(ctx, pr.Number, pr.Head)
	return err == nil && ledger.Same(p.Ledger), err
}

// Routings lists what the pull request's runs set in motion.
func (p *PullRequest) Routings(ctx context.Context) ([]*records.Routing, error) {
	return p.routings.Get(func() ([]*records.Routing, error) { return p.job.Records.Routings(ctx, p.Number) })
}

// allPushes reads the branch's activity record, and marks the pushes that only catch up with the default branch.
// Another base does not count: anyone may have pushed to that.
func (p *PullRequest) allPushes(ctx context.Context) ([]gate.Push, error) {
	return p.pushes.Get(func() ([]gate.Push, error) {
		pushes, err := p.job.GitHub.PushesTo(ctx, p.Branch, p.Head)
		if err != nil {
			return nil, err
		}
		contributed := map[registry.Login]bool{p.Author: true}
		for i, push := range pushes {
			if push.Before == "" || contributed[push.By] {
				continue
			}
			if pushes[i].FollowsBase, err = p.followsDefaultBranch(ctx, git.Hash(push.Before), git.Hash(push.After)); err != nil {
				return nil, err
			}
			contributed[push.By] = !pushes[i].FollowsBase
		}
		return pushes, nil
	})
}

func (p *PullRequest) followsDefaultBranch(ctx context.Context, before, after git.Hash) (bool, error) {
	// A forced push drops commits. If GitHub no longer has them, the push cannot be checked, and makes a contributor.
	if err := p.job.Git.Fetch(ctx, p.job.Remote(), []git.Hash{before, after}, nil); errors.Is(err, git.ErrGone) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	if merges, err := p.job.Git.IsCleanMerge(ctx, before, after, p.DefaultTip); merges || err != nil {
		return merges, err
	}
	return p.job.Git.IsCleanRebase(ctx, before, after, p.DefaultTip)
}

// fetchEarlier brings in a commit that was once the head. It reports whether GitHub still has it.
func (p *PullRequest) fetchEarlier(ctx context.Context, commit gate.Commit) (bool, error) {
	return p.fetched.Get(commit, func() (bool, error) {
		if commit == p.Head {
			return true, nil
		}
		err := p.job.Git.Fetch(ctx, p.job.Remote(), []git.Hash{git.Hash(commit)}, nil)
		if errors.Is(err, git.ErrGone) {
			p.job.Log.Printf("Commit %s cannot be compared with the head: %v", commit.Short(), err)
			return false, nil
		}
		return err == nil, err
	})
}

// Team gives a team with its members as they are now.
func (p *PullRequest) Team(ctx context.Context, name registry.TeamName) (gate.Team, error) {
	return p.teams.Get(name, func() (gate.Team, error) { return p.job.ReadTeam(ctx, p.job.Registry().Teams[name]) })
}

func (p *PullRequest) runEnded(ctx context.Context, run records.Run) (bool, error) {
	if run == p.job.Run {
		return false, nil
	}
	return p.ended.Get(run, func() (bool, error) { return p.job.GitHub.RunEnded(ctx, run.ID, run.Attempt, p.job.Run.ID) })
}

// inputsAt fingerprints a workspace's inputs at the head and at earlier commits. One that GitHub no longer has
// stays unknown, which the gate takes as different.
func (p *PullRequest) inputsAt(ctx context.Context, workspace *registry.Workspace, wholeTree bool, earlier []gate.Commit) (gate.InputsAt, error) {
	inputs := gate.InputsAt{}
	for _, commit := range append(earlier, p.Head) {
		if _, known := inputs[commit]; known {
			continue
		}
		if there, err := p.fetchEarlier(ctx, commit); err != nil {
			return nil, err
		} else if !there {
			continue
		}
		found, err := p.job.Inputs(ctx, workspace, git.Hash(commit), wholeTree)
		if err != nil {
			return nil, err
		}
		inputs[commit] = gate.Inputs(found.Hash)
	}
	return inputs, nil
}

// Lock reads a workspace's lock and asks GitHub about its holder, so that a lost event strands nothing.
func (p *PullRequest) Lock(ctx context.Context, name registry.WorkspaceName) (records.LockVersion, *gate.Lock, error) {
	stored, err := p.job.Records.Lock(ctx, name)
	if err != nil || stored.PullRequest == 0 {
		return stored, nil, err
	}
	lock := &gate.Lock{PullRequest: stored.PullRequest, Open: p.Open, Since: stored.Stored}
	if stored.PullRequest != p.Number {
		lock.Open, err = p.open.Get(stored.PullRequest, func() (bool, error) {
			holder, err := p.job.GitHub.PullRequest(ctx, stored.PullRequest)
			return holder.Open, err
		})
	}
	if err == nil && stored.Busy {
		var ended bool
		ended, err = p.runEnded(ctx, stored.Run)
		lock.Running = !ended
	}
	return stored, lock, err
}
