package pullrequest

import (
	"context"
	"errors"

	"github.com/rpp-project/rpp/internal/actions"
	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/github"
	"github.com/rpp-project/rpp/internal/pipeline/facts"
	"github.com/rpp-project/rpp/internal/pipeline/green"
	"github.com/rpp-project/rpp/internal/pipeline/job"
	"github.com/rpp-project/rpp/internal/progress"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/render"
)

// maxRedraws bounds how often one run starts again because another recorded something meanwhile.
const maxRedraws = 4

// publisher writes to the pull request: the plan comment, replies and statuses. Only route and report have one.
type publisher struct {
	env *job.Env
	// job is nil until the job has reached AWS. A failure can be reported without.
	job *job.Job
	// replied and applyStatusSet keep a later failure from contradicting what has been said.
	replied, applyStatusSet bool
	// posted is the plan comment that this job created, if it did.
	posted int64
	// turn is that of the status last published, if any.
	turn gate.Turn
}

func (w *publisher) enter(ctx context.Context) (_ *job.Job, err error) {
	w.job, err = w.env.Enter(ctx, registry.Plan)
	return w.job, err
}

// publishStatus brings the comment and the statuses up to date. What went out of date while it was worked out is not
// shown, and what did so while it was written is worked out again, so an older run never has the last word.
func (w *publisher) publishStatus(ctx context.Context, pr *facts.PullRequest) (err error) {
	// unsure is a commit that this job has given a success which may no longer hold.
	var unsure gate.Commit
	defer func() {
		if unsure != "" {
			err = errors.Join(err, w.setStatuses(ctx, unsure, applyStatus(github.Pending, "Something changed meanwhile. Comment `rpp plan`")))
		}
	}()
	for range maxRedraws {
		status, err := statusOf(ctx, w.job, pr)
		if err != nil {
			return err
		}
		current, err := pr.IsCurrent(ctx)
		if err == nil && current {
			if err = w.write(ctx, pr, status); err == nil {
				unsure = ""
				current, err = pr.IsCurrent(ctx)
			}
		}
		if err == nil && current && pr.Open && len(status.Workspaces) > 0 && applyStatusOf(status).State == github.Success {
			if current, err = pr.IsStillGreen(ctx); !current {
				unsure = pr.Head
			}
		}
		if err != nil {
			return err
		}
		if current {
			w.turn = status.Turn()
			return w.repairOthers(ctx, pr, status)
		}
		if pr, err = facts.Load(ctx, w.job); err != nil {
			return err
		}
	}
	w.env.Log.Printf("Other runs keep recording results. The last of them will write the comment.")
	return nil
}

// repairOthers takes back any success that this pull request's applies have made untrue, and that is still there.
func (w *publisher) repairOthers(ctx context.Context, pr *facts.PullRequest, status render.PullRequestStatus) error {
	var workspaces []*registry.Workspace
	for _, workspace := range status.Workspaces {
		workspaces = append(workspaces, workspace.Workspace)
	}
	applied, err := pr.Applied(ctx, workspaces)
	if err != nil {
		return err
	}
	return green.AfterApply(ctx, w.job, pr.Number, applied)
}

func (w *publisher) write(ctx context.Context, pr *facts.PullRequest, status render.PullRequestStatus) error {
	// Its head is the default branch's, whose statuses are not one pull request's to set.
	if pr.InDefaultBranch() {
		return w.writeComment(ctx, pr, status)
	}
	apply, err := w.applyStatusForCommit(ctx, pr, status)
	if err != nil {
		return err
	}
	// A closed pull request's last comment is the better record.
	if pr.Open {
		err = w.writeComment(ctx, pr, status)
	}
	if err == nil {
		err = w.setStatuses(ctx, pr.Head, planStatusOf(status))
	}
	// What was applied is known, whether or not the plans could be shown. A merge applies only a plan that was.
	if err != nil && apply.State == github.Success && len(status.At(progress.Cleared)) > 0 {
		apply = applyAwaitsPlan
	}
	unset := w.setStatuses(ctx, pr.Head, apply)
	w.applyStatusSet = unset == nil
	return errors.Join(err, unset)
}

// applyStatusForCommit withholds success from a commit that has changes for the default branch, when the pull request
// has another base. A status belongs to the commit, so a second pull request from the same branch would show it too.
func (w *publisher) applyStatusForCommit(ctx context.Context, pr *facts.PullRequest, status render.PullRequestStatus) (github.Status, error) {
	apply := applyStatusOf(status)
	if apply.State != github.Success || pr.Base == pr.DefaultBranch || !pr.Open {
		return apply, nil
	}
	diff, err := w.job.Analysis.Between(ctx, pr.DefaultTip, pr.HeadCommit)
	if len(diff.Workspaces) > 0 {
		apply = applyStatus(github.Pending, "Only a pull request onto "+pr.DefaultBranch+" is applied")
	}
	return apply, err
}

// writeComment writes the plan comment, and then records what it shows. Only a recorded comment version can be approved.
func (w *publisher) writeComment(ctx context.Context, pr *facts.PullRequest, status render.PullRequestStatus) error {
	history, err := pr.CommentHistory(ctx)
	if err != nil {
		return err
	}
	if err := w.withdrawDuplicate(ctx, history.Live.Comment); err != nil {
		return err
	}
	exists := history.Live.Comment != 0
	if !exists && len(status.Workspaces)+len(status.Unregistered) == 0 {
		return nil
	}
	version := gate.CommentVersion{Replaced: history.Live, Plans: map[registry.WorkspaceName]gate.ShownPlan{}}
	for _, workspace := range status.Workspaces {
		if workspace.ShowsPlan() {
			version.Plans[workspace.Workspace.Name] = workspace.Result.Shown()
		}
	}
	body, cut := render.Comment(status, render.CommentLimit, w.env.RunLink())
	if cut {
		whole, _ := render.Comment(status, actions.SummaryLimit/2, w.env.RunLink())
		if err := w.env.Runner.AddSummary(whole); err != nil {
			return err
		}
	}
	if history.Shows(body, version.Plans) {
		return nil
	}

	var comment gate.Comment
	if exists {
		comment, err = w.env.GitHub.RewriteComment(ctx, history.Live.Comment, body)
	} else {
		comment, err = w.env.GitHub.AddComment(ctx, pr.Number, body)
		w.posted = comment.ID
	}
	if err != nil {
		return err
	}
	version.Revision = gate.RevisionOf(comment)
	return w.job.Records.SaveCommentVersion(ctx, pr.Number, w.env.Run, len(history.Versions)+history.Unread, version)
}

// replyAndShow answers a command, and brings the comment up to date. Bad news goes first, since it may be the only word
// of a state to restore. Good news waits for the comment, which knows who must act next.
func (w *publisher) replyAndShow(ctx context.Context, reply render.Reply, show func() error) error {
	if !reply.IsGoodNews() {
		return errors.Join(w.reply(ctx, reply), show())
	}
	return errors.Join(show(), w.reply(ctx, reply))
}

// reply answers the run's command.
func (w *publisher) reply(ctx context.Context, reply render.Reply) error {
	reply.Run, reply.Links, reply.Turn = w.env.Run, w.env.Links, w.turn
	if w.job != nil {
		reply.Registry = w.job.Registry()
	}
	body, cut := reply.Text(render.CommentLimit)
	var unwritten error
	if cut {
		whole, _ := reply.Text(actions.SummaryLimit / 3)
		unwritten = w.env.Runner.AddSummary(whole)
	}
	_, err := w.env.GitHub.AddComment(ctx, w.env.Runner.Event.PullRequest, body)
	w.replied = err == nil
	return errors.Join(err, unwritten)
}

// withdrawDuplicate empties the plan comment that this job posted, if another run posted the lasting one meanwhile.
func (w *publisher) withdrawDuplicate(ctx context.Context, live int64) error {
	if w.posted == 0 || w.posted == live {
		return nil
	}
	_, err := w.env.GitHub.RewriteComment(ctx, w.posted, "A newer run's comment shows the plan.")
	w.posted = 0
	return err
}
