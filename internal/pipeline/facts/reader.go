package facts

import (
	"context"
	"slices"

	"github.com/rpp-project/rpp/internal/git"
	"github.com/rpp-project/rpp/internal/github"
	"github.com/rpp-project/rpp/internal/memo"
	"github.com/rpp-project/rpp/internal/pipeline/job"
)

// Reader loads one pull request again and again, for a job that applies one workspace after another.
type Reader struct {
	job *job.Job
	// asMerged has it load as LoadAsMerged does.
	asMerged bool
	last     *PullRequest
	isFresh  bool
}

// NewReader reads nothing yet.
func NewReader(j *job.Job, asMerged bool) *Reader { return &Reader{job: j, asMerged: asMerged} }

// Fresh gives the pull request as it is now. While nothing changes, one call to GitHub shows that.
func (r *Reader) Fresh(ctx context.Context) (*PullRequest, error) {
	r.isFresh = true
	confirmation := r.confirm(ctx)
	if confirmation == nil {
		p, err := Load(ctx, r.job)
		return r.keep(ctx, p, err)
	}
	p := r.carried()
	p.ReadAt, p.conversation.edits = confirmation.At, confirmation.Edits
	return r.keep(ctx, p, fetchCommits(ctx, p))
}

// confirm gives nil unless GitHub says that all of the last load still holds.
func (r *Reader) confirm(ctx context.Context) *github.Confirmation {
	if r.last == nil {
		return nil
	}
	reviews, hasReviews := r.last.reviews.Known()
	comments, hasComments := r.last.conversation.comments.Known()
	if !hasReviews || !hasComments {
		return nil
	}
	confirmation, err := r.job.GitHub.Confirm(ctx, github.Seen{PullRequest: r.last.PullRequest, Reviews: reviews, Comments: comments})
	if err != nil {
		r.job.Log.Printf("%v. Reading it piece by piece.", err)
	}
	return confirmation
}

// Recent reads git and the records afresh, and keeps what GitHub last told this job. It is enough to prepare an apply.
func (r *Reader) Recent(ctx context.Context) (*PullRequest, error) {
	if r.last == nil {
		return r.Fresh(ctx)
	}
	r.isFresh = false
	p := r.carried()
	p.conversation.edits, p.teams = r.last.conversation.edits, r.last.teams.Answered()
	return r.keep(ctx, p, fetchCommits(ctx, p))
}

// IsFresh reports whether the last load asked GitHub.
func (r *Reader) IsFresh() bool { return r.isFresh }

// carried has GitHub's answers about the pull request itself, and nothing that was worked out from them.
func (r *Reader) carried() *PullRequest {
	last := r.last
	p := newPullRequest(r.job, last.PullRequest)
	// Loading a merged pull request has moved its head to the default branch.
	p.setHead(git.Hash(p.BranchHead()))
	p.reviews, p.inPerson = last.reviews.Answered(), last.inPerson.Answered()
	// A record that had not caught up with the head may have by now.
	if pushes, _ := last.activity.Known(); len(pushes) > 0 && pushes[0].After == p.BranchHead() {
		p.activity = memo.Of(pushes)
	}
	if comments, known := last.conversation.comments.Known(); known {
		p.conversation.comments = memo.Of(slices.Clone(comments))
	}
	return p
}

// keep finishes a load. One that failed leaves nothing to carry over.
func (r *Reader) keep(ctx context.Context, p *PullRequest, err error) (*PullRequest, error) {
	if err == nil && r.asMerged {
		err = takeAsMerged(ctx, p)
	}
	if r.last = p; err != nil {
		r.last = nil
	}
	return r.last, err
}
