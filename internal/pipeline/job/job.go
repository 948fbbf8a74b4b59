// Package job is what every job has: its runner, its log, GitHub, the entry role, the registry and the records.
package job

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path"
	"path/filepath"

	"github.com/rpp-project/rpp/docs"
	"github.com/rpp-project/rpp/internal/actions"
	"github.com/rpp-project/rpp/internal/affected"
	"github.com/rpp-project/rpp/internal/change"
	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/git"
	"github.com/rpp-project/rpp/internal/github"
	"github.com/rpp-project/rpp/internal/memo"
	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/render"
	"github.com/rpp-project/rpp/internal/role"
	"github.com/rpp-project/rpp/internal/sandbox"
)

// ErrFailed ends a job that has logged why a workspace failed or was refused.
var ErrFailed = errors.New("a workspace failed or was refused")

// ErrCancelled ends a job that was told to stop.
var ErrCancelled = errors.New("the job was cancelled")

// Env is a job before it has reached AWS. It is enough to tell a pull request that the job could not.
type Env struct {
	Runner  *actions.Runner
	Log     *actions.Log
	Secrets *change.Redactor
	Repo    registry.Repo
	Run     records.Run
	GitHub  *github.Client
	Links   render.Links

	// clone is kept only to be removed.
	clone *git.Repo
}

// Job is a job that holds its repository's entry role of one phase, and has read the registry.
type Job struct {
	*Env
	Phase    registry.Phase
	Entry    *role.Entry
	Records  *records.Repo
	Git      *git.Repo
	Analysis *affected.Analysis
	// KnownMerged holds the pull requests that GitHub has told this job are merged.
	KnownMerged map[int]bool

	store     *records.Store
	published *records.Published
	// apps is keyed by the settings, since a job can read the registry again.
	apps *memo.Map[registry.GitHubApp, *github.App]
}

// Start reads the job's surroundings. It calls nobody yet.
func Start(getenv func(string) string, out io.Writer) (*Env, error) {
	runner, err := actions.Load(getenv)
	if err != nil {
		return nil, err
	}
	env := &Env{
		Runner:  runner,
		Secrets: change.NewRedactor(runner.Token, runner.TokenBearer),
		Repo:    runner.Repo,
		Run:     records.Run{ID: runner.RunID, Attempt: runner.RunAttempt},
		Links:   render.Links{Repo: runner.ServerURL + "/" + string(runner.Repo)},
	}
	env.Log = actions.NewLog(out, env.Secrets.Redact)
	env.GitHub, err = github.New(runner.APIURL, runner.Token, runner.Repo)
	return env, err
}

// Finish cleans up, and logs the job's error where no text of it can pass for a workflow command.
func (e *Env) Finish(err error) error {
	if e.clone != nil {
		_ = e.clone.Close() // It only reads.
		_ = os.RemoveAll(e.Path("git"))
	}
	if err != nil && !errors.Is(err, ErrFailed) {
		e.Log.Annotate(diag.From(err))
		err = ErrFailed
	}
	e.Log.Flush()
	return err
}

// Path names a folder of the job's own. It is the same in every job, since a plan can hold it.
func (e *Env) Path(name string) string { return filepath.Join(e.Runner.Temp, "rpp", name) }

// RunLink is the page of the job's run.
func (e *Env) RunLink() string { return e.Links.Run(e.Run) }

// Remote is the repository, for git.
func (e *Env) Remote() git.Remote {
	return git.Remote{URL: e.Links.Repo + ".git", Token: e.Runner.Token}
}

// Enter assumes the repository's entry role for a phase, and reads the registry with it.
func (e *Env) Enter(ctx context.Context, phase registry.Phase) (*Job, error) {
	runner := e.Runner
	entry, err := role.Enter(ctx, role.Installation{Account: runner.Account, Region: runner.Region, Bucket: runner.Bucket},
		role.TokenSource{URL: runner.TokenURL, Bearer: runner.TokenBearer}, phase)
	if err != nil {
		return nil, err
	}
	if claims := entry.Claims; claims.Repo != e.Repo || claims.Event != string(runner.Event.Name) ||
		(records.Run{ID: claims.RunID, Attempt: claims.RunAttempt}) != e.Run {
		return nil, errors.New("the job's variables name another repository, event or run than its OIDC token does")
	}
	if e.clone, err = git.Init(ctx, e.Path("git")); err != nil {
		return nil, err
	}
	store := records.Open(entry.Config(), runner.Bucket)
	j := &Job{
		Env: e, Phase: phase, Entry: entry, Records: store.Repo(e.Repo), Git: e.clone, KnownMerged: map[int]bool{},
		store: store, apps: &memo.Map[registry.GitHubApp, *github.App]{},
	}
	if err := j.ReadRegistry(ctx); err != nil {
		return nil, err
	}
	pipeline := j.Registry().Pipeline
	page := url.URL{Path: path.Join("/", pipeline.RepoAsSpelled(), "blob", pipeline.Ref, "docs", docs.DeveloperPage)}
	e.Links.Guide = runner.ServerURL + page.EscapedPath()
	return j, nil
}

// EnterToRunCode is Enter for a job that runs Terraform. Without a sandbox it takes no role at all.
func (e *Env) EnterToRunCode(ctx context.Context, phase registry.Phase) (*Job, error) {
	if !sandbox.Confined {
		e.Log.Annotate(diag.Warningf(diag.Place{}, "%s", sandbox.Unconfined))
	}
	if err := sandbox.Available(); err != nil {
		return nil, err
	}
	return e.Enter(ctx, phase)
}

// ReadRegistry takes up the registry as it is published now.
func (j *Job) ReadRegistry(ctx context.Context) error {
	published, err := j.store.Published(ctx)
	if err != nil {
		return err
	}
	reg, claims := published.Registry, j.Entry.Claims
	if pinned := reg.Repos[j.Repo].ID; pinned != 0 && pinned != claims.RepoID {
		return diag.Errorf(diag.Place{}, "the registry pins %s to id %d, and this repository has id %d", j.Repo, pinned, claims.RepoID).
			WithFix("If the repository was made anew on purpose, change `repos: %s: id` in the registry.", j.Repo)
	}
	if reg.Pipeline == nil || reg.Pipeline.OwnerID != claims.OwnerID {
		return diag.Errorf(diag.Place{}, "the registry is not for the organisation with id %d", claims.OwnerID).
			WithFix("Correct `pipeline.owner_id`, and publish the registry.")
	}
	if published != j.published {
		j.published, j.Analysis = published, affected.New(j.Git, reg, j.Repo)
	}
	return nil
}

// ForPullRequest is the job as it would be in a run of one pull request. A push's run may serve several.
func (j *Job) ForPullRequest(number int) *Job {
	runner, env, job := *j.Runner, *j.Env, *j
	runner.Event.PullRequest, env.Runner, job.Env = number, &runner, &env
	return &job
}

// Tip fetches a branch as it is now. The run's own commit may be weeks old, since a run can be repeated.
func (j *Job) Tip(ctx context.Context, branch string) (git.Hash, error) {
	if err := j.Git.Fetch(ctx, j.Remote(), nil, []string{branch}); err != nil {
		return "", err
	}
	return j.Git.Branch(ctx, branch)
}

// Registry is the one that the job last read.
func (j *Job) Registry() *registry.Registry { return j.published.Registry }

// Workspace finds one of this repository's workspaces by its name as typed.
func (j *Job) Workspace(typed string) (*registry.Workspace, gate.Refusals) {
	if workspace := j.Registry().Find(typed); workspace != nil && workspace.Repo == j.Repo {
		return workspace, nil
	}
	return nil, gate.Refuse(gate.UnknownWorkspace, fmt.Sprintf("This repository has no workspace %.70q.", typed),
		"Use a name from the plan comment, or from the registry.")
}

// IsWorkspace reports whether a word of a command names one of this repository's workspaces.
func (j *Job) IsWorkspace(word string) bool {
	_, unknown := j.Workspace(word)
	return unknown == nil
}

// Names are the workspaces that a job is given, as the workflow typed them. Any of them may be no workspace.
type Names []string

// Each works through a job's workspaces. One's failure does not stop the next; a cancellation does.
func (j *Job) Each(ctx context.Context, names Names, work func(*registry.Workspace) error) error {
	var outcome error
	for _, typed := range names {
		if ctx.Err() != nil {
			return ErrCancelled
		}
		workspace, unknown := j.Workspace(typed)
		var err error = unknown
		if unknown == nil {
			j.Log.Printf("== %s", workspace.Name)
			if err = j.checkRunner(workspace); err == nil {
				err = work(workspace)
			}
		}
		if err != nil {
			outcome = ErrFailed
			if !errors.Is(err, ErrFailed) {
				j.Log.Annotate(diag.From(err))
			}
		}
	}
	return outcome
}

// checkRunner keeps a workspace's code and roles off every runner but its own. Any caller may choose a runner.
func (j *Job) checkRunner(workspace *registry.Workspace) error {
	if workspace.Runner == j.Runner.Name {
		return nil
	}
	named := func(name registry.RunnerName) string {
		if name == "" {
			return "GitHub's runner"
		}
		return "the runner " + string(name)
	}
	return diag.Errorf(diag.Place{}, "%s belongs on %s, and this job is on %s", workspace.Name, named(workspace.Runner), named(j.Runner.Name)).
		WithFix("Start a new run. If it lasts, ask the platform team to run `rpp init` in the central repository, which writes the runners into its workflows.")
}

// SummaryShare is the room that each of a job's workspaces has in its summary.
func SummaryShare(workspaces int) int { return (actions.SummaryLimit - 1024) / workspaces }

// Inputs fingerprints a workspace's inputs at a commit. wholeTree is for a plan that runs a program
// which change detection cannot see, as in a downloaded module.
func (j *Job) Inputs(ctx context.Context, workspace *registry.Workspace, commit git.Hash, wholeTree bool) (affected.Inputs, error) {
	if !wholeTree {
		return j.Analysis.Inputs(ctx, commit, workspace)
	}
	tree, err := j.Git.Tree(ctx, commit)
	if err != nil {
		return affected.Inputs{}, err
	}
	return affected.Inputs{Hash: string(tree.Hash()), WholeTree: true}, nil
}
