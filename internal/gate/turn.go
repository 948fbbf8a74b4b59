package gate

import (
	"cmp"
	"slices"
)

// Turn says in a few words who must act next, and how. It ends the first line of a comment.
type Turn string

// The turns that several causes share.
const (
	OwnerPlans      Turn = "an owner must comment `rpp plan`"
	OwnerApplies    Turn = "an owner must comment `rpp apply`"
	AuthorFixes     Turn = "the author must push a fix"
	PlatformHelps   Turn = "the author must ask the platform team"
	anotherApplies  Turn = "an owner other than the approver must comment `rpp apply`"
	writerRetries   Turn = "whoever wrote it must comment again"
	earlierApplyDue Turn = "an owner must apply what comes first"
)

// Turns has every code's usual turn. A test holds the manual's table of codes to it.
var Turns = map[Code]Turn{
	BadCommand:       writerRetries,
	UnknownWorkspace: writerRetries,
	UnknownResource:  writerRetries,
	Unverifiable:     "an owner must try again, or ask the platform team",
	Fork:             "someone with write access must push it to a branch",
	Closed:           "the author must reopen it",
	Draft:            "the author must mark it ready for review",
	WrongBase:        "the author must change its base",
	NotOwner:         "an owner must write the command",
	NotEmergencyTeam: "an owner must approve, or the emergency team must act",
	NoPlan:           "an owner must read the newest plan and comment again",
	ChecksFailed:     AuthorFixes,
	ApprovalMissing:  "an owner must approve",
	ChangesRequested: "the author must settle the request for changes",
	SecondPerson:     "a second owner must approve, or write the command",
	BehindBase:       "the author must update the branch",
	Locked:           "an owner must wait for the lock, or free it",
	Waiting:          earlierApplyDue,
	NotPromoted:      earlierApplyDue,
	AfterMerge:       "the author must merge it",
	RegistryChanged:  OwnerPlans,
	PlanStale:        OwnerPlans,
	PlanAltered:      "an owner must approve again",
	Paused:           "the platform team must lift the pause",
}

// WhoseTurn is the refusal's own turn, or else that of its code.
func (r Refusal) WhoseTurn() Turn { return cmp.Or(r.Turn, Turns[r.Code]) }

// WithTurn gives the refusals a more exact turn than their codes have.
func (r Refusals) WithTurn(turn Turn) Refusals {
	for i := range r {
		r[i].Turn = turn
	}
	return r
}

// Sooner orders refusals by when they must be met: anything else before a plan, that before an approval, and that before
// the command, for which a refusal with no code stands. What waits for another workspace comes last, since that one
// names the cause.
func Sooner(a, b Refusal) int {
	order := []Code{NoPlan, ApprovalMissing, SecondPerson, NotOwner, "", AfterMerge, NotPromoted, Waiting}
	return slices.Index(order, a.Code) - slices.Index(order, b.Code)
}

// First is the one of a workspace's refusals to meet first. One that waits has no plan yet, so the rest follow from that.
func (r Refusals) First() Refusal {
	if i := slices.IndexFunc(r, func(r Refusal) bool { return r.Code == Waiting }); i >= 0 {
		return r[i]
	}
	return slices.MinFunc(r, Sooner)
}
