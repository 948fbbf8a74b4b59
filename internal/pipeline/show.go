package pipeline

import (
	"context"
	"errors"

	"github.com/rpp-project/rpp/internal/actions"
	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/github"
	"github.com/rpp-project/rpp/internal/records"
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
	// A merged pull request has no diff left, so its last comment is the better record.
	if p.pr.Open {
		if err := p.showComment(ctx, board); err != nil {
			return err
		}
	}
	return p.setStatuses(ctx, p.pr.Head, planStatusOf(board), applyStatusOf(board))
}

// showComment writes the plan comment, and then records what it shows. Only a recorded showing can be approved.
func (p *pull) showComment(ctx context.Context, board render.Board) error {
	display, err := p.display(ctx)
	if err != nil {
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
	}
	if err != nil {
		return err
	}
	showing.Revision = gate.RevisionOf(comment)
	return p.records.SaveShowing(ctx, p.pr.Number, p.run, len(display.Showings), showing)
}

// reply answers the run's command.
func (j *Job) reply(ctx context.Context, verb gate.Verb, attempts []records.Attempt) error {
	reply := render.Reply{Verb: verb, Attempts: attempts, Run: j.run, Links: j.links}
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
	return errors.Join(err, unwritten)
}

// giveUp tells the pull request that the run could not do its work. It needs nothing but GitHub.
// The routing is nil when this run has set no status running.
func (j *Job) giveUp(ctx context.Context, cause error, routing *records.Routing) error {
	event := j.runner.Event
	refusals := j.asRefusals(cause)
	description := refusals[0].Reason
	var failures []error
	if event.Name == actions.IssueComment {
		if routing != nil && len(routing.Applies) > 0 {
			refusals[0].Next = "The run's log says whether anything was applied. Comment `rpp plan` to see where things stand."
		}
		failures = append(failures, j.reply(ctx, "", []records.Attempt{{Outcome: records.Refused, Refusals: refusals}}))
	}
	switch {
	case routing != nil:
		running := runningStatuses(routing)
		for i := range running {
			if running[i] != applyAwaitsPlan {
				running[i].State, running[i].Description = github.Failure, description
			}
		}
		failures = append(failures, j.setStatuses(ctx, routing.Head, running...))
	case event.HeadSHA != "":
		failures = append(failures, j.setStatuses(ctx, gate.Commit(event.HeadSHA),
			planStatus(github.Failure, description), applyAwaitsPlan))
	}
	return errors.Join(failures...)
}
