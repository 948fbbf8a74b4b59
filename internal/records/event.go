package records

import (
	"context"
	"time"

	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/registry"
)

// EventKind is what an audit event is about.
type EventKind string

// The kinds of audit event.
const (
	PlanEvent    EventKind = "plan"
	RefusalEvent EventKind = "refusal"
	// StartEvent comes before an apply, and ApplyEvent after it. They have one Attempt.
	StartEvent  EventKind = "apply-start"
	ApplyEvent  EventKind = "apply"
	UnlockEvent EventKind = "unlock"
	DriftEvent  EventKind = "drift"
)

// Event is one entry of the audit trail. It is flat, so that each field is a column.
type Event struct {
	versioned
	Time time.Time `json:"time"`
	Kind EventKind `json:"kind"`
	// Outcome is a PlanOutcome, an Outcome or a DriftOutcome.
	Outcome     string                 `json:"outcome"`
	Attempt     string                 `json:"attempt,omitempty"`
	Repo        registry.Repo          `json:"repo"`
	PullRequest int                    `json:"pull_request,omitempty"`
	Commit      gate.Commit            `json:"commit,omitempty"`
	Workspace   registry.WorkspaceName `json:"workspace,omitempty"`
	Team        registry.TeamName      `json:"team,omitempty"`
	Person      registry.Login         `json:"person"`
	Approvers   []registry.Login       `json:"approvers,omitempty"`
	// Exception is set when the apply needed no second person, and Reason is what an emergency's comment said.
	Exception gate.Exception `json:"exception,omitempty"`
	Reason    string         `json:"reason,omitempty"`
	// Request is "replace" or "destroy" when RequestedBy asked for the plan with that command.
	Request     gate.Verb      `json:"request,omitempty"`
	RequestedBy registry.Login `json:"requested_by,omitempty"`
	// Roles are the entry role and, if it was or is about to be assumed, the workspace's.
	Roles      []registry.RoleARN `json:"roles"`
	Codes      []gate.Code        `json:"codes,omitempty"`
	Plan       gate.PlanID        `json:"plan,omitempty"`
	RunID      int64              `json:"run_id"`
	RunAttempt int                `json:"run_attempt"`
	// The counts are the plan's. As in Terraform's own totals, a replacement is one added and one destroyed.
	Added     int `json:"added"`
	Changed   int `json:"changed"`
	Destroyed int `json:"destroyed"`
}

// NoteRequest says who asked for the plan, if anyone did.
func (e *Event) NoteRequest(request *gate.Request) {
	if request != nil {
		e.Request, e.RequestedBy = request.Verb, request.By
	}
}

// SaveEvent adds an event to the phase's part of the trail.
func (r *Repo) SaveEvent(ctx context.Context, phase registry.Phase, event Event) error {
	return write(ctx, r.store, EventKey(r.name, phase, event), event)
}

// EventKey makes a new key for an event, in a folder for its day.
func EventKey(repo registry.Repo, phase registry.Phase, event Event) string {
	kind := PlanEvents
	if phase == registry.Apply {
		kind = ApplyEvents
	}
	return kind.Prefix(repo) + day(event.Time) + "/" + event.label().name(Run{ID: event.RunID, Attempt: event.RunAttempt}.NewID())
}
