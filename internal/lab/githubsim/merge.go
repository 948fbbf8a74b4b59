package githubsim

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// MergeMethod is how a pull request's commits reach its base.
type MergeMethod string

// The methods of GitHub's merge button.
const (
	MergeCommit MergeMethod = ""
	Squash      MergeMethod = "squash"
	Rebase      MergeMethod = "rebase"
)

// QueueBot pushes what a merge queue merges.
const QueueBot = "github-merge-queue[bot]"

// Merge merges a pull request into its base, as its author unless a user is named, and deletes its branch. The events
// are the close and, for the default branch, the push.
func (s *Server) Merge(ctx context.Context, user string, number int, method MergeMethod) ([]Event, error) {
	var pushes []Event
	closed, err := s.withOpenPull(number, func(p *pull) (Event, error) {
		before := s.branches[p.base]
		if err := s.mergeOnto(ctx, before, p, user, method); err != nil {
			return Event{}, err
		}
		s.moved(p.base, p.mergeCommit, p.mergedBy, "pr_merge")
		if p.base == DefaultBranch {
			pushes = append(pushes, s.pushEvent(p.mergedBy, before))
		}
		return s.closed(p, p.mergedBy), s.deleteBranch(ctx, p, p.mergedBy)
	})
	return append([]Event{closed}, pushes...), err
}

// MergeByQueue merges pull requests into the default branch with one push of the merge queue's. Each counts as merged
// by whoever queued it: its author, unless a user is named. The events are the closes and the push.
func (s *Server) MergeByQueue(ctx context.Context, user string, numbers ...int) ([]Event, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var queued []*pull
	for _, number := range numbers {
		p, err := s.pull(number)
		if err != nil {
			return nil, err
		}
		if !p.closed.IsZero() || p.base != DefaultBranch || slices.Contains(queued, p) {
			return nil, fmt.Errorf("pull request %d cannot join the queue of %s", number, DefaultBranch)
		}
		queued = append(queued, p)
	}
	before := s.branches[DefaultBranch]
	tip := before
	var events []Event
	for _, p := range queued {
		if err := s.mergeOnto(ctx, tip, p, user, MergeCommit); err != nil {
			return nil, err
		}
		tip, events = p.mergeCommit, append(events, s.closed(p, QueueBot))
		if err := s.deleteBranch(ctx, p, QueueBot); err != nil {
			return nil, err
		}
	}
	s.moved(DefaultBranch, tip, QueueBot, "merge_queue_merge")
	return append(events, s.pushEvent(QueueBot, before)), nil
}

// mergeOnto puts a pull request on top of a commit of its base, and notes that in the pull request.
func (s *Server) mergeOnto(ctx context.Context, base string, p *pull, user string, method MergeMethod) error {
	user = cmp.Or(user, p.author)
	head, err := s.mergeBy(ctx, method, user, base, p)
	if err != nil {
		return err
	}
	landed, err := s.git.run(ctx, nil, "rev-list", base+".."+head)
	p.mergeCommit, p.mergedBy, p.landed = head, user, strings.Fields(landed)
	return err
}

func (s *Server) mergeBy(ctx context.Context, method MergeMethod, user, base string, p *pull) (string, error) {
	refs := []string{heads + p.base}
	switch method {
	case Squash:
		return s.git.squash(ctx, refs, p.author, fmt.Sprintf("%s (#%d)", p.title, p.number), base, p.head)
	case Rebase:
		return s.git.rebase(ctx, refs[0], user, base, p.head)
	}
	return s.git.merge(ctx, refs, user, fmt.Sprintf("Merge pull request #%d", p.number), base, p.head)
}

// deleteBranch leaves refs/pull/N/head, and spares a branch that an open pull request is based on.
func (s *Server) deleteBranch(ctx context.Context, p *pull, user string) error {
	if p.fork || slices.ContainsFunc(s.pulls, func(other *pull) bool { return other.base == p.branch && other.closed.IsZero() }) {
		return nil
	}
	s.moved(p.branch, noCommit, user, "branch_deletion")
	delete(s.branches, p.branch)
	_, err := s.git.run(ctx, nil, "update-ref", "-d", heads+p.branch)
	return err
}

// listCommitsPulls gives the pull request that merged a commit, or those that are open and have it as their head.
func (s *Server) listCommitsPulls(r *http.Request) reply {
	commit := r.PathValue("commit")
	return page(r, slices.DeleteFunc(slices.Clone(s.pulls), func(p *pull) bool {
		return !slices.Contains(p.landed, commit) && (p.head != commit || !p.closed.IsZero())
	}), s.listedPullShape)
}
