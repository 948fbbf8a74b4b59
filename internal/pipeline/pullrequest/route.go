package pullrequest

import (
	"context"
	"slices"

	"github.com/rpp-project/rpp/internal/actions"
	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/git"
	"github.com/rpp-project/rpp/internal/github"
	"github.com/rpp-project/rpp/internal/pipeline/facts"
	"github.com/rpp-project/rpp/internal/pipeline/job"
	"github.com/rpp-project/rpp/internal/progress"
	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/render"
)

// ignored says why an event needs no work. It gives nothing when it does.
func ignored(event actions.Event) string {
	switch {
	case event.PullRequest == 0:
		return "the event concerns no pull request"
	case event.Name == actions.PullRequestReview && event.Action == "edited":
		return "the review's verdict has not changed"
	case event.Fork:
		return "a fork's run gets no role. An owner's `rpp plan` sets the statuses"
	case event.Name == actions.IssueComment && (event.Action != "created" || !gate.TriesCommand(event.CommentBody, gate.AnyWord)):
		return "the comment is not a new command"
	case event.CommentBy == github.Self:
		return "the comment is a workflow's, as rpp's own are"
	case event.Name == actions.PullRequest && !needsPlan(event) && event.Action != "ready_for_review" && event.Action != "closed":
		return "the pull request's code has not changed"
	}
	return ""
}

func needsPlan(event actions.Event) bool {
	return event.BaseChanged || slices.Contains([]string{"opened", "synchronize", "reopened"}, event.Action)
}

// router is a route job at work.
type router struct {
	job     *job.Job
	pr      *facts.PullRequest
	out     *publisher
	routing *records.Routing
	// admitted has the plan of each of the routing's applies.
	admitted map[registry.WorkspaceName]*records.Result
}

func newRouter(j *job.Job, head gate.Commit, merged bool) *router {
	return &router{
		job: j, admitted: map[registry.WorkspaceName]*records.Result{},
		routing: &records.Routing{PullRequest: j.Runner.Event.PullRequest, Run: j.Run, Head: head, Merged: merged},
	}
}

func route(ctx context.Context, out *publisher) (job.Matrices, error) {
	j, err := out.enter(ctx)
	if err != nil {
		return job.Matrices{}, err
	}
	event, done := j.Runner.Event, job.Matrices{Done: true}
	if event.Name == actions.IssueComment && !gate.TriesCommand(event.CommentBody, j.IsWorkspace) {
		j.Log.Printf("Nothing to do: the comment only speaks of a command.")
		return done, nil
	}
	pr, err := facts.Load(ctx, j)
	if err != nil {
		return job.Matrices{}, err
	}
	r := newRouter(j, pr.Head, pr.Merged != nil)
	r.pr, r.out = pr, out
	switch {
	case event.Name == actions.MergeGroup:
		return done, r.passToMergeQueue(ctx)
	case event.Name == actions.IssueComment:
		err = r.routeCommand(ctx)
	case event.Action == "closed" && !pr.Open && pr.Merged == nil:
		return done, r.reportAbandoned(ctx)
	// A merge is the push's to follow up.
	case !pr.Open || pr.Fork:
		return done, nil
	case needsPlan(event):
		err = r.routePush(ctx)
	}
	if err != nil {
		return job.Matrices{}, err
	}
	if err := j.AuditAttempts(ctx, r.routing.By, r.routing.Answered); err != nil {
		return job.Matrices{}, err
	}
	if len(r.routing.Plans)+len(r.routing.Applies) == 0 {
		return done, r.answer(ctx)
	}
	return r.dispatch(ctx)
}

func (r *router) routePush(ctx context.Context) error {
	scope, err := r.pr.Scope(ctx)
	if err != nil {
		return err
	}
	applied, err := r.stillApplied(ctx, scope)
	if err == nil && r.job.Runner.Event.Action == "reopened" {
		err = r.recordReopened(ctx)
	}
	for _, name := range scope.Names() {
		if applied[name] {
			continue
		}
		decision := r.pr.DecidePlan(ctx, r.job.Registry().Workspace(name), nil)
		if decision.Runs() {
			r.routing.Plans = append(r.routing.Plans, name)
		} else if len(decision.Refusals) > 0 {
			r.routing.Answered = append(r.routing.Answered, records.Refusal(name, decision.Refusals))
		}
	}
	return err
}

// stillApplied gives the workspaces that this push leaves as the pull request applied them. They need no new plan.
func (r *router) stillApplied(ctx context.Context, scope facts.Scope) (map[registry.WorkspaceName]bool, error) {
	workspaces, err := r.pr.Applied(ctx, r.job.Registry().Named(scope.Names()))
	if err != nil {
		return nil, err
	}
	statuses, err := r.pr.Statuses(ctx, workspaces)
	applied := map[registry.WorkspaceName]bool{}
	for name, status := range statuses {
		applied[name] = status.Stage == progress.Applied && !r.pr.Ledger.HasResult(name)
	}
	return applied, err
}

func (r *router) dispatch(ctx context.Context) (jobs job.Matrices, err error) {
	for i, workspace := range progress.UpstreamsFirst(r.job.Registry().Named(r.routing.Plans)) {
		r.routing.Plans[i] = workspace.Name
	}
	if jobs.Plan, err = job.Batches(r.job.Registry(), r.routing.Plans); err != nil {
		return job.Matrices{}, err
	}
	if err := jobs.SetApplies(r.job.Registry(), r.routing.Applies); err != nil {
		return job.Matrices{}, err
	}
	if err := r.job.Records.SaveRouting(ctx, *r.routing); err != nil {
		return job.Matrices{}, err
	}
	r.job.Log.Printf("Commit %s: plan %v, %s %v.", r.routing.Head.Short(), r.routing.Plans, gate.VerbApply, r.routing.Applies)
	// These statuses only show that work is under way, so the work goes on without them.
	if err := r.out.setStatuses(ctx, r.routing.Head, runningStatuses(r.routing)...); err != nil {
		r.job.Log.Printf("%v", err)
	}
	return jobs, nil
}

// answer ends a run that needs no other job.
func (r *router) answer(ctx context.Context) error {
	if r.routing.Verb == gate.VerbHelp {
		_, err := r.job.GitHub.AddComment(ctx, r.pr.Number, render.Help(r.job.Links, r.job.Run))
		return err
	}
	if r.job.Runner.Event.Name == actions.IssueComment && len(r.routing.Answered) > 0 {
		return r.out.replyAndShow(ctx, render.Reply{Verb: r.routing.Verb, Attempts: r.routing.Answered}, func() error { return r.show(ctx) })
	}
	return r.show(ctx)
}

// show brings the comment and the statuses up to date, where the event calls for that.
func (r *router) show(ctx context.Context) error {
	isCommand := r.job.Runner.Event.Name == actions.IssueComment
	if !r.pr.Open && gate.Unusable(r.pr.PullRequest) != nil || isCommand && r.routing.Verb == "" {
		return nil
	}
	if r.pr.Fork {
		if asked, err := r.ownerAsksForPlan(ctx); err != nil || !asked {
			return err
		}
	}
	return r.out.publishStatus(ctx, r.pr)
}

// ownerAsksForPlan reports whether the command is `rpp plan`, from an owner of any workspace of the repository.
func (r *router) ownerAsksForPlan(ctx context.Context) (bool, error) {
	if r.routing.Verb != gate.VerbPlan {
		return false, nil
	}
	for _, workspace := range r.job.Registry().DeclaredIn(r.job.Repo) {
		if owners, err := r.pr.Team(ctx, workspace.Team); err != nil || owners.Has(r.routing.By) {
			return err == nil, err
		}
	}
	return false, nil
}

// passToMergeQueue gives a merge queue's commit the statuses of its pull request, on the base that the queue has made.
// The commit itself is never planned:
// what is live is what the pull request applied.
func (r *router) passToMergeQueue(ctx context.Context) error {
	if base := r.job.Runner.Event.Before; base != "" {
		if err := r.pr.Onto(ctx, git.Hash(base)); err != nil {
			return err
		}
	}
	status, err := statusOf(ctx, r.job, r.pr)
	if err != nil {
		return err
	}
	return r.out.setStatuses(ctx, gate.Commit(r.job.Runner.Event.HeadSHA), final(planStatusOf(status)), final(applyStatusOf(status)))
}
