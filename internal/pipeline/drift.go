package pipeline

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/rpp-project/rpp/internal/change"
	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/git"
	"github.com/rpp-project/rpp/internal/github"
	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/registry"
)

// driftRun is a job of a run that plans the default branch, to find what differs from it.
type driftRun struct {
	*Job
	settings github.Settings
}

// admitDrift stands in for the gate, which reviewed code does not need. Only a workflow on the default branch may ask.
func (j *Job) admitDrift(ctx context.Context) (*driftRun, error) {
	settings, err := j.hub.Settings(ctx)
	if err != nil {
		return nil, err
	}
	if ref := j.entry.Claims.Ref; ref != "refs/heads/"+settings.DefaultBranch {
		return nil, diag.Errorf(diag.Place{}, "drift is checked only from the default branch, and this run is for %s", ref).
			WithFix("Run the workflow from `%s`. To plan another branch, open a pull request.", settings.DefaultBranch)
	}
	return &driftRun{Job: j, settings: settings}, nil
}

// tip fetches the default branch as it is now. The run's own commit may be weeks old, since a run can be repeated.
func (d *driftRun) tip(ctx context.Context) (git.Hash, error) {
	if err := d.git.Fetch(ctx, d.remote(), nil, []string{d.settings.DefaultBranch}); err != nil {
		return "", err
	}
	return d.git.Branch(ctx, d.settings.DefaultBranch)
}

// joinDrift admits a job that follows route, and gives what route decided. The survey is nil once a newer run has
// begun, whose word is the better.
func (j *Job) joinDrift(ctx context.Context) (*driftRun, *records.Survey, error) {
	d, err := j.admitDrift(ctx)
	if err != nil {
		return nil, nil, err
	}
	survey, err := d.records.LatestSurvey(ctx)
	switch {
	case err != nil:
		return nil, nil, err
	case survey == nil || survey.Run.ID < d.run.ID:
		return nil, nil, errors.New("the run's route job did not finish")
	case survey.Run.ID > d.run.ID:
		d.log.Printf("Nothing to do: run %d has checked for drift since.", survey.Run.ID)
		return nil, nil, nil
	}
	return d, survey, nil
}

// survey sorts the workspaces into those that a pull request holds and those to plan. The locks are read first, so a
// holder that turns out to be merged is in every tip that is fetched afterwards.
func (d *driftRun) survey(ctx context.Context) (*records.Survey, error) {
	locks, err := d.records.Locks(ctx, d.registry().In(d.repo))
	if err != nil {
		return nil, err
	}
	// A lock goes on naming its pull request after the merge, so asking about each would cost a call for each workspace.
	open, err := d.hub.OpenPullRequests(ctx)
	if err != nil {
		return nil, err
	}
	survey := &records.Survey{Run: d.run, Plans: map[registry.WorkspaceName]string{}, Held: map[registry.WorkspaceName]records.Hold{}}
	holders := map[registry.WorkspaceName]int{}
	var ended memos[records.Run, bool]
	for name, lock := range locks {
		held := slices.Contains(open, lock.PullRequest)
		if !held && lock.Busy {
			over, err := ended.get(lock.Run, func() (bool, error) { return d.hub.RunEnded(ctx, lock.Run.ID, lock.Run.Attempt, d.run.ID) })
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
		states := statesBehind(d.registry().Workspaces[name])
		if i := slices.IndexFunc(states, func(state registry.WorkspaceName) bool { return holders[state] != 0 }); i >= 0 {
			survey.Held[name] = records.Hold{PullRequest: holders[states[i]], Workspace: states[i]}
		} else {
			survey.Plans[name] = lock.Nonce
		}
	}
	return survey, nil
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

// routeDrift starts a plan of each workspace that no pull request holds. Report runs even with none, to close issues.
func (j *Job) routeDrift(ctx context.Context) (matrices, error) {
	if err := j.enter(ctx, registry.Plan); err != nil {
		return matrices{}, err
	}
	d, err := j.admitDrift(ctx)
	if err != nil {
		return matrices{}, err
	}
	survey, err := d.survey(ctx)
	if err != nil {
		return matrices{}, err
	}
	names := sortedNames(survey.Plans)
	if len(names) > ownJobLimit {
		// A shared job that runs out of time must not lose the same workspaces in every run.
		first := int(j.run.ID % int64(len(names)))
		names = slices.Concat(names[first:], names[:first])
	}
	plans, err := batches(j.registry(), names)
	if err != nil {
		return matrices{}, err
	}
	for i := range plans {
		plans[i].Emulator = false
	}
	j.log.Printf("Drift on %s: plan %v. Held by pull requests: %v.", d.settings.DefaultBranch, names, sortedNames(survey.Held))
	return matrices{plan: plans}, errors.Join(d.auditOutcome(ctx, records.DriftSkipped, sortedNames(survey.Held)), j.records.SaveSurvey(ctx, *survey))
}

func (d *driftRun) driftEvent(name registry.WorkspaceName, outcome records.DriftOutcome, summary change.Summary) records.Event {
	event := d.event(records.DriftEvent, name, "", summary)
	event.Outcome = string(outcome)
	return event
}

// auditOutcome records what no plan job could.
func (d *driftRun) auditOutcome(ctx context.Context, outcome records.DriftOutcome, names []registry.WorkspaceName) error {
	var group errgroup.Group
	group.SetLimit(records.Parallel)
	for _, name := range names {
		group.Go(func() error { return d.records.SaveEvent(ctx, d.phase, d.driftEvent(name, outcome, change.Summary{})) })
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
