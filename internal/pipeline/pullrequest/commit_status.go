package pullrequest

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/github"
	"github.com/rpp-project/rpp/internal/plaintext"
	"github.com/rpp-project/rpp/internal/progress"
	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/render"
)

func planStatus(state github.State, description string) github.Status {
	return github.Status{Context: github.PlanStatus, State: state, Description: description}
}

func applyStatus(state github.State, description string) github.Status {
	return github.Status{Context: github.ApplyStatus, State: state, Description: description}
}

var applyAwaitsPlan = applyStatus(github.Pending, "Needs a good plan first")

// runningStatuses are those that route sets while its jobs work.
func runningStatuses(routing *records.Routing) []github.Status {
	switch {
	case routing.Merged:
	case routing.Verb.Applies() && len(routing.Applies) > 0:
		return []github.Status{applyStatus(github.Pending, "Applying "+plaintext.Count(len(routing.Applies), "workspace"))}
	case len(routing.Plans) > 0:
		return []github.Status{planStatus(github.Pending, "Planning "+plaintext.Count(len(routing.Plans), "workspace")), applyAwaitsPlan}
	}
	return nil
}

func (w *publisher) setStatuses(ctx context.Context, commit gate.Commit, statuses ...github.Status) error {
	var failures []error
	for _, status := range statuses {
		failures = append(failures, w.env.GitHub.SetStatus(ctx, commit, status, w.env.RunLink()))
	}
	return errors.Join(failures...)
}

func which(workspaces []render.WorkspaceStatus) string {
	if len(workspaces) == 1 {
		return string(workspaces[0].Workspace.Name)
	}
	return plaintext.Count(len(workspaces), "workspace")
}

func planStatusOf(status render.PullRequestStatus) github.Status {
	failed := status.At(progress.ChecksFailed, progress.PlanFailed, progress.PlanRefused)
	switch {
	case len(failed) > 0:
		return planStatus(github.Failure, "No good plan for "+which(failed))
	case len(status.Unregistered) > 0:
		return planStatus(github.Failure, plaintext.Count(len(status.Unregistered), "changed root")+" not in the registry")
	case len(status.Workspaces) == 0:
		return planStatus(github.Success, "No workspace is affected")
	}
	for _, workspace := range status.At(progress.Unplanned) {
		if workspace.Obstacle.Reason != "" {
			return planStatus(github.Pending, workspace.Obstacle.Reason)
		}
	}
	for _, wait := range []struct {
		stage progress.Stage
		text  string
	}{
		{progress.AwaitsOwner, "An owner must comment `rpp plan` for %s"},
		{progress.Unplanned, "Comment `rpp plan` to plan %s"},
		{progress.AwaitsUpstream, "An earlier apply must come before the plan of %s"},
		{progress.Planning, "Planning %s"},
	} {
		if waiting := slices.DeleteFunc(status.At(wait.stage), render.WorkspaceStatus.Green); len(waiting) > 0 {
			return planStatus(github.Pending, fmt.Sprintf(wait.text, which(waiting)))
		}
	}
	return planStatus(github.Success, "Plan: "+render.Totals(status.Workspaces))
}

func applyStatusOf(status render.PullRequestStatus) github.Status {
	failed, applied := status.At(progress.ApplyFailed, progress.ApplyUnknown), status.At(progress.Applied)
	unapplied, applying := status.At(progress.Unapplied), status.At(progress.Applying)
	outdated := status.At(progress.Outdated)
	cleared, waiting := status.At(progress.Cleared), status.At(progress.AwaitsUpstream)
	switch {
	case len(failed) > 0:
		return applyStatus(github.Failure, "The apply failed in "+which(failed))
	case len(applying) > 0:
		return applyStatus(github.Pending, "Applying "+which(applying))
	case len(outdated)+len(unapplied) > 0:
		return applyStatus(github.Pending, firstObstacle(append(outdated, unapplied...)))
	case !status.Green():
		return applyAwaitsPlan
	case len(waiting) > 0:
		return applyStatus(github.Success, fmt.Sprintf("The merge applies %s. Still waiting, and planned after that: %s", which(cleared), which(waiting)))
	case len(cleared) > 0:
		return applyStatus(github.Success, "The merge applies "+which(cleared))
	case len(applied) > 0:
		return applyStatus(github.Success, "Applied "+which(applied))
	}
	return applyStatus(github.Success, "Nothing to apply")
}

// final turns a wait into a failure, for a commit that no later run will look at.
func final(status github.Status) github.Status {
	if status.State == github.Pending {
		status.State = github.Failure
	}
	return status
}

// firstObstacle names what most stands in the way.
func firstObstacle(waiting []render.WorkspaceStatus) string {
	first := slices.MinFunc(waiting, func(a, b render.WorkspaceStatus) int { return gate.Sooner(a.Obstacle, b.Obstacle) }).Obstacle
	waiting = slices.DeleteFunc(waiting, func(s render.WorkspaceStatus) bool { return s.Obstacle.Code != first.Code })
	alike, byMerge := which(waiting), !slices.ContainsFunc(waiting, func(s render.WorkspaceStatus) bool { return !s.ForMerge })
	switch code := first.Code; {
	case code == gate.BehindBase:
		return "Update the branch: its base has changed " + alike
	case code == gate.ApprovalMissing && byMerge:
		return "Needs an approval, and then the merge applies " + alike
	case code == gate.ApprovalMissing:
		return "Needs an approval and `rpp apply`: " + alike
	case code == gate.SecondPerson && byMerge:
		return "Needs a second approval, and then the merge applies " + alike
	case code == gate.SecondPerson:
		return "Approved. Needs a second owner's `rpp apply`: " + alike
	case code == "" && waiting[0].Workspace.NoApprovals:
		return "Needs an owner's `rpp apply`: " + alike
	case code == "":
		return "Approved. Needs `rpp apply`: " + alike
	}
	return fmt.Sprintf("%s (%s): %s", alike, first.Code, first.Reason)
}
