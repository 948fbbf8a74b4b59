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

// Merge merges a pull request into its base, as its author unless a user is named, and deletes its branch. The events
// are the close and, for the default branch, the push.
func (s *Server) Merge(ctx context.Context, user string, number int, method MergeMethod) ([]Event, error) {
	var pushes []Event
	closed, err := s.withOpenPull(number, func(p *pull) (Event, error) {
		user, before := cmp.Or(user, p.author), s.branches[p.base]
		head, err := s.mergeBy(ctx, method, user, p)
		if err != nil {
			return Event{}, err
		}
		landed, err := s.git.run(ctx, nil, "rev-list", before+".."+head)
		if err != nil {
			return Event{}, err
		}
		s.moved(p.base, head, user, "pr_merge")
		p.mergeCommit, p.mergedBy, p.landed = head, user, strings.Fields(landed)
		if p.base == DefaultBranch {
			pushes = append(pushes, s.pushEvent(user, before))
		}
		return s.closed(p, user), s.deleteBranch(ctx, p, user)
	})
	return append([]Event{closed}, pushes...), err
}

func (s *Server) mergeBy(ctx context.Context, method MergeMethod, user string, p *pull) (string, error) {
	refs, base := []string{heads + p.base}, s.branches[p.base]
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
