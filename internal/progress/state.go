package progress

// State says how what is live in a workspace stands to the default branch. Programs read these, so none is ever renamed.
type State string

// The states.
const (
	// Current means that what is live is the default branch.
	Current State = "current"
	// Ahead means that an open pull request applied it.
	Ahead State = "ahead"
	// Behind means that a merged or pushed change is not applied.
	Behind State = "behind"
	// Abandoned means that a pull request applied it, and was closed unmerged.
	Abandoned State = "abandoned"
	// Drifted means that a drift check found changes, with none of those causes.
	Drifted State = "drifted"
	// LastApplyFailed means that, or that its end is unknown.
	LastApplyFailed State = "failed"
	// Unknown means that nothing is recorded yet.
	Unknown State = "unknown"
)

// States has those that need a person first.
var States = []State{LastApplyFailed, Abandoned, Behind, Drifted, Ahead, Unknown, Current}

// LiveFacts are what the records say of one state.
type LiveFacts struct {
	// Started is set when an apply is on record, and Applied when it succeeded.
	Started, Applied bool
	// FromDefaultBranch is set when that apply was of a merged pull request.
	FromDefaultBranch bool
	// LeftCode is set when it was a destroy of what its commit still had code for.
	LeftCode bool
	// Compared is what a run has found since that apply, if any has looked.
	Compared State
}

// State decides.
func (f LiveFacts) State() State {
	switch {
	// Only an empty plan of the default branch shows that a failed apply left nothing undone.
	case f.Started && !f.Applied && f.Compared != Current:
		return LastApplyFailed
	case f.Compared != "":
		return f.Compared
	case !f.Started:
		return Unknown
	case f.FromDefaultBranch && f.LeftCode:
		return Behind
	case f.FromDefaultBranch:
		return Current
	}
	return Ahead
}

// Difference is what is known of a workspace whose plan of the default branch is not empty.
type Difference struct {
	// ApplierOpen and ApplierClosed tell of the pull request that last applied it. Neither is set for a merged one.
	ApplierOpen, ApplierClosed bool
	// CodeChanged is set when the default branch's files or terms are not those that were last known to be live.
	CodeChanged bool
	// Pushed is set when a push has just changed the workspace, and Before is its state until now.
	Pushed bool
	Before State
}

// Cause says why the plan is not empty.
func (d Difference) Cause() State {
	switch {
	case d.ApplierClosed:
		return Abandoned
	case d.Pushed, d.Before == Behind:
		return Behind
	case d.ApplierOpen:
		return Ahead
	case d.CodeChanged:
		return Behind
	}
	return Drifted
}
