package gate

import (
	"fmt"
	"slices"
	"strings"
)

// Code names a reason to refuse. Programs read these, so none is ever renamed.
type Code string

// The refusal codes. docs/pull-requests.md explains each.
const (
	BadCommand       Code = "bad-command"
	UnknownWorkspace Code = "unknown-workspace"
	Fork             Code = "fork"
	Closed           Code = "closed"
	Draft            Code = "draft"
	WrongBase        Code = "wrong-base"
	NotOwner         Code = "not-owner"
	NoPlan           Code = "no-plan"
	ChecksFailed     Code = "checks-failed"
	ApprovalMissing  Code = "approval-missing"
	ChangesRequested Code = "changes-requested"
	SecondPerson     Code = "second-person"
	BehindBase       Code = "behind-base"
	Locked           Code = "locked"
	Waiting          Code = "waiting"
	RegistryChanged  Code = "registry-changed"
	PlanAltered      Code = "plan-altered"
	PlanStale        Code = "plan-stale"
	Paused           Code = "paused"
	Unverifiable     Code = "unverifiable"
	AfterMerge       Code = "after-merge"
	NotPromoted      Code = "not-promoted"
	NotEmergencyTeam Code = "not-emergency-team"
	UnknownResource  Code = "unknown-resource"
)

// Refusal is one unmet condition, with the step that meets it.
type Refusal struct {
	Code    Code     `json:"code"`
	Reason  string   `json:"reason"`
	Details []string `json:"details,omitempty"`
	Next    string   `json:"next"`
	// Turn is set where the code's own would mislead, or where the people are known.
	Turn Turn `json:"turn,omitempty"`
}

// Refusals are all the unmet conditions of one decision. They are an error, so that a job's steps can return them.
type Refusals []Refusal

func (r Refusals) Error() string {
	lines := make([]string, len(r))
	for i, refusal := range r {
		words := slices.Concat([]string{string(refusal.Code) + ":", refusal.Reason}, refusal.Details, []string{refusal.Next})
		lines[i] = strings.Join(words, " ")
	}
	return strings.Join(lines, "\n")
}

// Codes lists each code once.
func (r Refusals) Codes() []Code {
	var codes []Code
	for _, refusal := range r {
		if !slices.Contains(codes, refusal.Code) {
			codes = append(codes, refusal.Code)
		}
	}
	return codes
}

// Refuse makes the refusals of a single unmet condition.
func Refuse(code Code, reason, next string) Refusals {
	return Refusals{{Code: code, Reason: reason, Next: next}}
}

// CannotVerify refuses because a fact could not be read.
func CannotVerify(cause error) Refusals {
	return Refuse(Unverifiable, fmt.Sprintf("rpp could not check this: %v.", strings.TrimSuffix(cause.Error(), ".")),
		"Write the command again when the cause is gone.")
}

// maxListed keeps a sentence readable when a team or a diff is large.
const maxListed = 8

// listed joins names for a sentence, as in "`a`, `b` or `c`".
func listed[T ~string](names []T, conjunction string) string {
	var quoted []string
	for _, name := range names[:min(len(names), maxListed)] {
		quoted = append(quoted, "`"+string(name)+"`")
	}
	if more := len(names) - maxListed; more > 0 {
		quoted = append(quoted, fmt.Sprintf("%d more", more))
	}
	if len(quoted) < 2 {
		return strings.Join(quoted, "")
	}
	return strings.Join(quoted[:len(quoted)-1], ", ") + " " + conjunction + " " + quoted[len(quoted)-1]
}
