package pipeline

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/rpp-project/rpp/internal/actions"
	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/git"
	"github.com/rpp-project/rpp/internal/github"
	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/render"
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
	showings memo[[]gate.Showing]
	routings memo[[]*records.Routing]
	added    memo[map[string][]git.LineRange]
	teams    memos[registry.TeamName, gate.Team]
	writers  memos[registry.Login, bool]
	open     memos[int, bool]
	ended    memos[records.Run, bool]
	fetched  memos[git.Hash, struct{}]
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

func (p *pull) allComments(ctx context.Context) ([]gate.Comment, error) {
	return p.comments.get(func() ([]gate.Comment, error) { return p.hub.Comments(ctx, p.pr.Number) })
}

func (p *pull) allRoutings(ctx context.Context) ([]*records.Routing, error) {
	return p.routings.get(func() ([]*records.Routing, error) { return p.records.Routings(ctx, p.pr.Number) })
}

// command reads the command that started the run from GitHub. The error is a gate.Refusals when there is none.
func (p *pull) command(ctx context.Context) (gate.Command, error) {
	event := p.runner.Event
	if event.Name != actions.IssueComment {
		return gate.Command{}, gate.Refuse(gate.BadCommand, "No comment started this run.", "Write the command as a comment.")
	}
	comments, err := p.allComments(ctx)
	if err != nil {
		return gate.Command{}, err
	}
	i := slices.IndexFunc(comments, func(comment gate.Comment) bool { return comment.ID == event.CommentID })
	// An edit in the second of the comment's making leaves its times equal, and only its text tells.
	if i < 0 || comments[i].Body != event.CommentBody {
		return gate.Command{}, gate.Refuse(gate.BadCommand, "The comment was edited or deleted, so it is not a command.", "Write a new comment.")
	}
	command, refusals := gate.ParseCommand(comments[i])
	if refusals != nil {
		return gate.Command{}, refusals
	}
	return command, nil
}

// allPushes reads the branch's activity record, and marks the pushes that only merge the default branch. Another base
// does not count: anyone may have pushed to that.
func (p *pull) allPushes(ctx context.Context) ([]gate.Push, error) {
	return p.pushes.get(func() ([]gate.Push, error) {
		pushes, err := p.hub.PushesTo(ctx, p.pr.Branch, p.pr.Head)
		for i, push := range pushes {
			if err == nil && push.Before != "" && push.By != p.pr.Author {
				pushes[i].MergesBase, err = p.git.IsCleanMerge(ctx, git.Hash(push.Before), git.Hash(push.After), p.trunk)
			}
			// A commit that a later forced push dropped cannot be checked. Its pusher stays a contributor.
			if errors.Is(err, git.ErrGone) {
				err = nil
			}
		}
		return pushes, err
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

// display gives every showing, and the plan comment as it stands.
func (p *pull) display(ctx context.Context) (gate.Display, error) {
	showings, err := p.showings.get(func() ([]gate.Showing, error) { return p.records.Showings(ctx, p.pr.Number) })
	if err != nil {
		return gate.Display{}, err
	}
	comments, err := p.allComments(ctx)
	if err != nil {
		return gate.Display{}, err
	}
	display := gate.Display{Showings: showings}
	i := -1
	if len(showings) > 0 {
		i = slices.IndexFunc(comments, func(c gate.Comment) bool { return c.ID == showings[len(showings)-1].Revision.Comment })
	}
	if i < 0 {
		// A job may have died between posting the comment and recording it.
		i = slices.IndexFunc(comments, func(c gate.Comment) bool { return c.By == github.Self && strings.HasPrefix(c.Body, render.Marker) })
	}
	if i >= 0 {
		display.Live = gate.RevisionOf(comments[i])
	}
	return display, nil
}

// inputsAt fingerprints a workspace's inputs at the head and at earlier commits. One that GitHub no longer has
// stays unknown, which the gate takes as different.
func (p *pull) inputsAt(ctx context.Context, workspace *registry.Workspace, wholeTree bool, earlier []gate.Commit) (gate.InputsAt, error) {
	inputs := gate.InputsAt{}
	for _, commit := range append(earlier, p.pr.Head) {
		if _, known := inputs[commit]; known {
			continue
		}
		hash := git.Hash(commit)
		_, unfetched := p.fetched.get(hash, func() (struct{}, error) {
			if hash == p.head {
				return struct{}{}, nil
			}
			return struct{}{}, p.git.Fetch(ctx, p.remote(), []git.Hash{hash}, nil)
		})
		if errors.Is(unfetched, git.ErrGone) {
			p.log.Printf("Commit %s cannot be compared with the head: %v", commit.Short(), unfetched)
			continue
		} else if unfetched != nil {
			return nil, unfetched
		}
		found, err := p.inputs(ctx, workspace, hash, wholeTree)
		if err != nil {
			return nil, err
		}
		inputs[commit] = gate.Inputs(found.Hash)
	}
	return inputs, nil
}
