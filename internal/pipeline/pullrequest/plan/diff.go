package plan

import (
	"context"
	"errors"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/rpp-project/rpp/internal/change"
	"github.com/rpp-project/rpp/internal/check/dryrun"
	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/git"
	"github.com/rpp-project/rpp/internal/memo"
	"github.com/rpp-project/rpp/internal/pipeline/facts"
	"github.com/rpp-project/rpp/internal/pipeline/job"
	"github.com/rpp-project/rpp/internal/registry"
)

// diff is what a pull request changes since it left its base.
type diff struct {
	job   *job.Job
	pr    *facts.PullRequest
	added memo.Value[map[string][]git.LineRange]
}

func (d *diff) mergeBase(ctx context.Context) (git.Hash, error) {
	return d.job.Git.MergeBase(ctx, d.pr.ChangeBase, git.Hash(d.pr.BranchHead()))
}

// Relevant leaves out warnings about code that the pull request does not touch. Shown on every pull request, they
// would teach reviewers to skip the ones that matter. The log keeps them.
func (d *diff) Relevant(ctx context.Context, found diag.List) diag.List {
	return slices.DeleteFunc(found, func(finding diag.Diagnostic) bool {
		if finding.Severity == diag.Error || finding.File == "" {
			return false
		}
		// Without the diff, every warning is shown.
		added, err := d.addedLines(ctx)
		if err != nil || touches(added[finding.File], finding) {
			return false
		}
		d.job.Log.Printf("%s", finding.Error())
		return true
	})
}

func (d *diff) addedLines(ctx context.Context) (map[string][]git.LineRange, error) {
	return d.added.Get(func() (map[string][]git.LineRange, error) {
		fork, err := d.mergeBase(ctx)
		if err != nil {
			return nil, err
		}
		return d.job.Git.AddedLines(ctx, fork, d.pr.HeadCommit)
	})
}

func touches(added []git.LineRange, finding diag.Diagnostic) bool {
	return slices.ContainsFunc(added, func(lines git.LineRange) bool {
		return finding.Line == 0 || lines.First <= max(finding.Line, finding.EndLine) && finding.Line <= lines.Last
	})
}

// workspaceDiff is the pull request as one workspace's checks see it. It implements check.PullRequest.
type workspaceDiff struct {
	*diff
	workspace *registry.Workspace
	access    *job.Access
	mode      change.Mode
	// code is the commit that a destroy runs, when the head has no code.
	code git.Hash
}

// ChangedInputs lists the workspace's files that the head has changed since it left the base.
func (w workspaceDiff) ChangedInputs(ctx context.Context) ([]string, error) {
	return w.job.Analysis.ChangedOn(ctx, git.Hash(w.pr.BranchHead()), w.pr.ChangeBase, w.workspace)
}

// Diff gives the patch of those files.
func (w workspaceDiff) Diff(ctx context.Context) (string, error) {
	files, err := w.ChangedInputs(ctx)
	// Given no file, git would show every other workspace's changes.
	if err != nil || len(files) == 0 {
		return "", err
	}
	fork, err := w.mergeBase(ctx)
	if err != nil {
		return "", err
	}
	return w.job.Git.Diff(ctx, fork, w.pr.HeadCommit, files...)
}

// DryRun gives the commit to start from, and the one that is planned.
func (w workspaceDiff) DryRun(ctx context.Context) (dryrun.Options, error) {
	options := dryrun.Options{Root: w.job.Path("dry"), Download: w.access.DownloadModules, Mode: w.mode}
	if w.code != "" {
		tree, err := w.job.Git.Tree(ctx, w.code)
		options.Base, options.Head = tree, tree
		return options, err
	}
	base, err := w.dryRunBase(ctx)
	if err != nil {
		return options, err
	}
	if options.Base, err = w.job.Git.Tree(ctx, base); err != nil {
		return options, err
	}
	options.Head, err = w.job.Git.Tree(ctx, w.pr.HeadCommit)
	return options, err
}

// dryRunBase is where the branch left its base. A request may be about what only this pull request has applied, so it
// starts from that.
func (w workspaceDiff) dryRunBase(ctx context.Context) (git.Hash, error) {
	live, err := w.pr.Live(ctx, w.workspace)
	if err != nil {
		return "", err
	}
	if live.PullRequest == w.pr.Number && (w.mode.Destroy || len(w.mode.Replace) > 0) {
		applied := git.Hash(live.CodeCommit())
		if err := w.job.Git.Fetch(ctx, w.job.Remote(), []git.Hash{applied}, nil); !errors.Is(err, git.ErrGone) {
			return applied, err
		}
	}
	return w.mergeBase(ctx)
}

// ModelCredentials are the entry role's.
func (w workspaceDiff) ModelCredentials() aws.Config { return w.job.Entry.Config() }
