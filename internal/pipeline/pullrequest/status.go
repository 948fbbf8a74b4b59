package pullrequest

import (
	"context"
	"fmt"
	"slices"

	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/pipeline/facts"
	"github.com/rpp-project/rpp/internal/pipeline/job"
	"github.com/rpp-project/rpp/internal/progress"
	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/render"
)

// maxLockPreviews bounds the comment's look at locks, each of which can cost a call to GitHub.
const maxLockPreviews = 20

// statusOf works out where every affected workspace stands. It uses only GitHub and the records, and nothing that this
// run happens to know, so every run comes to the same answer.
func statusOf(ctx context.Context, j *job.Job, pr *facts.PullRequest) (render.PullRequestStatus, error) {
	scope, err := pr.Scope(ctx)
	whole := render.PullRequestStatus{
		Repo: j.Repo, Head: pr.Head, Merged: pr.Merged != nil, Unregistered: scope.Unregistered, Units: scope.Units, Refused: scope.Refused, Links: j.Links,
	}
	if err == nil {
		err = pr.Ledger.Preload(ctx, scope.Names())
	}
	if err != nil {
		return whole, err
	}
	// Among workspaces that are equally urgent, the comment keeps this order.
	workspaces := j.Registry().Named(slices.Concat(progress.Waves(j.Registry().Workspace, scope.Names())...))
	statuses, err := pr.Explained(ctx, workspaces)
	if err != nil {
		return whole, err
	}
	whole.Promotions = progress.Promotions(j.Registry().Workspace, scope.Names())
	advice := adviser{job: j, pr: pr, withLocks: len(workspaces) <= maxLockPreviews}
	for _, workspace := range workspaces {
		own := statuses[workspace.Name]
		status := render.WorkspaceStatus{
			Workspace: workspace, Stage: own.Stage, Upstreams: own.WaitsFor, Reasons: scope.Reasons[workspace.Name],
			ForMerge: own.ForMerge, AfterMerge: own.AfterMerge,
		}
		if own.Stage.HasResult() {
			if status.Result, err = pr.Latest(ctx, workspace); err != nil {
				return whole, err
			}
		}
		if own.LastApplyFailed {
			if status.FailedApply, err = pr.LastApply(ctx, workspace.Name); err != nil {
				return whole, err
			}
		}
		if err := advice.add(ctx, &status); err != nil {
			return whole, err
		}
		whole.Workspaces = append(whole.Workspaces, status)
	}
	return whole, nil
}

// adviser works out each workspace's next steps.
type adviser struct {
	job       *job.Job
	pr        *facts.PullRequest
	withLocks bool
}

func (a adviser) add(ctx context.Context, status *render.WorkspaceStatus) error {
	workspace := status.Workspace
	switch status.Stage {
	case progress.Unplanned:
		status.Next = []string{"Comment `rpp plan`."}
		latest, err := a.pr.Latest(ctx, workspace)
		if latest != nil && latest.LeavesCode() {
			status.Next = []string{fmt.Sprintf("`%s` was to be destroyed, and this commit still has its code. To retire it, delete the folder `%s`. "+
				"To make it again, comment `rpp plan %[1]s`.", workspace.Name, workspace.Dir)}
			status.Obstacle = gate.Refusal{
				Reason: fmt.Sprintf("Delete the folder of %s, or comment `rpp plan %[1]s`", workspace.Name),
				Turn:   gate.Turn(fmt.Sprintf("the author must delete its folder, or an owner must comment `rpp plan %s`", workspace.Name)),
			}
		}
		return err
	case progress.PlanRefused:
		status.Refusals = a.pr.DecidePlan(ctx, workspace, nil).Refusals
	case progress.AwaitsOwner, progress.AwaitsUpstream:
		return a.addWait(ctx, status)
	case progress.Unapplied:
		status.Next = a.stepsToApply(ctx, status)
	case progress.Cleared:
		status.Next = []string{"It is ready: the merge applies this plan."}
	case progress.Outdated:
		refusals, err := a.pr.WhyOutdated(ctx, workspace)
		if err == nil {
			status.Refusals, status.Obstacle, status.Next = refusals, refusals[0], []string{refusals[0].Next}
		}
		return err
	case progress.Retired:
		status.Next = []string{"After the merge, take the removed workspace out of the registry."}
	case progress.ChecksFailed, progress.PlanFailed:
		status.Next = []string{"Fix the errors below and push, or comment `rpp plan` to try again."}
		if a.pr.Merged != nil {
			status.Next = []string{"Fix the errors below in a new pull request, or comment `rpp plan` to try again."}
		}
	}
	return nil
}

// addWait says how a waiting workspace gets its plan. No upstream's apply plans an outsider's code unasked.
func (a adviser) addWait(ctx context.Context, status *render.WorkspaceStatus) error {
	step := "Ask %s to read the change and comment `rpp plan`: `%s` is not in team `%s`, and a plan can read the team's secrets."
	if status.Stage == progress.AwaitsUpstream {
		status.Next = []string{render.AwaitsUpstreams(status.Upstreams)}
		if status.Workspace.Apply == registry.AfterMerge && a.pr.Merged == nil {
			status.Next = []string{render.AwaitsMerge(status.Upstreams)}
		}
		step = "It does so only once %s has read the change and commented `rpp plan`, since `%s` is not in team `%s`."
	}
	outsiders := a.pr.DecidePlan(ctx, status.Workspace, nil).Outsiders
	if len(outsiders) == 0 {
		return nil
	}
	owners, err := a.pr.Team(ctx, status.Workspace.Team)
	status.Next = append(status.Next, fmt.Sprintf(step, owners.Anyone(), outsiders[0], owners.Name))
	return err
}

// stepsToApply asks the gate what it would say to an owner's `rpp apply` once this plan is on show.
func (a adviser) stepsToApply(ctx context.Context, status *render.WorkspaceStatus) []string {
	attempts, _ := a.pr.Ledger.Attempts(ctx, status.Workspace.Name) // They were read for its stage.
	if slices.ContainsFunc(attempts, func(attempt *records.Attempt) bool {
		return attempt.Plan.ID == status.Result.ID && slices.ContainsFunc(attempt.Refusals.Codes(), needsNewPlan)
	}) {
		status.Obstacle = gate.Refusal{Code: gate.PlanStale, Reason: "Comment `rpp plan`."}
		return []string{"This plan can no longer be applied. Comment `rpp plan`."}
	}
	refusals, err := a.pr.Outstanding(ctx, status.Workspace, status.Result.ID, a.withLocks || status.ForMerge)
	if err != nil {
		a.job.Log.Printf("The comment cannot say what %s still needs: %v", status.Workspace.Name, err)
		status.Obstacle = gate.Refusal{Code: gate.Unverifiable, Reason: "rpp could not tell what it still needs.", Turn: gate.OwnerPlans}
		if status.ForMerge {
			return []string{"rpp could not tell what it still needs. Comment `rpp plan`."}
		}
		return []string{"Get an owner's approval. Then comment `rpp apply`."}
	}
	switch {
	case len(refusals) > 0:
	case status.ForMerge:
		// The gate has nothing against it, and yet it is not cleared.
		status.Obstacle = gate.Refusal{Code: gate.PlanStale, Reason: "Another apply is about to start."}
		return []string{"Another pull request is about to apply it. After that, comment `rpp plan`."}
	case status.Workspace.NoApprovals:
		return []string{"It needs no approval: an owner can comment `rpp apply`."}
	default:
		return []string{"It is approved: an owner can comment `rpp apply`."}
	}
	// Another plan must follow, so an approval of this one may be wasted.
	for _, code := range []gate.Code{gate.BehindBase, gate.RegistryChanged, gate.PlanStale} {
		if i := slices.IndexFunc(refusals, func(r gate.Refusal) bool { return r.Code == code }); i >= 0 {
			status.Refusals, status.Obstacle = refusals[i:i+1], refusals[i]
			return []string{"This plan can no longer be applied.", refusals[i].Next}
		}
	}
	status.Obstacle = refusals[0]
	var steps []string
	for _, refusal := range refusals {
		// After the merge, nothing else says why an `rpp approve` did not count.
		if a.pr.Merged != nil {
			steps = append(steps, refusal.Details...)
		}
		if !slices.Contains([]gate.Code{gate.ApprovalMissing, gate.Draft, gate.NotPromoted}, refusal.Code) {
			steps = append(steps, refusal.Reason)
		}
		steps = append(steps, refusal.Next)
	}
	if status.ForMerge {
		return append(steps, "Then the merge applies it.")
	}
	if refusals[0].Code == gate.SecondPerson {
		return append([]string{"It is approved, and ready for `rpp apply`."}, steps...)
	}
	return append(steps, "Then comment `rpp apply`.")
}

// needsNewPlan tells the refusals of an apply job that the gate cannot foresee, and that only a new plan ends.
func needsNewPlan(code gate.Code) bool {
	return code == gate.PlanStale || code == gate.PlanAltered || code == gate.NoPlan
}
