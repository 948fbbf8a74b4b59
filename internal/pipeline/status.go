package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/github"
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
	case routing.Verb == gate.VerbApply && len(routing.Applies) > 0:
		return []github.Status{applyStatus(github.Pending, "Applying "+render.Count(len(routing.Applies), "workspace"))}
	case len(routing.Plans) > 0:
		return []github.Status{planStatus(github.Pending, "Planning "+render.Count(len(routing.Plans), "workspace")), applyAwaitsPlan}
	}
	return nil
}

func (j *Job) setStatuses(ctx context.Context, commit gate.Commit, statuses ...github.Status) error {
	var failures []error
	for _, status := range statuses {
		failures = append(failures, j.hub.SetStatus(ctx, commit, status, j.runLink()))
	}
	return errors.Join(failures...)
}

func which(standings []render.Standing) string {
	if len(standings) == 1 {
		return string(standings[0].Workspace.Name)
	}
	return render.Count(len(standings), "workspace")
}

func planStatusOf(board render.Board) github.Status {
	failed := board.At(render.ChecksFailed, render.PlanFailed, render.PlanRefused)
	switch {
	case len(failed) > 0:
		return planStatus(github.Failure, "No good plan for "+which(failed))
	case len(board.Unregistered) > 0:
		return planStatus(github.Failure, render.Count(len(board.Unregistered), "changed root")+" not in the registry")
	case len(board.Workspaces) == 0:
		return planStatus(github.Success, "No workspace is affected")
	}
	for _, wait := range []struct {
		stage render.Stage
		text  string
	}{
		{render.AwaitsOwner, "An owner must comment `rpp plan` for %s"},
		{render.Unplanned, "Comment `rpp plan` to plan %s"},
		{render.AwaitsUpstream, "An earlier apply must come before the plan of %s"},
		{render.Planning, "Planning %s"},
	} {
		if waiting := board.At(wait.stage); len(waiting) > 0 {
			return planStatus(github.Pending, fmt.Sprintf(wait.text, which(waiting)))
		}
	}
	return planStatus(github.Success, "Plan: "+render.Totals(board.Workspaces))
}

func applyStatusOf(board render.Board) github.Status {
	failed, applied := board.At(render.ApplyFailed, render.ApplyUnknown), board.At(render.Applied)
	unapplied, applying := board.At(render.Unapplied), board.At(render.Applying)
	behind := slices.DeleteFunc(slices.Clone(unapplied), func(s render.Standing) bool { return !slices.Contains(s.Refusals.Codes(), gate.BehindBase) })
	settled := board.At(render.Applied, render.NoChanges, render.Retired)
	switch {
	case len(failed) > 0:
		return applyStatus(github.Failure, "The apply failed in "+which(failed))
	case len(applying) > 0:
		return applyStatus(github.Pending, "Applying "+which(applying))
	case len(behind) > 0:
		return applyStatus(github.Pending, "Update the branch: its base has changed "+which(behind))
	case len(unapplied) > 0:
		return applyStatus(github.Pending, "Needs an approval and `rpp apply`: "+which(unapplied))
	case len(settled) < len(board.Workspaces) || len(board.Unregistered) > 0:
		return applyAwaitsPlan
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
