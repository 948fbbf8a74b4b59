package records

import (
	"context"
	"fmt"
	"time"

	"github.com/rpp-project/rpp/internal/change"
	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/registry"
)

// Repo is one repository's records.
type Repo struct {
	store *Store
	name  registry.Repo
}

// Repo narrows the store to one repository.
func (s *Store) Repo(name registry.Repo) *Repo { return &Repo{store: s, name: name} }

// PlanOutcome is how a plan job ended for one workspace.
type PlanOutcome string

// The outcomes of a plan.
const (
	// Planned means that a good plan is stored.
	Planned PlanOutcome = "planned"
	// PlanFailed means that a check, Terraform or the job itself failed.
	PlanFailed PlanOutcome = "failed"
	// Retired means that the root is gone and its state is empty.
	Retired PlanOutcome = "retired"
	// Deferred means that the code passed its checks, and the plan waits for an apply of another workspace.
	Deferred PlanOutcome = "deferred"
)

// LastApplies names an attempt for each of some workspaces.
type LastApplies map[registry.WorkspaceName]string

// Result is what one plan job found for one workspace.
type Result struct {
	versioned
	ID          gate.PlanID            `json:"id"`
	PullRequest int                    `json:"pull_request"`
	Workspace   registry.WorkspaceName `json:"workspace"`
	Head        gate.Commit            `json:"head"`
	Run         Run                    `json:"run"`
	Outcome     PlanOutcome            `json:"outcome"`
	// Request is the `rpp replace` or `rpp destroy` that it was made for.
	Request *gate.Request `json:"request,omitempty"`
	// After names the pull request's last apply that was over when the plan began.
	After string `json:"after,omitempty"`
	// AfterUpstreams does the same for the workspaces in depends_on.
	AfterUpstreams LastApplies `json:"after_upstreams,omitempty"`
	// Live is the live record when it began. For a state with none, AfterOther is the run of another pull request that had
	// applied the workspace since.
	Live       LiveVersion `json:"live,omitempty"`
	AfterOther Run         `json:"after_other,omitzero"`
	Findings   diag.List   `json:"findings,omitempty"`
	// Failure is the error text of Terraform or the job, with secrets removed.
	Failure string         `json:"failure,omitempty"`
	Summary change.Summary `json:"summary,omitzero"`
	// Excerpt is as much of the plan's text as a comment can hold, and Cut says that there is more.
	Excerpt string `json:"excerpt,omitempty"`
	Cut     bool   `json:"cut,omitempty"`
	Seal    Seal   `json:"seal,omitzero"`
	// Stored is when S3 took the record.
	Stored time.Time `json:"-"`
}

// Seal is what an apply compares a stored plan with.
type Seal struct {
	Digest change.Digest `json:"digest"`
	// File and Text are the hashes of the saved plan and of its whole text.
	File change.Digest `json:"file"`
	Text change.Digest `json:"text"`
	// TextUnmasked says that the text was hashed before masking, whose rules may differ between releases.
	TextUnmasked bool `json:"text_unmasked,omitempty"`
	// Code is the commit whose code a destroy runs, when the head has none.
	Code gate.Commit `json:"code,omitempty"`
	// WholeTree is set when every file of the commit counts as an input.
	WholeTree     bool       `json:"whole_tree,omitempty"`
	EngineVersion string     `json:"engine_version"`
	Terms         gate.Terms `json:"terms"`
}

// HasPlan reports whether the engine got as far as a plan, even one that a check then blocked.
func (r *Result) HasPlan() bool { return r.Seal.Digest != "" }

// LeavesCode reports whether it destroys a workspace for which the head still has code.
func (r *Result) LeavesCode() bool { return r.Request.Destroys() && r.HasPlan() && r.Seal.Code == "" }

// Shown is the plan as a comment version names it.
func (r *Result) Shown() gate.ShownPlan {
	return gate.ShownPlan{ID: r.ID, Head: r.Head, Digest: r.Seal.Digest}
}

func (r *Repo) resultPrefix(pullRequest int, head gate.Commit) string {
	return Results.pullPrefix(r.name, pullRequest) + string(head) + "/"
}

// SaveResult records a plan job's result. A good plan's files must be saved first.
func (r *Repo) SaveResult(ctx context.Context, result Result) error {
	key := fmt.Sprintf("%s%s/%s.json", r.resultPrefix(result.PullRequest, result.Head), result.Workspace, result.ID)
	return write(ctx, r.store, key, result)
}

// AppliedResult gives the result whose plan a live record names, or nil if it was made under another workspace's name.
func (r *Repo) AppliedResult(ctx context.Context, live Live, name registry.WorkspaceName) (*Result, error) {
	if live.Workspace != name {
		return nil, nil
	}
	result, _, err := read[Result](ctx, r.store, fmt.Sprintf("%s%s/%s.json", r.resultPrefix(live.PullRequest, live.Commit), name, live.Plan))
	return result, err
}
