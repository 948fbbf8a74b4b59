package records

import (
	"context"
	"fmt"

	"github.com/rpp-project/rpp/internal/change"
	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/registry"
)

// DriftSelection is what the route job of a drift run set in motion.
type DriftSelection struct {
	versioned
	Run Run `json:"run"`
	// Plans holds each workspace to plan, with the nonce of its lock as route found it. Any apply changes that.
	Plans map[registry.WorkspaceName]string `json:"plans,omitempty"`
	// Held holds each of the others.
	Held map[registry.WorkspaceName]Hold `json:"held,omitempty"`
}

// Hold is a pull request's lock on a workspace: the one that is skipped, or one whose state that reads.
type Hold struct {
	PullRequest int                    `json:"pull_request"`
	Workspace   registry.WorkspaceName `json:"workspace"`
}

func (r *Repo) driftPrefix(folder string) string { return Drift.Prefix(r.name) + folder + "/" }

// SaveDriftSelection records what a drift run will do.
func (r *Repo) SaveDriftSelection(ctx context.Context, selection DriftSelection) error {
	return write(ctx, r.store, r.driftPrefix("runs")+selection.Run.NewID()+".json", selection)
}

// LatestDriftSelection gives the newest drift run's selection, or nil.
func (r *Repo) LatestDriftSelection(ctx context.Context) (*DriftSelection, error) {
	objects, err := r.store.list(ctx, r.driftPrefix("runs"))
	if err != nil || len(objects) == 0 {
		return nil, err
	}
	selection, _, err := read[DriftSelection](ctx, r.store, objects[len(objects)-1].key)
	return selection, err
}

// DriftOutcome is what a drift run learned of a workspace.
type DriftOutcome string

// The outcomes of a drift check. The last two say nothing about drift, either way.
const (
	Drifted      DriftOutcome = "drifted"
	NoDrift      DriftOutcome = "clean"
	DriftFailed  DriftOutcome = "failed"
	DriftSkipped DriftOutcome = "skipped"
)

// DriftResult is one workspace's plan of the default branch. Its plan file is never stored.
type DriftResult struct {
	versioned
	Workspace registry.WorkspaceName `json:"workspace"`
	Commit    gate.Commit            `json:"commit"`
	Run       Run                    `json:"run"`
	Outcome   DriftOutcome           `json:"outcome"`
	// Findings are the errors of a check, and Failure is the error text of Terraform or the job, with secrets removed.
	Findings diag.List      `json:"findings,omitempty"`
	Failure  string         `json:"failure,omitempty"`
	Summary  change.Summary `json:"summary,omitzero"`
	// Excerpt is as much of the plan's text as an issue can hold, and Cut says that there is more.
	Excerpt string `json:"excerpt,omitempty"`
	Cut     bool   `json:"cut,omitempty"`
	// Text is the hash of the whole text, with secrets removed.
	Text change.Digest `json:"text,omitempty"`
}

func (r *Repo) driftResultPrefix(run Run) string {
	return fmt.Sprintf("%s%014d/", r.driftPrefix("results"), run.ID)
}

// SaveDriftResult records a drift run's plan.
func (r *Repo) SaveDriftResult(ctx context.Context, result DriftResult) error {
	return write(ctx, r.store, fmt.Sprintf("%s%s/%s.json", r.driftResultPrefix(result.Run), result.Workspace, result.Run.NewID()), result)
}

// DriftResults gives each workspace's newest result in a run, from that attempt on.
func (r *Repo) DriftResults(ctx context.Context, since Run) (map[registry.WorkspaceName]*DriftResult, error) {
	listed, err := r.store.listByWorkspace(ctx, r.driftResultPrefix(since))
	if err != nil {
		return nil, err
	}
	var newest []object
	for _, objects := range listed {
		newest = append(newest, objects[len(objects)-1])
	}
	all, err := readAll[DriftResult](ctx, r.store, newest)
	if err != nil {
		return nil, err
	}
	results := map[registry.WorkspaceName]*DriftResult{}
	for _, result := range all {
		if result.Run.Attempt >= since.Attempt {
			results[result.Workspace] = result
		}
	}
	return results, nil
}

// Locks reads the workspaces' locks side by side.
func (r *Repo) Locks(ctx context.Context, workspaces []*registry.Workspace) (map[registry.WorkspaceName]Lock, error) {
	return readEach(ctx, workspaces, func(ctx context.Context, workspace *registry.Workspace) (Lock, error) {
		stored, err := r.Lock(ctx, workspace.Name)
		return stored.Lock, err
	})
}
