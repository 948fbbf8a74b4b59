package pullrequest

import (
	"context"
	"errors"
	"slices"

	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/pipeline/compare"
	"github.com/rpp-project/rpp/internal/pipeline/facts"
	"github.com/rpp-project/rpp/internal/pipeline/job"
	"github.com/rpp-project/rpp/internal/pipeline/pullrequest/plan"
	"github.com/rpp-project/rpp/internal/progress"
	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/render"
)

// RouteMerge is the route job's work on a pull request that a push has merged. Each workspace is planned at the tip,
// unless the merge has applied it by then. No job can start another, so that plan's job is asked for in any case.
func RouteMerge(ctx context.Context, j *job.Job, tip gate.Commit, workspaces []*registry.Workspace) (*records.Routing, error) {
	r := newRouter(j, tip, true)
	for _, workspace := range workspaces {
		r.routing.Plans = append(r.routing.Plans, workspace.Name)
	}
	commanded := slices.DeleteFunc(slices.Clone(workspaces), func(workspace *registry.Workspace) bool { return workspace.Apply != registry.AfterMerge })
	if len(commanded) > 0 {
		r.routing.Verb = gate.VerbMerge
		if err := r.routeMergeApplies(ctx, commanded); err != nil {
			for _, workspace := range commanded {
				r.routing.Answered = append(r.routing.Answered, records.Refusal(workspace.Name, j.AsRefusals(err)))
			}
		}
	}
	if err := j.AuditAttempts(ctx, r.routing.By, r.routing.Answered); err != nil {
		return nil, err
	}
	return r.routing, j.Records.SaveRouting(ctx, *r.routing)
}

func (r *router) routeMergeApplies(ctx context.Context, workspaces []*registry.Workspace) (err error) {
	if r.pr, err = facts.LoadAsMerged(ctx, r.job); err != nil {
		return err
	}
	command, err := r.pr.Command(ctx)
	if err != nil {
		return err
	}
	r.routing.By = command.By
	facts.LearnMergedHolders(ctx, r.job, workspaces)
	for _, workspace := range r.inOrder(workspaces) {
		r.routeWorkspace(ctx, command, workspace, true)
	}
	// Nothing went wrong where there was nothing to apply, or where the plan was always to follow the merge.
	r.routing.Answered = slices.DeleteFunc(r.routing.Answered, func(attempt records.Attempt) bool {
		status, err := r.pr.Status(ctx, r.job.Registry().Workspace(attempt.Workspace))
		return attempt.Outcome == records.Skipped || err == nil && (status.Stage == progress.AwaitsUpstream || status.Stage == progress.Outdated)
	})
	r.takeBackGreen(ctx)
	return nil
}

// PlanMerge is the plan job's work on such a pull request.
func PlanMerge(ctx context.Context, j *job.Job, names job.Names) error {
	var toPlan job.Names
	for _, name := range names {
		workspace, unknown := j.Workspace(name)
		if unknown != nil {
			return unknown
		}
		// A plan that is made during an earlier merge's apply is stale at once.
		if err := j.AwaitTurn(ctx, workspace.Name); err != nil {
			return err
		}
		if applied, err := appliedTip(ctx, j, workspace); err != nil {
			return err
		} else if applied {
			j.Log.Printf("%s: the merge has applied it, so it needs no plan.", workspace.Name)
		} else {
			toPlan = append(toPlan, name)
		}
	}
	if len(toPlan) == 0 {
		return nil
	}
	return plan.In(ctx, j, toPlan)
}

// appliedTip reports whether this run has applied the very files that the default branch had when it began.
func appliedTip(ctx context.Context, j *job.Job, workspace *registry.Workspace) (bool, error) {
	live, err := j.Records.Live(ctx, workspace.State)
	if err != nil || live.Run.ID != j.Run.ID {
		return false, err
	}
	pr, err := facts.Load(ctx, j)
	if err != nil {
		return false, err
	}
	return facts.IsLive(ctx, j, workspace, pr.HeadCommit, live.Live)
}

// ReportMerge is the report job's work there. If the merge applied nothing and leaves nothing to apply, it writes nothing.
func ReportMerge(ctx context.Context, j *job.Job) error {
	r, err := reporterIn(ctx, &publisher{env: j.Env, job: j})
	if err != nil {
		return err
	}
	reply := render.Reply{Verb: gate.VerbMerge}
	if reply.Attempts, err = r.outcomes(ctx); err != nil {
		reply.Unknown = true
		return errors.Join(err, r.out.reply(ctx, reply))
	}
	// Whatever fails from here on, the applies get their reply: it may be the only word of a state to restore.
	undisplaced := r.warnDisplaced(ctx, reply.Attempts)
	reply.NotLive, err = r.showMerge(ctx, reply.Attempts)
	// An edit notifies nobody, so a new comment follows it.
	if len(reply.Attempts)+len(reply.NotLive) > 0 {
		err = errors.Join(err, r.out.reply(ctx, reply))
	}
	return errors.Join(err, undisplaced)
}

// showMerge brings the plan comment up to date, and names the workspaces that are not live.
func (r *reporter) showMerge(ctx context.Context, attempts []records.Attempt) (notLive []registry.WorkspaceName, err error) {
	if r.pr, err = facts.Load(ctx, r.job); err != nil || r.pr.Head != r.routing.Head {
		return nil, err // If someone has asked for a newer plan, that run shows it.
	}
	if err := r.recordLostPlans(ctx, attempts); err != nil {
		return nil, err
	}
	notLive, err = r.recordMergedPlans(ctx)
	if len(attempts)+len(notLive) > 0 {
		err = errors.Join(err, r.out.publishStatus(ctx, r.pr))
	}
	return notLive, err
}

// recordMergedPlans keeps what this run's plans of the default branch found, and names the workspaces that are not live.
func (r *reporter) recordMergedPlans(ctx context.Context) (unapplied []registry.WorkspaceName, err error) {
	planned := slices.DeleteFunc(r.job.Registry().Named(r.routing.Plans), func(workspace *registry.Workspace) bool { return workspace == nil })
	statuses, err := r.pr.Statuses(ctx, planned)
	if err != nil {
		return r.routing.Plans, err
	}
	// A plan that is out of date already says nothing: the later push or apply has its own run.
	isOpen := func(stage progress.Stage) bool { return !stage.Settled() && stage != progress.Outdated }
	for _, workspace := range planned {
		if isOpen(statuses[workspace.Name].Stage) {
			unapplied = append(unapplied, workspace.Name)
		}
	}
	scope, err := r.pr.ScopeAmong(ctx, planned...)
	if err != nil {
		return unapplied, err
	}
	return unapplied, compare.Record(ctx, r.job, r.pr.ReadAt, planned,
		func(workspace *registry.Workspace, live records.Live, comparison *records.Comparison) (bool, error) {
			stage := statuses[workspace.Name].Stage
			if stage.Settled() {
				return true, compare.Matches(ctx, r.job, workspace, r.pr.HeadCommit, comparison)
			}
			// Changes in a workspace that someone only asked about are not this pull request's.
			if !isOpen(stage) || scope.Asked[workspace.Name] && live.PullRequest != r.pr.Number {
				return false, nil
			}
			if comparison.State = progress.Behind; !slices.Contains(comparison.Unapplied, r.pr.Number) {
				comparison.Unapplied = append(comparison.Unapplied, r.pr.Number)
			}
			return true, nil
		})
}
