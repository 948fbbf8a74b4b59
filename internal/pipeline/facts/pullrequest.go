// Package facts reads what the gate and progress decide on, for one pull request. It writes nothing.
package facts

import (
	"context"
	"errors"
	"maps"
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
	// ChangeBase is what the branch is compared with: BaseTip, or that tip as it was before the merge.
	ChangeBase git.Hash
	Ledger     *records.Ledger

	job *job.Job

	conversation conversation
	reviews      memo.Value[[]gate.Review]
	activity     memo.Value[[]gate.Push]
	inPerson     memo.Value[bool]
	pushes       memo.Value[[]gate.Push]
	shown        memo.Value[*records.CommentLog]
	routings     memo.Value[[]*records.Routing]
	teams        memo.Map[registry.TeamName, gate.Team]
	writers      memo.Map[registry.Login, bool]
	pulls        memo.Map[int, gate.PullRequest]
	ended        memo.Map[records.Run, bool]
	fetched      memo.Map[gate.Commit, bool]
	inDiff       memo.Map[registry.WorkspaceName, bool]
	inScope      memo.Map[registry.WorkspaceName, bool]
	others       memo.Map[registry.WorkspaceName, records.Run]
	kept         memo.Map[registry.WorkspaceName, *records.Result]
	comparisons  memo.Map[registry.WorkspaceName, records.Comparison]
	unheard      memo.Value[bool]
	lives        map[registry.WorkspaceName]records.Live
	// noComments keeps Scope from asking GitHub. A workspace that was planned then counts as asked for.
	noComments bool
	// asMerged is set by takeAsMerged.
	asMerged bool
	// restsOnReviews is set once a workspace is cleared for the merge.
	restsOnReviews bool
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
	p := newPullRequest(j, pr)
	return p, fetchCommits(ctx, p)
}

func newPullRequest(j *job.Job, pr gate.PullRequest) *PullRequest {
	return &PullRequest{PullRequest: pr, HeadCommit: git.Hash(pr.Head), job: j, conversation: conversation{job: j, pullRequest: pr.Number}}
}

// fetchCommits reads what git, and then the records, have of the pull request.
func fetchCommits(ctx context.Context, p *PullRequest) (err error) {
	j := p.job
	// A closed pull request's base branch may be gone.
	base := p.Base
	if !p.Open {
		base = p.DefaultBranch
	}
	if err := j.Git.Fetch(ctx, j.Remote(), []git.Hash{p.HeadCommit}, slices.Compact([]string{base, p.DefaultBranch})); err != nil {
		return err
	}
	if p.BaseTip, err = j.Git.Branch(ctx, base); err != nil {
		return err
	}
	if p.DefaultTip = p.BaseTip; base != p.DefaultBranch {
		if p.DefaultTip, err = j.Git.Branch(ctx, p.DefaultBranch); err != nil {
			return err
		}
	}
	if p.ChangeBase = p.BaseTip; p.InDefaultBranch() {
		if err := p.loadMerge(ctx); err != nil {
			return err
		}
	}
	return p.ReadRecords(ctx)
}

// FromRecords is Load for an open pull request onto the default branch, of which only the progress is wanted. It
// costs no call to GitHub's API.
func FromRecords(ctx context.Context, j *job.Job, pr gate.PullRequest) (_ *PullRequest, err error) {
	p := newPullRequest(j, pr)
	p.noComments = true
	if err := j.Git.Fetch(ctx, j.Remote(), []git.Hash{p.HeadCommit}, nil); err != nil {
		return nil, err
	}
	if p.DefaultTip, err = j.Git.Branch(ctx, pr.DefaultBranch); err != nil {
		return nil, err
	}
	p.BaseTip, p.ChangeBase = p.DefaultTip, p.DefaultTip
	return p, p.ReadRecords(ctx)
}

// Onto takes a commit for the base's tip, as a merge queue does with the pull requests that are ahead in it.
func (p *PullRequest) Onto(ctx context.Context, base git.Hash) error {
	p.BaseTip, p.ChangeBase = base, base
	return p.job.Git.Fetch(ctx, p.job.Remote(), []git.Hash{base}, nil)
}

// BaseChanges lists the workspace's files that the base has changed since the head left it, or since it was merged.
func (p *PullRequest) BaseChanges(ctx context.Context, workspace *registry.Workspace) ([]string, error) {
	if p.asMerged {
		return p.job.Analysis.Differing(ctx, p.DefaultTip, p.HeadCommit, workspace)
	}
	return p.job.Analysis.ChangedOn(ctx, p.BaseTip, p.HeadCommit, workspace)
}

// ReadRecords lists the pull request's results and applies afresh.
func (p *PullRequest) ReadRecords(ctx context.Context) (err error) {
	p.histories, p.statuses = progress.Histories{}, progress.Statuses{}
	p.lives, p.kept = map[registry.WorkspaceName]records.Live{}, memo.Map[registry.WorkspaceName, *records.Result]{}
	p.Ledger, err = p.job.Records.Ledger(ctx, p.Number, p.Head)
	return err
}

// IsCurrent reports whether the head and the records are still those that were read.
func (p *PullRequest) IsCurrent(ctx context.Context) (bool, error) {
	pr, err := p.job.GitHub.PullRequest(ctx, p.Number)
	if err != nil || pr.Head != p.BranchHead() {
		return false, err
	}
	ledger, err := p.job.Records.Ledger(ctx, pr.Number, p.Head)
	return err == nil && ledger.Same(p.Ledger), err
}

// IsStillGreen reports whether no apply has started, the base has not moved, and no review that it rests on has changed,
// since they were read. The run that did any of that may have looked for a success here before it was written.
func (p *PullRequest) IsStillGreen(ctx context.Context) (bool, error) {
	lives, err := p.job.Records.Lives(ctx, p.job.Registry().Named(slices.Collect(maps.Keys(p.lives))))
	if err != nil || !maps.EqualFunc(lives, p.lives, func(a, b records.Live) bool { return a.Version() == b.Version() }) {
		return false, err
	}
	if p.restsOnReviews {
		read, _ := p.verdicts(ctx, "") // They were read to clear the workspace.
		if now, err := p.job.GitHub.Reviews(ctx, p.Number); err != nil || !slices.Equal(now, read) {
			return false, err
		}
	}
	tip, err := p.job.Tip(ctx, p.Base)
	return tip == p.BaseTip, err
}

// Routings lists what the pull request's runs set in motion, less the plain runs of earlier heads.
func (p *PullRequest) Routings(ctx context.Context) ([]*records.Routing, error) {
	return p.routings.Get(func() ([]*records.Routing, error) {
		return p.job.Records.Routings(ctx, p.Number, p.BranchHead(), p.job.Run)
	})
}

// allPushes reads the branch's activity record, and marks the pushes that only catch up with the default branch.
// Another base does not count: anyone may have pushed to that.
func (p *PullRequest) allPushes(ctx context.Context) ([]gate.Push, error) {
	return p.pushes.Get(func() ([]gate.Push, error) {
		pushes, err := p.activity.Get(func() ([]gate.Push, error) { return p.job.GitHub.PushesTo(ctx, p.PullRequest) })
		if err != nil {
			return nil, err
		}
		pushes = slices.Clone(pushes)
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
	// After the merge, every commit of the branch is in the default branch.
	reviewed := p.DefaultTip
	if p.InDefaultBranch() {
		reviewed = p.ChangeBase
	}
	if merges, err := p.job.Git.IsCleanMerge(ctx, before, after, reviewed); merges || err != nil {
		return merges, err
	}
	return p.job.Git.IsCleanRebase(ctx, before, after, reviewed)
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
