package facts

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/rpp-project/rpp/internal/progress"
	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/registry"
)

// Status gives the progress of a workspace that the pull request affects.
func (p *PullRequest) Status(ctx context.Context, workspace *registry.Workspace) (progress.Status, error) {
	if status, known := p.statuses[workspace.Name]; known {
		return status, nil
	}
	statuses, err := p.Statuses(ctx, []*registry.Workspace{workspace})
	return statuses[workspace.Name], err
}

// Statuses is Status for several.
func (p *PullRequest) Statuses(ctx context.Context, workspaces []*registry.Workspace) (progress.Statuses, error) {
	if err := p.readLives(ctx, workspaces); err != nil {
		return nil, err
	}
	gathered := map[registry.WorkspaceName]*registry.Workspace{}
	for _, workspace := range workspaces {
		if err := p.gather(ctx, workspace, gathered); err != nil {
			return nil, err
		}
	}
	statuses := progress.Of(slices.Collect(maps.Values(gathered)), p.histories)
	maps.Copy(p.statuses, statuses)
	return statuses, nil
}

// Explained is Clear, with the reason that each unplanned workspace has no plan.
func (p *PullRequest) Explained(ctx context.Context, workspaces []*registry.Workspace) (progress.Statuses, error) {
	statuses, err := p.Statuses(ctx, workspaces)
	if err != nil {
		return nil, err
	}
	for _, workspace := range workspaces {
		if history := p.histories[workspace.Name]; statuses[workspace.Name].Stage == progress.Unplanned {
			if history.NoPlanBecause, err = p.whyUnplanned(ctx, workspace); err != nil {
				return nil, err
			}
			p.histories[workspace.Name] = history
		}
	}
	return Clear(ctx, p, workspaces)
}

// NoteApplies writes into a plan that is about to be made which applies are over, and so are seen by it.
func (p *PullRequest) NoteApplies(ctx context.Context, workspace *registry.Workspace, plan *records.Result) (err error) {
	if _, err := p.Status(ctx, workspace); err != nil {
		return err
	}
	plan.AfterUpstreams = records.LastApplies{}
	for _, name := range workspace.DependsOn {
		if id := p.histories.Finished(name); id != "" {
			plan.AfterUpstreams[name] = string(id)
		}
	}
	plan.After, plan.Live = string(p.histories.Finished(workspace.Name)), p.lives[workspace.Name].Version()
	if plan.After != "" && plan.Live == "" {
		plan.AfterOther, err = p.otherApply(ctx, workspace.Name)
	}
	return err
}

// gather reads the histories of an affected workspace, of its upstreams and of its earlier stages.
func (p *PullRequest) gather(ctx context.Context, workspace *registry.Workspace, gathered map[registry.WorkspaceName]*registry.Workspace) error {
	if gathered[workspace.Name] != nil {
		return nil
	}
	gathered[workspace.Name] = workspace
	if err := p.readHistory(ctx, workspace, true); err != nil {
		return err
	}
	for _, name := range workspace.DependsOn {
		upstream := p.job.Registry().Workspace(name)
		affected, err := p.affects(ctx, upstream)
		switch {
		case err != nil:
		case affected:
			err = p.gatherUpstream(ctx, upstream, gathered)
		default:
			err = p.readHistory(ctx, upstream, false)
		}
		if err != nil {
			return err
		}
	}
	return gatherStages(ctx, p, workspace, gathered)
}

// gatherStages goes on past a stage that the pull request leaves alone, since a failure before that one counts too.
func gatherStages(ctx context.Context, p *PullRequest, workspace *registry.Workspace, gathered map[registry.WorkspaceName]*registry.Workspace) error {
	for _, stage := range p.job.Registry().Named(workspace.PromoteFrom) {
		affected, err := p.affects(ctx, stage)
		switch {
		case err != nil || gathered[stage.Name] != nil:
		case affected:
			err = p.gather(ctx, stage, gathered)
		default:
			gathered[stage.Name] = stage
			err = gatherStages(ctx, p, stage, gathered)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *PullRequest) gatherUpstream(ctx context.Context, upstream *registry.Workspace, gathered map[registry.WorkspaceName]*registry.Workspace) error {
	if err := p.gather(ctx, upstream, gathered); err != nil {
		return err
	}
	latest, err := p.Ledger.Latest(ctx, upstream.Name)
	if err != nil || latest == nil || latest.Run.ID >= p.job.Run.ID {
		return err
	}
	history := p.histories[upstream.Name]
	history.Replanning, err = p.OwesPlan(ctx, upstream.Name)
	p.histories[upstream.Name] = history
	return err
}

func (p *PullRequest) readHistory(ctx context.Context, workspace *registry.Workspace, affected bool) error {
	name := workspace.Name
	if known, read := p.histories[name]; read && (known.Affected || !affected) {
		return nil
	}
	last, err := p.LastApply(ctx, name)
	if err != nil {
		return err
	}
	history := progress.History{Affected: affected, Merged: p.Merged != nil}
	if history.LastApply, err = p.applyOf(ctx, last); err != nil {
		return err
	}
	if affected {
		if err := p.addPlan(ctx, workspace, &history); err != nil {
			return err
		}
	}
	p.histories[name] = history
	return nil
}

// addPlan adds the newest plan, and all that may have overtaken it.
func (p *PullRequest) addPlan(ctx context.Context, workspace *registry.Workspace, history *progress.History) error {
	live, err := p.Live(ctx, workspace)
	if err != nil {
		return err
	}
	switch last := history.LastApply; {
	case live.Exists() && (last == nil || string(last.ID) != live.Attempt):
		history.OtherApply = progress.ApplyID(live.Version())
	case !live.Exists() && last != nil:
		other, err := p.otherApply(ctx, workspace.Name)
		if err != nil {
			return err
		}
		history.OtherApply = applyIn(other)
	}
	request, _, err := RequestOf(ctx, p, workspace)
	if history.Request = request.ID(); err != nil {
		return err
	}
	latest, err := p.Latest(ctx, workspace)
	if err != nil {
		return err
	}
	if latest == nil {
		if p.InDefaultBranch() {
			history.IsLive, err = IsLive(ctx, p.job, workspace, p.DefaultTip, live)
		}
		return err
	}
	// An earlier release kept no terms for a removed root.
	history.Plan, history.TermsChanged = planOf(latest), len(latest.Seal.Terms) > 0 && len(latest.Seal.Terms.Changed(workspace)) > 0
	// Only a plan that could be green needs the rest.
	needsCommand := history.Plan.Outcome == progress.HasChanges && history.LastApply == nil && workspace.Apply != registry.AfterMerge
	if latest.Outcome == records.PlanFailed || needsCommand {
		return nil
	}
	applier, err := p.otherApplier(ctx, workspace)
	if history.OtherApplying = applier != 0; err != nil {
		return err
	}
	behind, err := p.BaseChanges(ctx, workspace)
	history.BehindBase = len(behind) > 0
	return err
}

// LastApply gives the pull request's newest attempt that may have changed the workspace, or nil.
func (p *PullRequest) LastApply(ctx context.Context, name registry.WorkspaceName) (*records.Attempt, error) {
	attempts, err := p.Ledger.Attempts(ctx, name)
	for _, attempt := range slices.Backward(attempts) {
		if attempt.RanTerraform() {
			return attempt, nil
		}
	}
	return nil, err
}

// applyOf asks GitHub whether an apply with no recorded end is running, or its job was killed.
func (p *PullRequest) applyOf(ctx context.Context, attempt *records.Attempt) (_ *progress.Apply, err error) {
	if attempt == nil {
		return nil, nil
	}
	apply := &progress.Apply{ID: progress.ApplyID(attempt.ID), Digest: attempt.Plan.Digest}
	var ended bool
	switch {
	case attempt.Outcome == records.Applied:
		apply.Outcome = progress.Succeeded
	case attempt.Outcome == records.ApplyFailed:
		apply.Outcome = progress.Failed
	case attempt.Run == p.job.Run:
		// In one run, the jobs of the plan phase come after the applies.
		ended = p.job.Phase == registry.Plan
	default:
		ended, err = p.runEnded(ctx, attempt.Run)
	}
	if ended {
		apply.Outcome = progress.CutOff
	}
	return apply, err
}

// otherApply gives the run of another pull request that was the last to apply the workspace, if any.
func (p *PullRequest) otherApply(ctx context.Context, name registry.WorkspaceName) (records.Run, error) {
	return p.others.Get(name, func() (records.Run, error) {
		lock, err := p.job.Records.Lock(ctx, name)
		if other := lock.LastApplier(); err != nil || other == 0 || other == p.Number {
			return records.Run{}, err
		}
		return lock.Run, nil
	})
}

// applyIn names another pull request's apply by its run, which is all that a lock tells of it.
func applyIn(run records.Run) progress.ApplyID {
	if run == (records.Run{}) {
		return ""
	}
	return progress.ApplyID(fmt.Sprintf("%d-%d", run.ID, run.Attempt))
}

func planOf(result *records.Result) *progress.Plan {
	if result == nil {
		return nil
	}
	plan := &progress.Plan{
		Outcome: outcomeOf(result), Digest: result.Seal.Digest, After: progress.ApplyID(result.After),
		AfterOther:     cmp.Or(progress.ApplyID(result.Live), applyIn(result.AfterOther)),
		AfterUpstreams: map[registry.WorkspaceName]progress.ApplyID{},
		Request:        result.Request.ID(), LeavesCode: result.LeavesCode(),
	}
	for name, id := range result.AfterUpstreams {
		plan.AfterUpstreams[name] = progress.ApplyID(id)
	}
	return plan
}

func outcomeOf(result *records.Result) progress.PlanOutcome {
	switch {
	case result.Outcome == records.Deferred:
		return progress.Deferred
	case result.Findings.HasErrors() && result.HasPlan():
		return progress.PlanBlocked
	case result.Findings.HasErrors():
		return progress.CodeRefused
	case result.Outcome == records.PlanFailed:
		return progress.EngineFailed
	case result.Outcome == records.Retired:
		return progress.RootRemoved
	case result.Summary.Empty():
		return progress.IsEmpty
	}
	return progress.HasChanges
}

func (p *PullRequest) whyUnplanned(ctx context.Context, workspace *registry.Workspace) (progress.Stage, error) {
	switch decision := p.DecidePlan(ctx, workspace, nil); {
	case len(decision.Refusals) > 0:
		return progress.PlanRefused, nil
	case len(decision.Outsiders) > 0:
		return progress.AwaitsOwner, nil
	}
	routings, err := p.Routings(ctx)
	for _, routing := range slices.Backward(routings) {
		if routing.Head == p.Head && routing.Run.ID != p.job.Run.ID && slices.Contains(routing.Plans, workspace.Name) {
			// In doubt, the comment asks for a new plan and leaves no status running.
			if ended, err := p.runEnded(ctx, routing.Run); err == nil && !ended {
				return progress.Planning, nil
			}
			break
		}
	}
	return "", err
}

// OwesPlan reports whether this run's route job asked for a workspace's plan.
func (p *PullRequest) OwesPlan(ctx context.Context, name registry.WorkspaceName) (bool, error) {
	routings, err := p.Routings(ctx)
	return slices.ContainsFunc(routings, func(r *records.Routing) bool {
		return r.Run.ID == p.job.Run.ID && r.Head == p.Head && slices.Contains(r.Plans, name)
	}), err
}
