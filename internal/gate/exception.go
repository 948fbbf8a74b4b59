package gate

import (
	"fmt"
	"slices"

	"github.com/rpp-project/rpp/internal/registry"
)

// Exception names a way past the rule of two people. Programs read these, so none is ever renamed.
type Exception string

// The exceptions. Each is off unless the registry names it.
const (
	Emergency   Exception = "emergency"
	NoApprovals Exception = "approvals-none"
)

// passedInEmergency are the only refusals that an emergency goes past.
var passedInEmergency = []Code{NotOwner, ApprovalMissing, ChangesRequested, SecondPerson, NotPromoted, AfterMerge}

// emergency turns the decision on an ordinary apply into that on an `rpp emergency`.
func (f ApplyFacts) emergency(ordinary ApplyDecision) ApplyDecision {
	if !f.EmergencyTeam.Has(f.Command.By) {
		return ApplyDecision{Refusals: f.notEmergencyTeam()}
	}
	refusals := slices.DeleteFunc(ordinary.Refusals, func(r Refusal) bool { return slices.Contains(passedInEmergency, r.Code) })
	if len(refusals) == 0 && !f.Announced {
		refusals = Refuse(Unverifiable, "There is no record that the owners were told of this emergency and this plan.",
			"Comment `rpp emergency` again, with the workspace's name and the reason.")
	}
	return ApplyDecision{Refusals: refusals, Approvers: ordinary.Approvers, Exception: Emergency}
}

func (f ApplyFacts) notEmergencyTeam() Refusals {
	team := f.EmergencyTeam
	if team.Name == "" {
		return Refuse(NotEmergencyTeam, "The registry names no emergency team for this workspace.",
			"Get an owner's approval, and have an owner comment `rpp apply`.")
	}
	return Refuse(NotEmergencyTeam, fmt.Sprintf("`%s` is not in team `%s`, which acts in an emergency here.", f.Command.By, team.Name),
		fmt.Sprintf("Ask %s to write the command, or get an owner's approval for `rpp apply`.", team.Anyone()))
}

func exceptionOf(workspace *registry.Workspace) Exception {
	if workspace.NoApprovals {
		return NoApprovals
	}
	return ""
}
