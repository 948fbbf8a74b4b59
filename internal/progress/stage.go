package progress

// Stage is how far a workspace has come in a pull request.
type Stage string

// The stages.
const (
	// Unplanned means that there is no plan of the head which is still current. The next three say why, if that is known.
	Unplanned   Stage = "unplanned"
	PlanRefused Stage = "plan-refused"
	AwaitsOwner Stage = "awaits-owner"
	Planning    Stage = "planning"

	AwaitsUpstream Stage = "awaits-upstream"
	ChecksFailed   Stage = "checks-failed"
	PlanFailed     Stage = "plan-failed"
	Unapplied      Stage = "unapplied"
	// Cleared means that the merge will apply it, and that the gate would allow that whoever merges.
	Cleared     Stage = "cleared"
	Applying    Stage = "applying"
	ApplyFailed Stage = "apply-failed"
	// ApplyUnknown means that an apply started, and its job ended without recording how it went.
	ApplyUnknown Stage = "apply-unknown"
	// Outdated means that its plan is empty or applied, and no longer shows that a merge would leave what is live.
	Outdated Stage = "outdated"

	Applied   Stage = "applied"
	NoChanges Stage = "no-changes"
	// Retired means that the root is gone and its state is empty.
	Retired Stage = "retired"
)

// Settled reports whether nothing is left to plan or apply.
func (s Stage) Settled() bool { return s == Applied || s == NoChanges || s == Retired }

// HasResult reports whether the stage comes from the head's newest plan, good or failed.
func (s Stage) HasResult() bool {
	return s != Unplanned && s != PlanRefused && s != AwaitsOwner && s != Planning && s != AwaitsUpstream
}
