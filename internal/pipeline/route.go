package pipeline

import (
	"context"
	"errors"
	"slices"

	"github.com/rpp-project/rpp/internal/actions"
	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/github"
	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/render"
)

// Route decides which workspaces the run plans or applies. When no job is needed, it answers at once by itself.
func (j *Job) Route(ctx context.Context) error {
	if j.runner.Event.Name.ChecksDrift() {
		jobs, err := j.routeDrift(ctx)
		if err != nil {
			jobs = matrices{done: true}
		}
		return errors.Join(err, j.setMatrices(jobs))
	}
	if why := ignored(j.runner.Event); why != "" {
		j.log.Printf("Nothing to do: %s.", why)
		return j.setMatrices(matrices{done: true})
	}
	jobs, err := j.route(ctx)
	if err != nil {
		// If even that cannot be said, report gets its turn.
		jobs = matrices{done: j.giveUp(ctx, err, nil) == nil}
	}
	return errors.Join(err, j.setMatrices(jobs))
}

// ignored says why an event needs no work. It gives nothing when it does.
func ignored(event actions.Event) string {
	switch {
	case event.PullRequest == 0:
		return "the event concerns no pull request"
	case event.Fork:
		return "a fork's run gets no role. An owner's `rpp plan` sets the statuses"
	case event.Name == actions.IssueComment && (event.Action != "created" || !gate.TriesCommand(event.CommentBody, gate.AnyWord)):
		return "the comment is not a new command"
	case event.CommentBy == github.Self:
		return "the comment is a workflow's, as rpp's own are"
	case event.Name == actions.PullRequest && !needsPlan(event) && event.Action != "ready_for_review":
		return "the pull request's code has not changed"
	}
	return ""
}

func needsPlan(event actions.Event) bool {
	return event.BaseChanged || slices.Contains([]string{"opened", "synchronize", "reopened"}, event.Action)
}

func (j *Job) route(ctx context.Context) (matrices, error) {
	if err := j.enter(ctx, registry.Plan); err != nil {
		return matrices{}, err
	}
	if event := j.runner.Event; event.Name == actions.IssueComment && !gate.TriesCommand(event.CommentBody, j.isWorkspace) {
		j.log.Printf("Nothing to do: the comment only speaks of a command.")
		return matrices{done: true}, nil
	}
	p, err := j.look(ctx)
	if err != nil {
		return matrices{}, err
	}
	routing := &records.Routing{PullRequest: p.pr.Number, Run: j.run, Head: p.pr.Head}
	switch event := j.runner.Event; {
	case event.Name == actions.MergeGroup:
		return matrices{done: true}, p.passToMergeQueue(ctx)
	case event.Name == actions.IssueComment:
		err = p.routeCommand(ctx, routing)
	case gate.Unusable(p.pr) != nil:
		return matrices{done: true}, nil
	case needsPlan(event):
		err = p.routePush(ctx, routing)
	}
	if err != nil {
		return matrices{}, err
	}
	if err := p.auditRefusals(ctx, routing.By, routing.Settled); err != nil {
		return matrices{}, err
	}
	if len(routing.Plans)+len(routing.Applies) == 0 {
		return matrices{done: true}, p.answer(ctx, routing)
	}
	return p.dispatch(ctx, routing)
}

func (p *pull) routePush(ctx context.Context, routing *records.Routing) error {
	affects, err := p.wholeScope(ctx)
	for _, name := range affects.names() {
		decision := p.decidePlan(ctx, p.registry().Workspaces[name], nil)
		if decision.Runs() {
			routing.Plans = append(routing.Plans, name)
		} else if len(decision.Refusals) > 0 {
			routing.Settled = append(routing.Settled, refused(name, decision.Refusals))
		}
	}
	return err
}

func (p *pull) dispatch(ctx context.Context, routing *records.Routing) (jobs matrices, err error) {
	routing.Plans = upstreamsFirst(p.registry(), routing.Plans)
	if jobs.plan, err = batches(p.registry(), routing.Plans); err != nil {
		return matrices{}, err
	}
	if jobs.apply, err = batches(p.registry(), routing.Applies); err != nil {
		return matrices{}, err
	}
	if err := p.records.SaveRouting(ctx, *routing); err != nil {
		return matrices{}, err
	}
	p.log.Printf("Commit %s: plan %v, %s %v.", routing.Head.Short(), routing.Plans, gate.VerbApply, routing.Applies)
	// These statuses only show that work is under way, so the work goes on without them.
	if err := p.setStatuses(ctx, routing.Head, runningStatuses(routing)...); err != nil {
		p.log.Printf("%v", err)
	}
	return jobs, nil
}

// answer ends a run that needs no other job.
func (p *pull) answer(ctx context.Context, routing *records.Routing) error {
	if routing.Verb == gate.VerbHelp {
		_, err := p.hub.AddComment(ctx, p.pr.Number, render.Help(p.runLink()))
		return err
	}
	isCommand := p.runner.Event.Name == actions.IssueComment
	if isCommand && len(routing.Settled) > 0 {
		if err := p.reply(ctx, render.Reply{Verb: routing.Verb, Attempts: routing.Settled}); err != nil {
			return err
		}
	}
	if !p.pr.Open || isCommand && routing.Verb == "" {
		return nil
	}
	if p.pr.Fork {
		if asked, err := p.ownerAsksForPlan(ctx, routing); err != nil || !asked {
			return err
		}
	}
	return p.conclude(ctx)
}

// ownerAsksForPlan reports whether the command is `rpp plan`, from an owner of any workspace of the repository.
func (p *pull) ownerAsksForPlan(ctx context.Context, routing *records.Routing) (bool, error) {
	if routing.Verb != gate.VerbPlan {
		return false, nil
	}
	for _, workspace := range p.registry().In(p.repo) {
		if owners, err := p.team(ctx, workspace.Team); err != nil || owners.Has(routing.By) {
			return err == nil, err
		}
	}
	return false, nil
}

// passToMergeQueue gives a merge queue's commit the statuses of its pull request. The commit itself is never planned:
// what is live is what the pull request applied.
func (p *pull) passToMergeQueue(ctx context.Context) error {
	affects, err := p.wholeScope(ctx)
	if err != nil {
		return err
	}
	board, err := p.board(ctx, affects)
	if err != nil {
		return err
	}
	return p.setStatuses(ctx, gate.Commit(p.runner.Event.HeadSHA), final(planStatusOf(board)), final(applyStatusOf(board)))
}

func refused(name registry.WorkspaceName, refusals gate.Refusals) records.Attempt {
	return records.Attempt{Workspace: name, Outcome: records.Refused, Refusals: refusals}
}

func skipped(name registry.WorkspaceName, note string) records.Attempt {
	return records.Attempt{Workspace: name, Outcome: records.Skipped, Note: note}
}
