package records

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/rpp-project/rpp/internal/change"
	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/registry"
)

// Outcome is what became of a command for one workspace.
type Outcome string

// The outcomes of a command.
const (
	// Started is an apply with no recorded end: it is running, or its job was killed.
	Started     Outcome = "started"
	Applied     Outcome = "applied"
	ApplyFailed Outcome = "failed"
	Refused     Outcome = "refused"
	// Skipped means that there was nothing to apply, or no lock to free.
	Skipped  Outcome = "skipped"
	Unlocked Outcome = "unlocked"
)

// Attempt is one command's effect on one workspace.
type Attempt struct {
	versioned
	ID          string `json:"id,omitempty"`
	PullRequest int    `json:"pull_request"`
	// Workspace is empty in the refusal of a whole command.
	Workspace registry.WorkspaceName `json:"workspace,omitempty"`
	Run       Run                    `json:"run"`
	Outcome   Outcome                `json:"outcome"`
	Refusals  gate.Refusals          `json:"refusals,omitempty"`
	Plan      gate.ShownPlan         `json:"plan,omitzero"`
	Summary   change.Summary         `json:"summary,omitzero"`
	Approvers []registry.Login       `json:"approvers,omitempty"`
	// Exception is set when the apply needed no second person, and Reason is what an emergency's comment said.
	Exception gate.Exception `json:"exception,omitempty"`
	Reason    string         `json:"reason,omitempty"`
	// Request is the `rpp replace` or `rpp destroy` that its plan was made for.
	Request *gate.Request `json:"request,omitempty"`
	// Role is the workspace's role, if the job went as far as to assume it.
	Role registry.RoleARN `json:"role,omitempty"`
	// Displaced is another pull request whose apply, by then unlocked or closed, this one may have undone.
	Displaced int `json:"displaced,omitempty"`
	// Merged is set when the pull request was merged already, and so holds nothing.
	Merged bool `json:"merged,omitempty"`
	// Note says what was skipped or unlocked.
	Note string `json:"note,omitempty"`
	// LockStays is set when an unlock left a lock of Terraform's that no job took.
	LockStays bool `json:"lock_stays,omitempty"`
	// Failure is Terraform's error text, with secrets removed.
	Failure string `json:"failure,omitempty"`
	// Interrupted is set when the job was cancelled during the apply.
	Interrupted bool `json:"interrupted,omitempty"`
	// StateLost is set when Terraform could not upload its state. RescuedState is where rpp put it, if it could.
	StateLost    bool   `json:"state_lost,omitempty"`
	RescuedState string `json:"rescued_state,omitempty"`
	// Stored is when S3 took the record.
	Stored time.Time `json:"-"`
}

// RanTerraform reports whether the attempt may have changed anything.
func (a *Attempt) RanTerraform() bool {
	return a.Outcome == Started || a.Outcome == Applied || a.Outcome == ApplyFailed
}

const (
	startSuffix = ".start.json"
	endSuffix   = ".end.json"
)

// SaveAttempt records an attempt's start, or its end.
func (r *Repo) SaveAttempt(ctx context.Context, attempt Attempt) error {
	suffix := endSuffix
	if attempt.Outcome == Started {
		suffix = startSuffix
	}
	key := fmt.Sprintf("%s%s/%s%s", Applies.pullPrefix(r.name, attempt.PullRequest), attempt.Workspace, attempt.ID, suffix)
	return write(ctx, r.store, key, attempt)
}

// RescueState keeps a state that Terraform could not upload, and gives its address.
func (r *Repo) RescueState(ctx context.Context, of Attempt, state []byte) (string, error) {
	key := fmt.Sprintf("%s%s/%s.tfstate", Rescued.Prefix(r.name), of.Workspace, of.ID)
	if err := r.store.putOnce(ctx, key, state); err != nil {
		return "", err
	}
	return r.store.Address(key), nil
}

// Rescue names a rescued state.
type Rescue struct {
	Address string `json:"address"`
	Serial  uint64 `json:"serial"`
}

// KeepsRescue reports whether a rescued state is still in the records.
func (r *Repo) KeepsRescue(ctx context.Context, rescue Rescue) (bool, error) {
	_, _, err := r.store.get(ctx, strings.TrimPrefix(rescue.Address, r.store.Address("")))
	if errors.Is(err, ErrMissing) {
		return false, nil
	}
	return err == nil, err
}

// Refusal is a command that was not carried out for a workspace. With no name, it is the whole command.
func Refusal(name registry.WorkspaceName, refusals gate.Refusals) Attempt {
	return Attempt{Workspace: name, Outcome: Refused, Refusals: refusals}
}

// Skip is a command that had nothing to do for a workspace.
func Skip(name registry.WorkspaceName, note string) Attempt {
	return Attempt{Workspace: name, Outcome: Skipped, Note: note}
}
