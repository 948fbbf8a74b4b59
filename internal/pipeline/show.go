package pipeline

import (
	"context"
	"errors"

	"github.com/rpp-project/rpp/internal/actions"
	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/github"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/render"
)

// maxRedraws bounds how often one run starts again because another recorded something meanwhile.
const maxRedraws = 4

// conclude brings the comment and the statuses up to date. A board that went out of date while it was drawn is not
// shown, and one that did so while it was written is drawn again: an older run leaves no older news behind.
func (p *pull) conclude(ctx context.Context) error {
	for range maxRedraws {
		affects, err := p.wholeScope(ctx)
		if err != nil {
			return err
		}
		board, err := p.board(ctx, affects)
		if err != nil {
			return err
		}
		current, err := p.isCurrent(ctx)
		if err == nil && current {
			if err = p.show(ctx, board); err == nil {
				current, err = p.isCurrent(ctx)
			}
		}
		if err != nil || current {
			return err
		}
		if p, err = p.look(ctx); err != nil {
			return err
		}
	}
	p.log.Printf("Other runs keep recording results. The last of them will write the comment.")
	return nil
}

// isCurrent reports whether the head and the records are still those of this look.
func (p *pull) isCurrent(ctx context.Context) (bool, error) {
	pr, err := p.hub.PullRequest(ctx, p.pr.Number)
	if err != nil || pr.Head != p.pr.Head {
		return false, err
	}
	ledger, err := p.records.Ledger(ctx, pr.Number, pr.Head)
	return err == nil && ledger.Same(p.ledger), err
}

func (p *pull) show(ctx context.Context, board render.Board) error {
	apply, err := p.applyStatusForCommit(ctx, board)
	if err != nil {
		return err
	}
	// A merged pull request has no diff left, so its last comment is the better record.
	if p.pr.Open {
		err = p.showComment(ctx, board)
	}
	if err == nil {
		err = p.setStatuses(ctx, p.pr.Head, planStatusOf(board))
	}
	// What was applied is known, whether or not the plans could be shown.
	unset := p.setStatuses(ctx, p.pr.Head, apply)
	p.applyStatusSet = unset == nil
	return errors.Join(err, unset)
}

// applyStatusForCommit withholds success from a commit that has changes for the default branch, when the pull request
// has another base. A status belongs to the commit, so a second pull request from the same branch would show it too.
func (p *pull) applyStatusForCommit(ctx context.Context, board render.Board) (github.Status, error) {
	status := applyStatusOf(board)
	if status.State != github.Success || p.pr.Base == p.pr.DefaultBranch || !p.pr.Open {
		return status, nil
	}
	diff, err := p.analysis.Between(ctx, p.trunk, p.head)
	if len(diff.Workspaces) > 0 {
		status = applyStatus(github.Pending, "Only a pull request onto "+p.pr.DefaultBranch+" is applied")
	}
	return status, err
}

// showComment writes the plan comment, and then records what it shows. Only a recorded showing can be approved.
func (p *pull) showComment(ctx context.Context, board render.Board) error {
	display, err := p.display(ctx)
	if err != nil {
		return err
	}
	if err := p.withdrawDuplicate(ctx, display.Live.Comment); err != nil {
		return err
	}
	exists := display.Live.Comment != 0
	if !exists && len(board.Workspaces)+len(board.Unregistered) == 0 {
		return nil
	}
	showing := gate.Showing{Replaced: display.Live, Plans: map[registry.WorkspaceName]gate.ShownPlan{}}
	for _, standing := range board.Workspaces {
		if standing.ShowsPlan() {
			showing.Plans[standing.Workspace.Name] = standing.Result.Shown()
		}
	}
	body, cut := render.Comment(board, render.CommentLimit, p.runLink())
	if cut {
		whole, _ := render.Comment(board, actions.SummaryLimit/2, p.runLink())
		if err := p.runner.AddSummary(whole); err != nil {
			return err
		}
	}
	if display.Shows(body, showing.Plans) {
		return nil
	}

	var comment gate.Comment
	if exists {
		comment, err = p.hub.RewriteComment(ctx, display.Live.Comment, body)
	} else {
		comment, err = p.hub.AddComment(ctx, p.pr.Number, body)
		p.posted = comment.ID
	}
	if err != nil {
		return err
	}
	showing.Revision = gate.RevisionOf(comment)
	return p.records.SaveShowing(ctx, p.pr.Number, p.run, len(display.Showings), showing)
}

// reply answers the run's command.
func (j *Job) reply(ctx context.Context, reply render.Reply) error {
	reply.Run, reply.Links = j.run, j.links
	if j.published != nil {
		reply.Registry = j.registry()
	}
	body, cut := reply.Text(render.CommentLimit)
	var unwritten error
	if cut {
		whole, _ := reply.Text(actions.SummaryLimit / 3)
		unwritten = j.runner.AddSummary(whole)
	}
	_, err := j.hub.AddComment(ctx, j.runner.Event.PullRequest, body)
	j.replied = err == nil
	return errors.Join(err, unwritten)
}
