package facts

import (
	"context"
	"slices"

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
	if r.isFresh = true; r.last == nil {
		return r.keep(r.load(ctx, nil))
	}
	reviews, hasReviews := r.last.reviews.Known()
	comments, hasComments := r.last.conversation.comments.Known()
	if !hasReviews || !hasComments {
		return r.keep(r.load(ctx, nil))
	}
	confirmation, err := r.job.GitHub.Confirm(ctx, github.Seen{PullRequest: r.last.asRead, Reviews: reviews, Comments: comments})
	if err != nil {
		r.job.Log.Printf("%v. Reading it piece by piece.", err)
	}
	if confirmation == nil {
		return r.keep(r.load(ctx, nil))
	}
	p := r.carried()
	p.asRead.ReadAt, p.conversation.edits = confirmation.At, confirmation.Edits
	return r.keep(r.load(ctx, p))
}

// Recent reads git and the records afresh, and keeps what GitHub last told this job. It is enough to prepare an apply.
func (r *Reader) Recent(ctx context.Context) (*PullRequest, error) {
	if r.last == nil {
		return r.Fresh(ctx)
	}
	r.isFresh = false
	p := r.carried()
	p.conversation.edits, p.teams = r.last.conversation.edits, r.last.teams.Answered()
	return r.keep(r.load(ctx, p))
}

// IsFresh reports whether the last load asked GitHub.
func (r *Reader) IsFresh() bool { return r.isFresh }

// carried has GitHub's answers about the pull request itself, and nothing that was worked out from them.
func (r *Reader) carried() *PullRequest {
	last := r.last
	p := newPullRequest(r.job, last.asRead)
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

func (r *Reader) load(ctx context.Context, p *PullRequest) (_ *PullRequest, err error) {
	if p == nil {
		p, err = Load(ctx, r.job)
	} else {
		err = fetchCommits(ctx, p)
	}
	if err != nil || !r.asMerged {
		return p, err
	}
	return p, takeAsMerged(ctx, p)
}

func (r *Reader) keep(p *PullRequest, err error) (*PullRequest, error) {
	if r.last = p; err != nil {
		r.last = nil
	}
	return r.last, err
}
