package githubsim

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
)

const (
	noCommit = "0000000000000000000000000000000000000000"
	heads    = "refs/heads/"
)

// Proposal is a pull request to open.
type Proposal struct {
	Change
	Fork, Draft bool
	// Base is the default branch when empty. A new one starts as a copy of the default branch.
	Base string
}

type pull struct {
	id            int64
	number        int
	title, author string
	branch, head  string
	base          string
	// baseHead is the base's head at the last push. GitHub does not move it when the base moves.
	baseHead                 string
	fork, draft              bool
	created, updated, closed time.Time
	mergeCommit, mergedBy    string
	// landed holds the commits that its merge put on the base.
	landed                []string
	reviews               []*review
	lastPush, lastComment *Event
}

// refs lists the refs that follow the head. A fork's branch is not in this repository.
func (p *pull) refs() []string {
	refs := []string{fmt.Sprintf("refs/pull/%d/head", p.number)}
	if p.fork {
		return refs
	}
	return append(refs, heads+p.branch)
}

type activity struct {
	id                 int64
	kind, ref          string
	actor              string
	before, afterwards string
	at                 time.Time
}

// moved notes a branch's new head.
func (s *Server) moved(branch, head, actor, kind string) {
	before, exists := s.branches[branch]
	if !exists {
		before, kind = noCommit, "branch_creation"
	}
	s.branches[branch] = head
	s.activity = append(s.activity, activity{s.nextID(), kind, heads + branch, actor, before, head, s.config.Clock.Now()})
}

func (s *Server) pull(number int) (*pull, error) {
	i := slices.IndexFunc(s.pulls, func(p *pull) bool { return p.number == number })
	if i < 0 {
		return nil, fmt.Errorf("there is no pull request %d: %d opened so far", number, len(s.pulls))
	}
	return s.pulls[i], nil
}

// withPull runs an action on a pull request under the server's lock.
func withPull[T any](s *Server, number int, action func(*pull) (T, error)) (T, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	p, err := s.pull(number)
	if err != nil {
		var none T
		return none, err
	}
	return action(p)
}

func (s *Server) withOpenPull(number int, action func(*pull) (Event, error)) (Event, error) {
	return withPull(s, number, func(p *pull) (Event, error) {
		if !p.closed.IsZero() {
			return Event{}, fmt.Errorf("pull request %d is closed", number)
		}
		return action(p)
	})
}

// Land commits straight to the default branch, and loses the event.
func (s *Server) Land(ctx context.Context, user string, change Change) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.land(ctx, user, change)
}

// PushDirectly commits straight to the default branch.
func (s *Server) PushDirectly(ctx context.Context, user string, change Change) (Event, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	before := s.branches[DefaultBranch]
	if err := s.land(ctx, user, change); err != nil {
		return Event{}, err
	}
	return s.pushEvent(user, before), nil
}

func (s *Server) land(ctx context.Context, user string, change Change) error {
	change.Author = cmp.Or(change.Author, user)
	head, err := s.git.commit(ctx, []string{heads + DefaultBranch}, s.branches[DefaultBranch], change)
	if err != nil {
		return err
	}
	s.moved(DefaultBranch, head, user, "push")
	return nil
}

// Open pushes a branch from the default branch and opens a pull request.
func (s *Server) Open(ctx context.Context, user string, proposal Proposal) (Event, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	start, number := s.branches[DefaultBranch], s.nextNumber()
	p := &pull{
		id: s.nextID(), number: number, title: proposal.Message, author: user, created: s.config.Clock.Now(),
		branch: fmt.Sprintf("change-%d", number), base: cmp.Or(proposal.Base, DefaultBranch),
		fork: proposal.Fork, draft: proposal.Draft,
	}
	if _, exists := s.branches[p.base]; !exists {
		if _, err := s.git.run(ctx, nil, "update-ref", heads+p.base, start); err != nil {
			return Event{}, err
		}
		s.moved(p.base, start, user, "push")
	}
	proposal.Author = cmp.Or(proposal.Author, user)
	head, err := s.git.commit(ctx, p.refs(), start, proposal.Change)
	if err != nil {
		return Event{}, err
	}
	s.pulls = append(s.pulls, p)
	return s.pushed(p, user, head, "push"), nil
}

// Push adds a commit to a pull request.
func (s *Server) Push(ctx context.Context, user string, number int, change Change) (Event, error) {
	return s.withOpenPull(number, func(p *pull) (Event, error) {
		return s.commitTo(ctx, p, user, p.head, change, "push")
	})
}

// ForcePush replaces a pull request's commits with one on top of the default branch.
func (s *Server) ForcePush(ctx context.Context, user string, number int, change Change) (Event, error) {
	return s.withOpenPull(number, func(p *pull) (Event, error) {
		return s.commitTo(ctx, p, user, s.branches[DefaultBranch], change, "force_push")
	})
}

func (s *Server) commitTo(ctx context.Context, p *pull, user, parent string, change Change, kind string) (Event, error) {
	change.Author = cmp.Or(change.Author, user)
	head, err := s.git.commit(ctx, p.refs(), parent, change)
	if err != nil {
		return Event{}, err
	}
	return s.pushed(p, user, head, kind), nil
}

// Update merges the default branch into a pull request, and carries its approvals forward to the merge.
func (s *Server) Update(ctx context.Context, user string, number int) (Event, error) {
	return s.withOpenPull(number, func(p *pull) (Event, error) {
		message := fmt.Sprintf("Merge branch '%s' into %s", DefaultBranch, p.branch)
		head, err := s.git.merge(ctx, p.refs(), user, message, p.head, s.branches[DefaultBranch])
		if err != nil {
			return Event{}, err
		}
		for _, r := range p.reviews {
			if r.verdict == Approved {
				r.commit = head
			}
		}
		return s.pushed(p, user, head, "push"), nil
	})
}

func (s *Server) pushed(p *pull, user, head, kind string) Event {
	before := p.head
	p.head, p.baseHead, p.updated = head, s.branches[p.base], s.config.Clock.Now()
	if !p.fork {
		s.moved(p.branch, head, user, kind)
	}
	payload := object{"action": "opened"}
	if before != "" {
		payload = object{"action": "synchronize", "before": before, "after": head}
	}
	event := s.pullEvent(p, user, payload)
	p.lastPush = &event
	return event
}

// Retarget makes the default branch a pull request's base.
func (s *Server) Retarget(user string, number int) (Event, error) {
	return s.withOpenPull(number, func(p *pull) (Event, error) {
		if p.base == DefaultBranch {
			return Event{}, fmt.Errorf("the base of pull request %d is %s already", number, DefaultBranch)
		}
		changes := object{"base": object{"ref": object{"from": p.base}, "sha": object{"from": p.baseHead}}}
		p.base, p.baseHead, p.updated = DefaultBranch, s.branches[DefaultBranch], s.config.Clock.Now()
		return s.pullEvent(p, user, object{"action": "edited", "changes": changes}), nil
	})
}

// ClosePull closes a pull request without merging it.
func (s *Server) ClosePull(number int) (Event, error) {
	return s.withOpenPull(number, func(p *pull) (Event, error) { return s.closed(p, p.author), nil })
}

func (s *Server) closed(p *pull, user string) Event {
	p.closed = s.config.Clock.Now()
	p.updated = p.closed
	return s.pullEvent(p, user, object{"action": "closed"})
}

// Reopen opens a closed pull request again.
func (s *Server) Reopen(number int) (Event, error) {
	return withPull(s, number, func(p *pull) (Event, error) {
		if p.closed.IsZero() || p.mergeCommit != "" {
			return Event{}, fmt.Errorf("pull request %d is open or merged", number)
		}
		p.closed, p.updated = time.Time{}, s.config.Clock.Now()
		return s.pullEvent(p, p.author, object{"action": "reopened"}), nil
	})
}

// Head gives a pull request's head commit.
func (s *Server) Head(number int) (string, error) {
	return withPull(s, number, func(p *pull) (string, error) { return p.head, nil })
}

// isBot knows Copilot, whose login lacks the ending of other apps.
func isBot(login string) bool {
	return strings.HasSuffix(strings.ToLower(login), "[bot]") || strings.EqualFold(login, "Copilot")
}
