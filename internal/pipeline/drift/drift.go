package drift

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/rpp-project/rpp/internal/change"
	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/github"
	"github.com/rpp-project/rpp/internal/memo"
	"github.com/rpp-project/rpp/internal/pipeline/job"
	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/registry"
)

// Flow implements pipeline.Flow.
type Flow struct{ Env *job.Env }

// Apply refuses: a drift run stores no plan, and has no command.
func (Flow) Apply(context.Context, job.Names) error {
	return errors.New("a drift run concerns no pull request, and applies nothing")
}

// driftRun is a job of a run that plans the default branch, to find what differs from it.
type driftRun struct {
	job      *job.Job
	settings github.Settings
	// pushed is set when the run checks only the workspaces that a push has changed.
	pushed bool
}

// admit stands in for the gate, which reviewed code does not need. Only a workflow on the default branch may ask.
func admit(ctx context.Context, j *job.Job) (*driftRun, error) {
	settings, err := j.GitHub.Settings(ctx)
	if err != nil {
		return nil, err
	}
	if ref := j.Entry.Claims.Ref; ref != "refs/heads/"+settings.DefaultBranch {
		return nil, diag.Errorf(diag.Place{}, "drift is checked only from the default branch, and this run is for %s", ref).
			WithFix("Run the workflow from `%s`. To plan another branch, open a pull request.", settings.DefaultBranch)
	}
	return &driftRun{job: j, settings: settings}, nil
}

// join admits a job that follows route, and gives what route decided. The selection is nil once a newer run has
// begun, whose word is the better.
func join(ctx context.Context, j *job.Job) (*driftRun, *records.DriftSelection, error) {
	d, err := admit(ctx, j)
	if err != nil {
		return nil, nil, err
	}
	selection, err := d.job.Records.LatestDriftSelection(ctx)
	switch {
	case err != nil:
		return nil, nil, err
	case selection == nil || selection.Run.ID < d.job.Run.ID:
		return nil, nil, errors.New("the run's route job did not finish")
	case selection.Run.ID > d.job.Run.ID:
		d.job.Log.Printf("Nothing to do: run %d has checked for drift since.", selection.Run.ID)
		return nil, nil, nil
	}
	return d, selection, nil
}

// selectWorkspaces sorts the workspaces into those that a pull request holds and those to plan. The locks are read first, so a
// holder that turns out to be merged is in every tip that is fetched afterwards.
func (d *driftRun) selectWorkspaces(ctx context.Context, workspaces []*registry.Workspace) (*records.DriftSelection, error) {
	locks, err := d.job.Records.Locks(ctx, workspaces)
	if err != nil {
		return nil, err
	}
	// A lock goes on naming its pull request after the merge, so asking about each would cost a call for each workspace.
	open, err := d.job.GitHub.OpenPullRequests(ctx)
	if err != nil {
		return nil, err
	}
	selection := &records.DriftSelection{Run: d.job.Run, Plans: map[registry.WorkspaceName]string{}, Held: map[registry.WorkspaceName]records.Hold{}}
	holders := map[registry.WorkspaceName]int{}
	var ended memo.Map[records.Run, bool]
	for name, lock := range locks {
		held := slices.ContainsFunc(open, func(pr gate.PullRequest) bool { return pr.Number == lock.PullRequest })
		if !held && lock.Busy {
			over, err := ended.Get(lock.Run, func() (bool, error) { return d.job.GitHub.RunEnded(ctx, lock.Run.ID, lock.Run.Attempt, d.job.Run.ID) })
			if err != nil {
				return nil, err
			}
			held = !over
		}
		if held {
			holders[name] = lock.PullRequest
		}
	}
	for name, lock := range locks {
		states := statesBehind(d.job.Registry().Workspace(name))
		if i := slices.IndexFunc(states, func(state registry.WorkspaceName) bool { return holders[state] != 0 }); i >= 0 {
			selection.Held[name] = records.Hold{PullRequest: holders[states[i]], Workspace: states[i]}
		} else {
			selection.Plans[name] = lock.Nonce
		}
	}
	return selection, nil
}

// statesBehind names the workspaces whose applies can change a plan, its own first. An upstream's upstream acts only
// through an apply of the one between.
func statesBehind(workspace *registry.Workspace) []registry.WorkspaceName {
	names := append([]registry.WorkspaceName{workspace.Name}, workspace.DependsOn...)
	for _, read := range workspace.Allow.ReadState {
		names = append(names, registry.WorkspaceName(read))
	}
	return names
}

// Route starts a plan of each workspace that no pull request holds. Report runs even with none, to close issues.
func (f Flow) Route(ctx context.Context) (job.Matrices, error) {
	jobs, err := route(ctx, f.Env)
	if err != nil {
		jobs = job.Matrices{Done: true}
	}
	return jobs, err
}

func route(ctx context.Context, env *job.Env) (job.Matrices, error) {
	j, err := env.Enter(ctx, registry.Plan)
	if err != nil {
		return job.Matrices{}, err
	}
	d, err := admit(ctx, j)
	if err != nil {
		return job.Matrices{}, err
	}
	workspaces, err := j.WorkspacesOn(ctx, d.settings.DefaultBranch)
	if err != nil {
		return job.Matrices{}, err
	}
	selection, err := d.selectWorkspaces(ctx, workspaces)
	if err != nil {
		return job.Matrices{}, err
	}
	names := sortedNames(selection.Plans)
	if len(names) > job.OwnJobLimit {
		// A shared job that runs out of time must not lose the same workspaces in every run.
		first := int(j.Run.ID % int64(len(names)))
		names = slices.Concat(names[first:], names[:first])
	}
	plans, err := job.Batches(j.Registry(), names)
	if err != nil {
		return job.Matrices{}, err
	}
	for i := range plans {
		plans[i].Emulator = false
	}
	j.Log.Printf("Drift on %s: plan %v. Held by pull requests: %v.", d.settings.DefaultBranch, names, sortedNames(selection.Held))
	return job.Matrices{Plan: plans}, errors.Join(d.auditOutcome(ctx, records.DriftSkipped, sortedNames(selection.Held)), j.Records.SaveDriftSelection(ctx, *selection))
}

func (d *driftRun) auditEvent(name registry.WorkspaceName, outcome records.DriftOutcome, summary change.Summary) records.Event {
	event := d.job.AuditEvent(records.DriftEvent, name, "", summary)
	event.Outcome = string(outcome)
	return event
}

// auditOutcome records what no plan job could.
func (d *driftRun) auditOutcome(ctx context.Context, outcome records.DriftOutcome, names []registry.WorkspaceName) error {
	var group errgroup.Group
	group.SetLimit(records.Parallel)
	for _, name := range names {
		group.Go(func() error {
			return d.job.Records.SaveEvent(ctx, d.job.Phase, d.auditEvent(name, outcome, change.Summary{}))
		})
	}
	return group.Wait()
}

func sortedNames[T any](byName map[registry.WorkspaceName]T) []registry.WorkspaceName {
	return slices.Sorted(maps.Keys(byName))
}

func heldBy(name registry.WorkspaceName, hold records.Hold) string {
	if hold.Workspace != name {
		return fmt.Sprintf("Pull request #%d holds its upstream, %s.", hold.PullRequest, hold.Workspace)
	}
	return fmt.Sprintf("Pull request #%d holds it.", hold.PullRequest)
}
