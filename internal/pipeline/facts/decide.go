package facts

import (
	"cmp"
	"context"
	"slices"

	"github.com/rpp-project/rpp/internal/check"
	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/progress"
	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/registry"
)

// DecidePlan gathers the facts for a plan and asks the gate. The command is nil for a plan that would run by itself.
func (p *PullRequest) DecidePlan(ctx context.Context, workspace *registry.Workspace, command *gate.Command) gate.PlanDecision {
	facts, err := p.planFacts(ctx, workspace, command)
	if err != nil {
		return gate.PlanDecision{Refusals: p.job.AsRefusals(err)}
	}
	return gate.Plan(facts)
}

func (p *PullRequest) planFacts(ctx context.Context, workspace *registry.Workspace, command *gate.Command) (facts gate.PlanFacts, err error) {
	facts = gate.PlanFacts{Workspace: workspace, PullRequest: p.PullRequest, Command: command}
	if facts.Owners, err = p.Team(ctx, workspace.Team); err != nil || gate.Unusable(p.PullRequest) != nil {
		return facts, err
	}
	if command != nil && !facts.Owners.Has(command.By) {
		if facts.EmergencyTeam, err = emergencyTeam(ctx, p, workspace); err != nil {
			return facts, err
		}
	}
	if workspace.PlanBy != registry.PlanByWriters && p.InDefaultBranch() {
		return facts, nil
	}
	if workspace.PlanBy == registry.PlanByWriters {
		if command != nil && !facts.MayAsk(command.By) {
			facts.CommenterWrites, err = p.writers.Get(command.By, func() (bool, error) { return p.job.GitHub.CanWrite(ctx, command.By) })
		}
		return facts, err
	}
	if facts.Pushes, err = p.allPushes(ctx); err != nil || len(gate.Plan(facts).Outsiders) == 0 {
		return facts, err
	}
	// Only an outsider's code needs the rest.
	if facts.Requests, err = p.conversation.authenticAsks(ctx); err != nil {
		return facts, err
	}
	if slices.ContainsFunc(facts.Requests, func(request gate.Command) bool { return !facts.Owners.Has(request.By) }) {
		if facts.EmergencyTeam, err = emergencyTeam(ctx, p, workspace); err != nil {
			return facts, err
		}
	}
	var heads []gate.Commit
	for _, request := range facts.Requests {
		if facts.MayAsk(request.By) {
			heads = append(heads, gate.HeadsAt(gate.Lineage(p.Head, facts.Pushes), request.At)...)
		}
	}
	// Before init, nobody knows whether a module that it will download runs a program.
	mayRunPrograms := workspace.Allow.Programs.Any || len(workspace.Allow.Programs.Commands) > 0
	facts.Inputs, err = p.inputsAt(ctx, workspace, mayRunPrograms, heads)
	return facts, err
}

// Clearance is the gate's leave to apply one plan.
type Clearance struct {
	Plan      *records.Result
	Approvers []registry.Login
	Exception gate.Exception
}

// DecideApply gathers the facts for an apply and asks the gate. When it says no, the error is a gate.Refusals.
func (p *PullRequest) DecideApply(ctx context.Context, workspace *registry.Workspace, command gate.Command, lock *gate.Lock, first Beforehand) (
	Clearance, error,
) {
	history, err := p.CommentHistory(ctx, command.At)
	if err != nil {
		return Clearance{}, err
	}
	facts, plan, err := p.applyFacts(ctx, workspace, history, history.At(command.At, workspace.Name).Plan.ID)
	if err != nil {
		return Clearance{}, err
	}
	facts.Command, facts.Lock = command, lock
	facts.Unpromoted = slices.DeleteFunc(facts.Unpromoted, func(stage registry.WorkspaceName) bool { return slices.Contains(first.Applies, stage) })
	if command.Verb == gate.VerbEmergency {
		if facts.EmergencyTeam, err = emergencyTeam(ctx, p, workspace); err != nil {
			return Clearance{}, err
		}
		if facts.Announced = first.Announces; !facts.Announced {
			if facts.Announced, err = announced(ctx, p, command, plan); err != nil {
				return Clearance{}, err
			}
		}
	}
	decision := gate.Apply(facts)
	if len(decision.Refusals) > 0 {
		return Clearance{}, decision.Refusals
	}
	return Clearance{Plan: plan, Approvers: decision.Approvers, Exception: decision.Exception}, nil
}

// Outstanding asks the gate what stands between a plan and its apply, once the plan is on show. Reading the lock can
// cost a call to GitHub.
func (p *PullRequest) Outstanding(ctx context.Context, workspace *registry.Workspace, plan gate.PlanID, withLock bool) (gate.Refusals, error) {
	history, err := p.CommentHistory(ctx)
	if err != nil {
		return nil, err
	}
	facts, _, err := p.applyFacts(ctx, workspace, history, plan)
	if err == nil && withLock {
		_, facts.Lock, err = p.Lock(ctx, workspace)
	}
	// One command, or one merge, applies the earlier stages too.
	along := progress.Unapplied
	if err == nil && p.statuses[workspace.Name].ForMerge {
		along = progress.Cleared
		facts.MergeUnheard, err = mergeUnheard(ctx, p)
	}
	if err != nil {
		return nil, err
	}
	facts.Unpromoted = slices.DeleteFunc(facts.Unpromoted, func(stage registry.WorkspaceName) bool {
		return p.statuses[stage].Stage == along && (along == progress.Cleared || !p.statuses[stage].LastApplyFailed)
	})
	return gate.Outstanding(facts), nil
}

// applyFacts gathers all but the command and the lock.
func (p *PullRequest) applyFacts(ctx context.Context, workspace *registry.Workspace, history gate.CommentHistory, shown gate.PlanID) (
	facts gate.ApplyFacts, plan *records.Result, err error,
) {
	name := workspace.Name
	facts = gate.ApplyFacts{Workspace: workspace, PullRequest: p.PullRequest, Comment: history}
	if facts.Owners, err = p.Team(ctx, workspace.Team); err != nil || gate.Unusable(p.PullRequest) != nil {
		return facts, nil, err
	}
	if facts.Pushes, err = p.allPushes(ctx); err != nil {
		return facts, nil, err
	}
	if facts.Reviews, err = p.verdicts(ctx, name); err != nil {
		return facts, nil, err
	}
	times := slices.Clone(history.Covers)
	for _, approval := range gate.LatestReviews(facts.Reviews, gate.Approved) {
		times = append(times, approval.At)
	}
	if facts.Comment, err = p.CommentHistory(ctx, times...); err != nil {
		return facts, nil, err
	}
	if facts.BaseChanges, err = p.BaseChanges(ctx, workspace); err != nil {
		return facts, nil, err
	}
	latest, err := p.Ledger.Latest(ctx, name)
	if err != nil {
		return facts, nil, err
	}
	status, err := p.Status(ctx, workspace)
	if err != nil {
		return facts, nil, err
	}
	facts.Upstreams, facts.Unpromoted = status.WaitsFor, slices.Clone(status.Unpromoted)
	// The findings on a plan that came too early are not on show.
	facts.ChecksFailed = latest != nil && latest.Findings.HasErrors() && (len(facts.Upstreams) == 0 || !latest.HasPlan())
	plan, err = p.Ledger.Result(ctx, name, shown)
	if err != nil || plan == nil || plan.Outcome != records.Planned {
		return facts, nil, err
	}
	return facts, plan, p.addPlanFacts(ctx, &facts, plan)
}

func (p *PullRequest) addPlanFacts(ctx context.Context, facts *gate.ApplyFacts, plan *records.Result) (err error) {
	facts.EndedWaiver = p.endedWaiver(plan)
	facts.Plan = p.storedPlan(facts.Workspace, plan)
	if facts.Request, _, err = RequestOf(ctx, p, facts.Workspace); err != nil {
		return err
	}
	for _, name := range gate.Escalations(facts.Workspace, plan.Summary) {
		team, err := p.Team(ctx, name)
		if err != nil {
			return err
		}
		facts.Escalated = append(facts.Escalated, team)
	}
	var approved []gate.Commit
	for _, review := range gate.LatestReviews(facts.Reviews, gate.Approved) {
		if facts.Comment.At(review.At, plan.Workspace).Plan.Digest == plan.Seal.Digest {
			approved = append(approved, cmp.Or(review.Commit, p.Head))
		}
	}
	if len(approved) == 0 {
		return nil
	}
	if facts.Inputs, err = p.inputsAt(ctx, facts.Workspace, plan.Seal.WholeTree, approved); err != nil {
		return err
	}
	if facts.Borrowed, err = p.borrowed(ctx, facts.Workspace); err != nil || !facts.Borrowed {
		return err
	}
	// A request that was refused, or has ended, stands behind nothing.
	facts.Requests, err = p.conversation.authenticAsks(ctx)
	facts.Requests = slices.DeleteFunc(facts.Requests, func(c gate.Command) bool { return c.Verb.IsRequest() && c.Comment != facts.Request.ID() })
	return err
}

// endedWaiver gives the last day of a waiver that let a plan through and is now over, or nothing.
func (p *PullRequest) endedWaiver(plan *records.Result) string {
	for _, finding := range plan.Findings {
		if finding.WaivedUntil != "" && check.Ended(finding.WaivedUntil, p.ReadAt) {
			return finding.WaivedUntil
		}
	}
	return ""
}

func (p *PullRequest) verdicts(ctx context.Context, name registry.WorkspaceName) ([]gate.Review, error) {
	reviews, err := p.reviews.Get(func() ([]gate.Review, error) { return p.job.GitHub.Reviews(ctx, p.Number) })
	if err != nil || p.Merged == nil {
		return reviews, err
	}
	approvals, err := p.conversation.commands(ctx, gate.VerbApprove)
	if err == nil {
		approvals, err = p.conversation.authentic(ctx, approvals)
	}
	return gate.Verdicts(p.PullRequest, name, reviews, approvals), err
}

// storedPlan needs the workspace's status to have been asked for.
func (p *PullRequest) storedPlan(workspace *registry.Workspace, result *records.Result) *gate.StoredPlan {
	plan := planOf(result)
	stored := &gate.StoredPlan{ShownPlan: result.Shown(), Summary: result.Summary, Terms: result.Seal.Terms, Spent: p.histories.Stale(workspace, plan)}
	stored.Request, stored.LeavesCode = result.Request, result.LeavesCode()
	if other := p.lives[workspace.Name].PullRequest; other != p.Number && p.histories[workspace.Name].Overtaken(plan) {
		stored.OvertakenBy = other
	}
	return stored
}

// WhyOutdated gives the first cause of progress.Outdated, which is the one to act on.
func (p *PullRequest) WhyOutdated(ctx context.Context, workspace *registry.Workspace) (gate.Refusals, error) {
	latest, err := p.Latest(ctx, workspace)
	if err != nil {
		return nil, err
	}
	facts := gate.ApplyFacts{Workspace: workspace, PullRequest: p.PullRequest, Plan: p.storedPlan(workspace, latest)}
	if facts.BaseChanges, err = p.BaseChanges(ctx, workspace); err != nil {
		return nil, err
	}
	if applier, err := p.otherApplier(ctx, workspace); err != nil {
		return nil, err
	} else if applier != 0 {
		facts.Plan.Spent, facts.Plan.OvertakenBy = true, applier
	}
	return gate.Outdated(facts)[:1], nil
}
