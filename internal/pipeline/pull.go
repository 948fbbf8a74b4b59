package pipeline

import (
	"context"
	"errors"
	"slices"

	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/git"
	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/registry"
)

// pull is one look at a pull request. Each fact is read when it is first needed, and then kept: to decide on fresh
// facts, take another look.
type pull struct {
	*Job
	pr gate.PullRequest
	// head is the commit that is planned; base and trunk are the tips of the base and default branches.
	head, base, trunk git.Hash
	ledger            *records.Ledger

	comments memo[[]gate.Comment]
	reviews  memo[[]gate.Review]
	pushes   memo[[]gate.Push]
	requests memo[[]gate.Command]
	shown    memo[gate.Display]
	routings memo[[]*records.Routing]
	added    memo[map[string][]git.LineRange]
	teams    memos[registry.TeamName, gate.Team]
	writers  memos[registry.Login, bool]
	open     memos[int, bool]
	ended    memos[records.Run, bool]
	fetched  memos[gate.Commit, bool]
	inDiff   memos[registry.WorkspaceName, bool]
	// These serve depends_on, where many workspaces ask about the same few.
	inScope, sureWaits memos[registry.WorkspaceName, bool]
	waits              memos[registry.WorkspaceName, []registry.WorkspaceName]
}

// look reads the event's pull request as it is now, and fetches its commits.
func (j *Job) look(ctx context.Context) (*pull, error) {
	if j.runner.Event.PullRequest == 0 {
		return nil, errors.New("the event that started this run concerns no pull request")
	}
	pr, err := j.hub.PullRequest(ctx, j.runner.Event.PullRequest)
	if err != nil {
		return nil, err
	}
	p := &pull{Job: j, pr: pr, head: git.Hash(pr.Head)}
	// A closed pull request's base branch may be gone.
	base := pr.Base
	if !pr.Open {
		base = pr.DefaultBranch
	}
	if err := j.git.Fetch(ctx, j.remote(), []git.Hash{p.head}, slices.Compact([]string{base, pr.DefaultBranch})); err != nil {
		return nil, err
	}
	if p.base, err = j.git.Branch(ctx, base); err != nil {
		return nil, err
	}
	if p.trunk = p.base; base != pr.DefaultBranch {
		if p.trunk, err = j.git.Branch(ctx, pr.DefaultBranch); err != nil {
			return nil, err
		}
	}
	p.ledger, err = j.records.Ledger(ctx, pr.Number, pr.Head)
	return p, err
}

func (j *Job) remote() git.Remote {
	return git.Remote{URL: j.links.Repo + ".git", Token: j.runner.Token}
}

func (p *pull) allRoutings(ctx context.Context) ([]*records.Routing, error) {
	return p.routings.get(func() ([]*records.Routing, error) { return p.records.Routings(ctx, p.pr.Number) })
}

// allPushes reads the branch's activity record, and marks the pushes that only catch up with the default branch.
// Another base does not count: anyone may have pushed to that.
func (p *pull) allPushes(ctx context.Context) ([]gate.Push, error) {
	return p.pushes.get(func() ([]gate.Push, error) {
		pushes, err := p.hub.PushesTo(ctx, p.pr.Branch, p.pr.Head)
		if err != nil {
			return nil, err
		}
		contributed := map[registry.Login]bool{p.pr.Author: true}
		for i, push := range pushes {
			if push.Before == "" || contributed[push.By] {
				continue
			}
			if pushes[i].FollowsBase, err = p.followsTrunk(ctx, git.Hash(push.Before), git.Hash(push.After)); err != nil {
				return nil, err
			}
			contributed[push.By] = !pushes[i].FollowsBase
		}
		return pushes, nil
	})
}

func (p *pull) followsTrunk(ctx context.Context, before, after git.Hash) (bool, error) {
	// A forced push drops commits. If GitHub no longer has them, the push cannot be checked, and makes a contributor.
	if err := p.git.Fetch(ctx, p.remote(), []git.Hash{before, after}, nil); errors.Is(err, git.ErrGone) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	if merges, err := p.git.IsCleanMerge(ctx, before, after, p.trunk); merges || err != nil {
		return merges, err
	}
	return p.git.IsCleanRebase(ctx, before, after, p.trunk)
}

// fetchEarlier brings in a commit that was once the head. It reports whether GitHub still has it.
func (p *pull) fetchEarlier(ctx context.Context, commit gate.Commit) (bool, error) {
	return p.fetched.get(commit, func() (bool, error) {
		if commit == p.pr.Head {
			return true, nil
		}
		err := p.git.Fetch(ctx, p.remote(), []git.Hash{git.Hash(commit)}, nil)
		if errors.Is(err, git.ErrGone) {
			p.log.Printf("Commit %s cannot be compared with the head: %v", commit.Short(), err)
			return false, nil
		}
		return err == nil, err
	})
}

func (p *pull) team(ctx context.Context, name registry.TeamName) (gate.Team, error) {
	return p.teams.get(name, func() (gate.Team, error) { return p.readTeam(ctx, p.registry().Teams[name]) })
}

func (p *pull) runEnded(ctx context.Context, run records.Run) (bool, error) {
	if run == p.run {
		return false, nil
	}
	return p.ended.get(run, func() (bool, error) { return p.hub.RunEnded(ctx, run.ID, run.Attempt, p.run.ID) })
}

// inputsAt fingerprints a workspace's inputs at the head and at earlier commits. One that GitHub no longer has
// stays unknown, which the gate takes as different.
func (p *pull) inputsAt(ctx context.Context, workspace *registry.Workspace, wholeTree bool, earlier []gate.Commit) (gate.InputsAt, error) {
	inputs := gate.InputsAt{}
	for _, commit := range append(earlier, p.pr.Head) {
		if _, known := inputs[commit]; known {
			continue
		}
		if there, err := p.fetchEarlier(ctx, commit); err != nil {
			return nil, err
		} else if !there {
			continue
		}
		found, err := p.inputs(ctx, workspace, git.Hash(commit), wholeTree)
		if err != nil {
			return nil, err
		}
		inputs[commit] = gate.Inputs(found.Hash)
	}
	return inputs, nil
}
