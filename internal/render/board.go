package render

import (
	"fmt"
	"slices"

	"github.com/rpp-project/rpp/internal/change"
	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/registry"
)

// Stage is how far a workspace has come in a pull request.
type Stage int

// The stages, from those that most need a reader's eye to those that need none.
const (
	ApplyUnknown Stage = iota
	ApplyFailed
	ChecksFailed
	PlanFailed
	PlanRefused
	Unapplied
	Applying
	AwaitsOwner
	AwaitsUpstream
	Unplanned
	Planning
	Applied
	NoChanges
	Retired
)

var stageLabels = map[Stage]string{
	ApplyUnknown:   "❌ Apply was cut off",
	ApplyFailed:    "❌ Apply failed",
	ChecksFailed:   "❌ Checks failed",
	PlanFailed:     "❌ Plan failed",
	PlanRefused:    "❌ Not planned",
	Unapplied:      "📋 Planned",
	Applying:       "⏳ Applying",
	AwaitsOwner:    "✋ Needs an owner's `rpp plan`",
	AwaitsUpstream: "✋ `waiting`",
	Unplanned:      "✋ Needs a new plan",
	Planning:       "⏳ Planning",
	Applied:        "✅ Applied",
	NoChanges:      "✅ No changes",
	Retired:        "✅ Removed, state is empty",
}

// Settled reports whether nothing is left to plan or apply.
func (s Stage) Settled() bool { return s >= Applied }

// Standing is one workspace's place on the board.
type Standing struct {
	Workspace *registry.Workspace
	Stage     Stage
	// Reasons say why the pull request affects it.
	Reasons []string
	// Result is the plan or the failure on show, or nil.
	Result *records.Result
	// Trouble is the pull request's last apply, if that failed or was cut off.
	Trouble *records.Attempt
	// Refusals say why it is not planned.
	Refusals gate.Refusals
	// Upstreams are the workspaces that it waits for.
	Upstreams []registry.WorkspaceName
	// Next are the steps between it and an apply.
	Next []string
}

// AwaitsUpstreams is the next step of a workspace that waits.
func AwaitsUpstreams(upstreams []registry.WorkspaceName) string {
	return "Apply " + names(upstreams) + " first. That run makes this plan, which needs its own approval."
}

// ShowsPlan reports whether a good plan is on show.
func (s Standing) ShowsPlan() bool { return s.Result != nil && s.Result.Outcome == records.Planned }

func (s Standing) summary() change.Summary {
	if s.Result == nil {
		return change.Summary{}
	}
	return s.Result.Summary
}

// Board is everything that the plan comment shows.
type Board struct {
	Repo       registry.Repo
	Head       gate.Commit
	Workspaces []Standing
	// Unregistered are the changed roots that the registry does not know.
	Unregistered []string
	Links        Links
}

// At lists the workspaces that are at one of the stages.
func (b Board) At(stages ...Stage) []Standing {
	return slices.DeleteFunc(slices.Clone(b.Workspaces), func(s Standing) bool { return !slices.Contains(stages, s.Stage) })
}

// Links makes addresses on GitHub.
type Links struct {
	// Repo is the repository's page.
	Repo string
}

// Run is a run's page, which shows the summaries of all its jobs.
func (l Links) Run(run records.Run) string {
	return fmt.Sprintf("%s/actions/runs/%d/attempts/%d", l.Repo, run.ID, run.Attempt)
}
