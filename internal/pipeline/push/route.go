package push

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/git"
	"github.com/rpp-project/rpp/internal/github"
	"github.com/rpp-project/rpp/internal/pipeline/compare"
	"github.com/rpp-project/rpp/internal/pipeline/drift"
	"github.com/rpp-project/rpp/internal/pipeline/facts"
	"github.com/rpp-project/rpp/internal/pipeline/green"
	"github.com/rpp-project/rpp/internal/pipeline/job"
	"github.com/rpp-project/rpp/internal/pipeline/pullrequest"
	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/registry"
)

// maxCommits is the most commits of one push whose pull requests are looked up, at a call each. Earlier ones count as
// pushed directly.
const maxCommits = 100

type router struct {
	job      *job.Job
	settings github.Settings
	tip      git.Hash
	// owners has each workspace that the push affects, with the merged pull request that answers for it, or zero.
	owners map[registry.WorkspaceName]int
	// asked has those with work left though their files may be live: a replacement, a destroy, or drift that the merge corrects.
	asked map[registry.WorkspaceName]bool
}

func route(ctx context.Context, env *job.Env) (_ job.Matrices, err error) {
	followedUp := false
	defer func() {
		if err != nil && !followedUp {
			err = errors.Join(err, pullrequest.ReportLostMerge(ctx, env, err))
		}
	}()
	j, err := env.Enter(ctx, registry.Plan)
	if err != nil {
		return job.Matrices{}, err
	}
	r := &router{job: j, owners: map[registry.WorkspaceName]int{}, asked: map[registry.WorkspaceName]bool{}}
	if r.settings, err = j.GitHub.Settings(ctx); err != nil {
		return job.Matrices{}, err
	}
	if ref := j.Entry.Claims.Ref; ref != "refs/heads/"+r.settings.DefaultBranch {
		j.Log.Printf("Nothing to do: %s is not the default branch.", ref)
		return job.Matrices{Done: true}, nil
	}
	if r.tip, err = j.Tip(ctx, r.settings.DefaultBranch); err != nil {
		return job.Matrices{}, err
	}
	if err := r.findWorkspaces(ctx); err != nil {
		return job.Matrices{}, errors.Join(err, green.AfterAnyChange(ctx, j))
	}
	workspaces := j.Registry().Named(slices.Sorted(maps.Keys(r.owners)))
	// A false success is the more urgent, and must not cost the plans their jobs.
	greenLeft := green.AfterPush(ctx, j, workspaces)
	toPlan, err := r.notLive(ctx, workspaces)
	if err != nil {
		return job.Matrices{}, err
	}
	if len(toPlan) == 0 {
		j.Log.Printf("Commit %s leaves nothing to apply.", gate.Commit(r.tip).Short())
		followedUp = true
		return job.Matrices{Done: true}, greenLeft
	}
	if greenLeft != nil {
		j.Log.Annotate(diag.Warningf(diag.Place{}, "%v. The report job tries again", greenLeft))
	}
	return r.dispatch(ctx, toPlan, greenLeft != nil)
}

// findWorkspaces takes the event's two commits as hints. If they are not on the branch, as after a forced push, every
// workspace may have changed.
func (r *router) findWorkspaces(ctx context.Context) error {
	j := r.job
	before, after := git.Hash(j.Runner.Event.Before), git.Hash(j.Runner.Event.HeadSHA)
	onBranch, err := j.Git.IsAncestor(ctx, after, r.tip)
	if err == nil && onBranch {
		onBranch, err = j.Git.IsAncestor(ctx, before, after)
	}
	if err != nil || !onBranch {
		workspaces, unlisted := j.Analysis.Workspaces(ctx, r.tip)
		for _, workspace := range workspaces {
			r.owners[workspace.Name] = 0
		}
		return errors.Join(err, unlisted)
	}
	pushed, err := j.Analysis.Between(ctx, before, after)
	if err != nil {
		return err
	}
	for _, workspace := range pushed.Workspaces {
		r.owners[workspace.Name] = 0
	}
	commits, err := j.Git.FirstParents(ctx, after, before, maxCommits)
	if err != nil {
		return err
	}
	seen := map[int]bool{0: true}
	for _, commit := range commits {
		number, err := j.GitHub.MergedBy(ctx, gate.Commit(commit), r.settings.DefaultBranch)
		if err == nil && !seen[number] {
			seen[number], err = true, r.addMerged(ctx, number)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// addMerged gives a workspace to the newest merged pull request that affects it. A fork's can apply nothing.
func (r *router) addMerged(ctx context.Context, number int) error {
	pr, err := facts.Load(ctx, r.job.ForPullRequest(number))
	if err != nil || gate.Unusable(pr.PullRequest) != nil {
		return err
	}
	scope, err := pr.Scope(ctx)
	for _, name := range scope.Names() {
		if r.owners[name] != 0 {
			continue
		}
		workspace := r.job.Registry().Workspace(name)
		request, _, err := facts.RequestOf(ctx, pr, workspace)
		if err != nil {
			return err
		}
		r.owners[name], r.asked[name] = number, request != nil || scope.Asked[name] && workspace.Apply == registry.AfterMerge
	}
	return err
}

// notLive records the workspaces whose last apply was of the tip's very files, and gives the others.
func (r *router) notLive(ctx context.Context, workspaces []*registry.Workspace) (others []*registry.Workspace, err error) {
	err = compare.Record(ctx, r.job, r.settings.ReadAt, workspaces,
		func(workspace *registry.Workspace, live records.Live, comparison *records.Comparison) (bool, error) {
			if isLive, err := facts.IsLive(ctx, r.job, workspace, r.tip, live); err != nil || !isLive || r.asked[workspace.Name] {
				others = append(others, workspace)
				return false, err
			}
			return true, compare.Matches(ctx, r.job, workspace, r.tip, comparison)
		})
	return others, err
}

func (r *router) dispatch(ctx context.Context, workspaces []*registry.Workspace, greenLeft bool) (jobs job.Matrices, err error) {
	j := r.job
	selection := records.PushSelection{Run: j.Run, Merged: map[int][]registry.WorkspaceName{}, GreenLeft: greenLeft}
	var names []registry.WorkspaceName
	var direct []*registry.Workspace
	for _, workspace := range workspaces {
		names = append(names, workspace.Name)
		if number := r.owners[workspace.Name]; number != 0 {
			selection.Merged[number] = append(selection.Merged[number], workspace.Name)
		} else {
			direct = append(direct, workspace)
		}
	}
	if jobs.Plan, err = job.Batches(j.Registry(), names); err != nil {
		return jobs, err
	}
	if selection.Direct, err = drift.SelectPushed(ctx, j, direct); err != nil {
		return jobs, err
	}
	var applies []registry.WorkspaceName
	for _, number := range slices.Sorted(maps.Keys(selection.Merged)) {
		routing, err := pullrequest.RouteMerge(ctx, j.ForPullRequest(number), gate.Commit(r.tip), j.Registry().Named(selection.Merged[number]))
		if err != nil {
			return jobs, err
		}
		applies = append(applies, routing.Applies...)
	}
	if err := jobs.SetApplies(j.Registry(), applies); err != nil {
		return jobs, err
	}
	j.Log.Printf("Commit %s: apply %v, and plan what is then not live of %v.", gate.Commit(r.tip).Short(), applies, names)
	return jobs, j.Records.SavePushSelection(ctx, selection)
}
