package green

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/git"
	"github.com/rpp-project/rpp/internal/github"
	"github.com/rpp-project/rpp/internal/pipeline/compare"
	"github.com/rpp-project/rpp/internal/pipeline/facts"
	"github.com/rpp-project/rpp/internal/pipeline/job"
	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/registry"
)

// maxAfterPush is the most open pull requests that a push looks at, the newest first. Each costs a look at its code.
const maxAfterPush = 300

// BeforeApply sets pending on each other open pull request that is green on a workspace which is about to be applied.
func BeforeApply(ctx context.Context, j *job.Job, pr gate.PullRequest, workspaces []*registry.Workspace) error {
	applier := pr.Number
	// Without this, a run of another pull request could turn it green again before the apply has started.
	err := compare.Record(ctx, j, pr.ReadAt, workspaces, func(_ *registry.Workspace, _ records.Live, comparison *records.Comparison) (bool, error) {
		comparison.Coming = records.Coming{PullRequest: applier, Run: j.Run}
		return true, nil
	})
	if err != nil {
		return err
	}
	others, err := involved(ctx, j, applier, workspaces)
	if err != nil {
		return err
	}
	var failures []error
	for _, other := range others {
		failures = append(failures, takeBack(ctx, j, other.Head, fmt.Sprintf("#%d is applying %s. Then comment `rpp plan`", applier, other.workspace)))
	}
	return errors.Join(failures...)
}

// AfterApply does what BeforeApply missed, as when another pull request turned green in between.
func AfterApply(ctx context.Context, j *job.Job, applier int, workspaces []*registry.Workspace) error {
	others, err := involved(ctx, j, applier, workspaces)
	if err != nil {
		return err
	}
	pulls := make([]gate.PullRequest, len(others))
	for i, other := range others {
		pulls[i] = other.PullRequest
	}
	return takeBackOutdated(ctx, j, pulls, these(workspaces))
}

// AfterPush sets pending wherever the default branch, or the registry, has moved on for one of the workspaces.
func AfterPush(ctx context.Context, j *job.Job, workspaces []*registry.Workspace) error {
	if len(workspaces) == 0 {
		return nil
	}
	return afterPush(ctx, j, these(workspaces))
}

func afterPush(ctx context.Context, j *job.Job, workspaces chooser) error {
	open, err := j.GitHub.OpenPullRequests(ctx)
	if err != nil {
		return err
	}
	if len(open) > maxAfterPush {
		j.Log.Annotate(diag.Warningf(diag.Place{}, "only the newest %d of %d open pull requests are checked for a success that no longer holds", maxAfterPush, len(open)).
			WithFix("Require branches to be up to date before merging, or use a merge queue."))
	}
	return takeBackOutdated(ctx, j, open[:min(len(open), maxAfterPush)], workspaces)
}

// AfterAnyChange is AfterPush for every workspace. A folder that only a pull request has is among them too.
func AfterAnyChange(ctx context.Context, j *job.Job) error {
	if len(j.Registry().DeclaredIn(j.Repo)) == 0 {
		return nil
	}
	return afterPush(ctx, j, func(pr *facts.PullRequest) ([]*registry.Workspace, error) { return facts.Workspaces(ctx, pr) })
}

// chooser gives the workspaces on which a pull request is to be judged again.
type chooser func(*facts.PullRequest) ([]*registry.Workspace, error)

func these(workspaces []*registry.Workspace) chooser {
	return func(*facts.PullRequest) ([]*registry.Workspace, error) { return workspaces, nil }
}

// user is a pull request that has planned or applied a workspace.
type user struct {
	gate.PullRequest
	workspace registry.WorkspaceName
}

// involved finds, from the records alone, the other open pull requests that can be green on one of the workspaces.
func involved(ctx context.Context, j *job.Job, applier int, workspaces []*registry.Workspace) ([]user, error) {
	if len(workspaces) == 0 {
		return nil, nil
	}
	open, err := j.GitHub.OpenPullRequests(ctx)
	if err != nil {
		return nil, err
	}
	users := make([]user, len(open))
	var reads errgroup.Group
	reads.SetLimit(records.Parallel)
	for i, pr := range open {
		if pr.Number == applier {
			continue
		}
		reads.Go(func() error {
			ledger, err := j.Records.Ledger(ctx, pr.Number, pr.Head)
			if err != nil {
				return err
			}
			attempted := ledger.Attempted()
			// A name that has left the registry may have been any of these.
			renamed := slices.ContainsFunc(attempted, func(name registry.WorkspaceName) bool { return !j.IsWorkspace(string(name)) })
			for _, workspace := range slices.Backward(workspaces) {
				if renamed || ledger.HasResult(workspace.Name) || slices.Contains(attempted, workspace.Name) {
					users[i] = user{pr, workspace.Name}
				}
			}
			return nil
		})
	}
	err = reads.Wait()
	return slices.DeleteFunc(users, func(u user) bool { return u.workspace == "" }), err
}

func takeBackOutdated(ctx context.Context, j *job.Job, pulls []gate.PullRequest, workspaces chooser) error {
	// One onto another base is never green on a workspace that it changes.
	pulls = slices.DeleteFunc(slices.Clone(pulls), func(pr gate.PullRequest) bool { return pr.Base != pr.DefaultBranch })
	if len(pulls) == 0 {
		return nil
	}
	var heads []git.Hash
	for _, pr := range pulls {
		heads = append(heads, git.Hash(pr.Head))
	}
	if err := j.Git.Fetch(ctx, j.Remote(), heads, []string{pulls[0].DefaultBranch}); err != nil && !errors.Is(err, git.ErrGone) {
		return err
	}
	var failures []error
	for _, pr := range pulls {
		unsettled, err := firstUnsettled(ctx, j, pr, workspaces)
		if err == nil && unsettled != "" {
			err = takeBack(ctx, j, pr.Head, fmt.Sprintf("%s has changed since the plan. Update the branch, or comment `rpp plan`", unsettled))
		}
		if err != nil {
			failures = append(failures, fmt.Errorf("pull request #%d may be green wrongly: %w", pr.Number, err))
		}
	}
	return errors.Join(failures...)
}

func firstUnsettled(ctx context.Context, j *job.Job, listed gate.PullRequest, choose chooser) (registry.WorkspaceName, error) {
	pr, err := facts.FromRecords(ctx, j, listed)
	if err != nil {
		return "", err
	}
	workspaces, err := choose(pr)
	if err != nil {
		return "", err
	}
	scope, err := pr.ScopeAmong(ctx, workspaces...)
	if err != nil {
		return "", err
	}
	statuses, err := facts.Clear(ctx, pr, j.Registry().Named(scope.Names()))
	for _, name := range scope.Names() {
		if err == nil && !statuses[name].Green() {
			return name, nil
		}
	}
	return "", err
}

// takeBack leaves alone a status that is not a success: it already names an obstacle.
func takeBack(ctx context.Context, j *job.Job, head gate.Commit, why string) error {
	state, err := j.GitHub.StateOf(ctx, head, github.ApplyStatus)
	if err != nil || state != github.Success {
		return err
	}
	return j.GitHub.SetStatus(ctx, head, github.Status{Context: github.ApplyStatus, State: github.Pending, Description: why}, j.RunLink())
}
