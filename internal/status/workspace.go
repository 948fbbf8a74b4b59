package status

import (
	"time"

	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/progress"
	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/registry"
)

// Workspace is one line of a report.
type Workspace struct {
	Name  registry.WorkspaceName `json:"name"`
	State progress.State         `json:"state"`
	// PullRequest and Commit are those of the last apply.
	PullRequest int               `json:"pull_request,omitempty"`
	Commit      gate.Commit       `json:"commit,omitempty"`
	Repo        registry.Repo     `json:"repo"`
	Team        registry.TeamName `json:"team"`
	Description string            `json:"description,omitempty"`
	LastApply   *Apply            `json:"last_apply,omitempty"`
	Lock        *Lock             `json:"lock,omitempty"`
	// Paused is the reason.
	Paused    string      `json:"paused,omitempty"`
	LastDrift *DriftCheck `json:"last_drift_check,omitempty"`
	// Unapplied are the pull requests that were merged with changes which are not applied.
	Unapplied []int `json:"unapplied,omitempty"`
	// NoApprovals and EmergencyTeam are the exceptions that the registry allows now.
	NoApprovals   bool              `json:"no_approvals,omitempty"`
	EmergencyTeam registry.TeamName `json:"emergency_team,omitempty"`
	// Exceptions are the newest uses of either, oldest first.
	Exceptions []records.ExceptionUse `json:"exceptions,omitempty"`
}

// Apply is the last one that started.
type Apply struct {
	Time      time.Time        `json:"time"`
	Person    registry.Login   `json:"person"`
	Approvers []registry.Login `json:"approvers,omitempty"`
	// Ended is not set while the job runs, nor if it was killed.
	Ended     bool        `json:"ended"`
	Succeeded bool        `json:"succeeded"`
	Run       records.Run `json:"run"`
	// Exception is set if it needed no second person.
	Exception gate.Exception `json:"exception,omitempty"`
}

// Lock is one that is held.
type Lock struct {
	PullRequest int `json:"pull_request"`
	// Busy is set while a job has it, and stays set if that job is killed.
	Busy bool        `json:"busy"`
	Run  records.Run `json:"run"`
}

// DriftCheck is the last plan of the default branch that looked for drift.
type DriftCheck struct {
	Time  time.Time   `json:"time"`
	Found Finding     `json:"found"`
	Run   records.Run `json:"run"`
}

// Finding is what a drift check found. Changes may have another cause than drift, which is the state's to name.
type Finding string

// The findings.
const (
	Changes   Finding = "changes"
	NoChanges Finding = "no changes"
	PlanError Finding = "error"
)

var findings = map[records.DriftOutcome]Finding{records.Drifted: Changes, records.NoDrift: NoChanges, records.DriftFailed: PlanError}

func describe(workspace *registry.Workspace, standing records.Standing) Workspace {
	live, comparison, lock := standing.Live, standing.Comparison, standing.Lock
	w := Workspace{
		Name: workspace.Name, State: records.StateOf(live, comparison), PullRequest: live.PullRequest, Commit: live.Commit,
		Repo: workspace.Repo, Team: workspace.Team, Description: workspace.Description, Paused: workspace.Paused,
		NoApprovals: workspace.NoApprovals, EmergencyTeam: workspace.Emergency,
	}
	if live.Exists() {
		w.LastApply = &Apply{
			Time: live.Time.UTC(), Person: live.Person, Approvers: live.Approvers,
			Ended: live.Outcome != records.Started, Succeeded: live.Outcome == records.Applied, Run: live.Run,
		}
	}
	for _, use := range live.Exceptions {
		use.Time = use.Time.UTC()
		if w.Exceptions = append(w.Exceptions, use); live.Exists() && use.Attempt == live.Attempt {
			w.LastApply.Exception = use.Exception
		}
	}
	if isHeld(standing, w.State) {
		w.Lock = &Lock{PullRequest: lock.PullRequest, Busy: lock.Busy, Run: lock.Run}
	}
	if found, checked := findings[comparison.LastDrift.Outcome]; checked {
		w.LastDrift = &DriftCheck{Time: comparison.LastDrift.Time.UTC(), Found: found, Run: comparison.LastDrift.Run}
	}
	// A later apply was of a head that had those merges in it.
	if comparison.Holds(live) {
		w.Unapplied = comparison.Unapplied
	}
	return w
}

// isHeld goes by the state, since a lock still names its pull request after that is merged or closed.
func isHeld(standing records.Standing, state progress.State) bool {
	switch {
	case standing.Lock.PullRequest == 0:
		return false
	case standing.Lock.Busy:
		return true
	case !standing.Live.Exists():
		return true
	}
	return !standing.Live.Merged && (state == progress.Ahead || state == progress.LastApplyFailed)
}
