package render

import (
	"fmt"
	"slices"

	"github.com/rpp-project/rpp/internal/change"
	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/progress"
	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/registry"
)

// byUrgency has the stages from those that most need a reader's eye to those that need none.
var byUrgency = []progress.Stage{
	progress.ApplyUnknown, progress.ApplyFailed, progress.ChecksFailed, progress.PlanFailed, progress.PlanRefused, progress.Outdated, progress.Unapplied, progress.Cleared, progress.Applying,
	progress.AwaitsOwner, progress.AwaitsUpstream, progress.Unplanned, progress.Planning, progress.Applied, progress.NoChanges, progress.Retired,
}

var stageLabels = map[progress.Stage]string{
	progress.ApplyUnknown:   "❌ Apply was cut off",
	progress.ApplyFailed:    "❌ Apply failed",
	progress.ChecksFailed:   "❌ Checks failed",
	progress.PlanFailed:     "❌ Plan failed",
	progress.PlanRefused:    "❌ Not planned",
	progress.Unapplied:      "📋 Planned",
	progress.Cleared:        "🟢 The merge applies it",
	progress.Outdated:       "⚠️ Out of date",
	progress.Applying:       "⏳ Applying",
	progress.AwaitsOwner:    "✋ Needs an owner's `rpp plan`",
	progress.AwaitsUpstream: "✋ `waiting`",
	progress.Unplanned:      "✋ Needs a new plan",
	progress.Planning:       "⏳ Planning",
	progress.Applied:        "✅ Applied",
	progress.NoChanges:      "✅ No changes",
	progress.Retired:        "✅ Removed, state is empty",
}

// WorkspaceStatus is where one workspace stands.
type WorkspaceStatus struct {
	Workspace *registry.Workspace
	Stage     progress.Stage
	// ForMerge and AfterMerge are those of its progress.Status.
	ForMerge, AfterMerge bool
	// Reasons say why the pull request affects it.
	Reasons []string
	// Result is the plan or the failure on show, or nil.
	Result *records.Result
	// FailedApply is the pull request's last apply, if that failed or was cut off.
	FailedApply *records.Attempt
	// Refusals say why it is not planned, or why it needs a new plan.
	Refusals gate.Refusals
	// Obstacle is the first thing between its plan and a green status. With no code, only the command is left.
	Obstacle gate.Refusal
	// Upstreams are the workspaces that it waits for.
	Upstreams []registry.WorkspaceName
	// Next are the steps between it and an apply.
	Next []string
}

// AwaitsUpstreams is the next step of a workspace that waits.
func AwaitsUpstreams(upstreams []registry.WorkspaceName) string {
	return "Apply " + names(upstreams) + " first. That run makes this plan, which needs its own approval."
}

// AwaitsMerge is that step where the merge applies the upstreams.
func AwaitsMerge(upstreams []registry.WorkspaceName) string {
	return "It is planned after the apply of " + names(upstreams) + ", and need not hold up the merge. That plan needs its own approval."
}

// Green reports whether the workspace lets the pull request be merged.
func (s WorkspaceStatus) Green() bool {
	return progress.Status{Stage: s.Stage, AfterMerge: s.AfterMerge}.Green()
}

// ShowsPlan reports whether a good plan is on show.
func (s WorkspaceStatus) ShowsPlan() bool {
	return s.Result != nil && s.Result.Outcome == records.Planned
}

func (s WorkspaceStatus) summary() change.Summary {
	if s.Result == nil {
		return change.Summary{}
	}
	return s.Result.Summary
}

// PullRequestStatus is everything that the plan comment shows.
type PullRequestStatus struct {
	Repo       registry.Repo
	Head       gate.Commit
	Merged     bool
	Workspaces []WorkspaceStatus
	// Unregistered are the changed roots that the registry does not know.
	Unregistered []string
	// Units are those of them that Terragrunt runs.
	Units []string
	// Refused says why a pattern makes no workspace of some of those.
	Refused    diag.List
	Promotions []progress.Promotion
	Links      Links
}

// Green reports whether rpp/apply succeeds.
func (b PullRequestStatus) Green() bool {
	return len(b.Unregistered) == 0 && !slices.ContainsFunc(b.Workspaces, func(s WorkspaceStatus) bool { return !s.Green() })
}

// At lists the workspaces that are at one of the stages.
func (b PullRequestStatus) At(stages ...progress.Stage) []WorkspaceStatus {
	return slices.DeleteFunc(slices.Clone(b.Workspaces), func(s WorkspaceStatus) bool { return !slices.Contains(stages, s.Stage) })
}

// Links makes addresses on GitHub.
type Links struct {
	// Repo is the repository's page.
	Repo string
	// Guide is the central repository's page for developers. It is empty until the registry has been read.
	Guide string
}

// guide is the part of a footer that leads to help.
func (l Links) guide() string {
	if l.Guide == "" {
		return "comment `rpp help` for the commands"
	}
	return fmt.Sprintf("[commands, and what to do about a refusal](%s)", l.Guide)
}

// foot ends every comment but the plan's.
func (l Links) foot(run records.Run) string {
	return fmt.Sprintf("<sub>rpp · [run](%s) · %s</sub>\n", l.Run(run), l.guide())
}

// Run is a run's page, which shows the summaries of all its jobs.
func (l Links) Run(run records.Run) string {
	return fmt.Sprintf("%s/actions/runs/%d/attempts/%d", l.Repo, run.ID, run.Attempt)
}
