package pullrequest

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/pipeline/facts"
	"github.com/rpp-project/rpp/internal/pipeline/green"
	"github.com/rpp-project/rpp/internal/progress"
	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/registry"
)

// routeCommand sends each workspace of a command to a job, or settles it here. The jobs decide again: asking the gate
// now only spares a refusal the wait for a runner.
func (r *router) routeCommand(ctx context.Context) error {
	command, err := r.pr.Command(ctx)
	var refusals gate.Refusals
	if errors.As(err, &refusals) {
		r.routing.Answered = []records.Attempt{records.Refusal("", refusals)}
		return nil
	}
	r.routing.Verb, r.routing.By = command.Verb, command.By
	if err != nil || command.Verb == gate.VerbHelp {
		return err
	}
	if command.Verb == gate.VerbApprove {
		r.routing.Answered = []records.Attempt{records.Skip("", "The plan comment says whether this approval counts, and what is left.")}
		if refusals := gate.Approve(r.pr.PullRequest); refusals != nil {
			r.routing.Answered[0] = records.Refusal("", refusals)
		}
		return nil
	}
	// A killed job's lock must be clearable even after its pull request has been closed.
	if refusals := gate.Unusable(r.pr.PullRequest); refusals != nil && command.Verb != gate.VerbUnlock {
		r.routing.Answered = []records.Attempt{records.Refusal("", refusals)}
		return nil
	}
	if command.Verb.Plans() {
		if err := r.pr.MoveToTip(ctx); err != nil {
			return err
		}
		r.routing.Head = r.pr.Head
	}
	scope, err := r.pr.Scope(ctx)
	if err != nil {
		return err
	}
	workspaces := r.targets(command, scope)
	if err := r.pr.Ledger.Preload(ctx, scope.Names()); err != nil {
		return err
	}
	if command.Verb.Applies() {
		facts.LearnMergedHolders(ctx, r.job, workspaces)
	}
	for _, workspace := range r.inOrder(workspaces) {
		r.routeWorkspace(ctx, command, workspace, scope.Affects(workspace.Name) || command.Verb.IsRequest())
	}
	if len(workspaces) == 0 {
		r.routing.Answered = []records.Attempt{records.Skip("", "This pull request affects no workspace.")}
	}
	if command.Verb.Plans() && len(command.Names) > 0 {
		r.routing.Request, r.routing.Named = command.Request(), slices.Clone(r.routing.Plans)
	}
	if command.Verb == gate.VerbUnlock || command.Verb.IsRequest() {
		return nil
	}
	r.takeBackGreen(ctx)
	if command.Verb == gate.VerbEmergency {
		r.announceEmergency(ctx, command)
	}
	err = r.routeDependents(ctx, scope)
	r.excuseWaiting(command)
	return err
}

// targets lists the workspaces that a command is about.
func (r *router) targets(command gate.Command, scope facts.Scope) []*registry.Workspace {
	if len(command.Names) == 0 {
		return r.job.Registry().Named(scope.Names())
	}
	var workspaces []*registry.Workspace
	for _, typed := range command.Names {
		workspaces = append(workspaces, r.job.Registry().Find(typed))
	}
	return workspaces
}

func (r *router) routeWorkspace(ctx context.Context, command gate.Command, workspace *registry.Workspace, isAffected bool) {
	var note string
	var err error
	jobs := &r.routing.Applies
	switch command.Verb {
	case gate.VerbPlan, gate.VerbReplace, gate.VerbDestroy:
		jobs = &r.routing.Plans
		note, err = r.pr.AdmitPlan(ctx, workspace, &command, isAffected)
	case gate.VerbApply, gate.VerbEmergency, gate.VerbMerge:
		note, err = r.admitApply(ctx, command, workspace, isAffected)
	case gate.VerbUnlock:
		_, note, err = r.pr.AdmitUnlock(ctx, workspace, command)
	default:
		err = fmt.Errorf("no job carries out `rpp %s`", command.Verb)
	}
	switch {
	case err != nil:
		r.routing.Answered = append(r.routing.Answered, records.Refusal(workspace.Name, r.job.AsRefusals(err)))
	case note != "":
		r.routing.Answered = append(r.routing.Answered, records.Skip(workspace.Name, note))
	default:
		*jobs = append(*jobs, workspace.Name)
	}
}

// inOrder puts earlier stages first, since a later one is admitted on the strength of their applies.
func (r *router) inOrder(workspaces []*registry.Workspace) []*registry.Workspace {
	var names []registry.WorkspaceName
	for _, workspace := range workspaces {
		names = append(names, workspace.Name)
	}
	return r.job.Registry().Named(slices.Concat(progress.Waves(r.job.Registry().Workspace, names)...))
}

func (r *router) admitApply(ctx context.Context, command gate.Command, workspace *registry.Workspace, isAffected bool) (note string, err error) {
	if note, err = r.pr.NothingToApply(ctx, workspace, isAffected); note != "" || err != nil {
		return note, err
	}
	if len(command.Names) == 0 && workspace.Apply == registry.AfterMerge && r.pr.Merged == nil {
		return "Left for the merge to apply.", nil
	}
	cleared, err := r.pr.AdmitApply(ctx, workspace, command, facts.Beforehand{Applies: r.routing.Applies, Announces: true, Waits: command.Verb == gate.VerbMerge})
	r.admitted[workspace.Name] = cleared.Plan
	return "", err
}

// takeBackGreen comes before any apply: once that has started, no other pull request may still be merged on green.
func (r *router) takeBackGreen(ctx context.Context) {
	if err := green.BeforeApply(ctx, r.job, r.pr.PullRequest, r.job.Registry().Named(r.routing.Applies)); err != nil {
		r.refuseApplies(fmt.Errorf("another pull request may be green on this workspace: %w", err))
	}
}

// refuseApplies takes back the applies that were admitted, when what must come before them has failed.
func (r *router) refuseApplies(cause error) {
	refusals := r.job.AsRefusals(cause)
	for _, name := range r.routing.Applies {
		r.routing.Answered = append(r.routing.Answered, records.Refusal(name, refusals))
	}
	r.routing.Applies = nil
}

// routeDependents has the run go on to plan the affected workspaces that depend on those it applies or plans.
func (r *router) routeDependents(ctx context.Context, scope facts.Scope) error {
	work := progress.Work{Plans: r.routing.Plans, Applies: r.routing.Applies}
	candidates := slices.DeleteFunc(work.Downstream(r.job.Registry().Named(scope.Names())), func(workspace *registry.Workspace) bool {
		return !r.pr.DecidePlan(ctx, workspace, nil).Runs()
	})
	statuses, err := r.pr.Statuses(ctx, candidates)
	if err == nil {
		r.routing.Plans = append(r.routing.Plans, statuses.Dependents(candidates, work)...)
	}
	return err
}

// excuseWaiting takes back the refusal of a dependent that the run goes on to plan: nothing went wrong. An apply gets a
// note in its place, unless the command named that workspace.
func (r *router) excuseWaiting(command gate.Command) {
	routing := r.routing
	if command.Verb == gate.VerbPlan {
		routing.Answered = slices.DeleteFunc(routing.Answered, func(a records.Attempt) bool { return slices.Contains(routing.Plans, a.Workspace) })
		return
	}
	for i, attempt := range routing.Answered {
		if len(command.Names) == 0 && slices.Contains(routing.Plans, attempt.Workspace) && slices.Contains(attempt.Refusals.Codes(), gate.Waiting) {
			routing.Answered[i] = records.Skip(attempt.Workspace,
				"Not applied: it was `waiting`. Once its upstreams are applied the plan comment shows its plan, which needs its own approval.")
		}
	}
}
