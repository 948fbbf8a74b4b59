// Package pipeline holds the four jobs: route, plan, apply and report.
//
// They are separate processes that share only GitHub and the records. Whatever a job is handed is a hint: it decides
// again from the registry, its OIDC claims, GitHub's API and the records.
package pipeline

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/rpp-project/rpp/internal/actions"
	"github.com/rpp-project/rpp/internal/affected"
	"github.com/rpp-project/rpp/internal/change"
	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/git"
	"github.com/rpp-project/rpp/internal/github"
	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/render"
	"github.com/rpp-project/rpp/internal/role"
)

// ErrFailed ends a job that has logged why a workspace failed or was refused.
var ErrFailed = errors.New("a workspace failed or was refused")

var errCancelled = errors.New("the job was cancelled")

// Job is one job of one workflow run.
type Job struct {
	runner  *actions.Runner
	log     *actions.Log
	secrets *change.Redactor
	repo    registry.Repo
	run     records.Run
	hub     *github.Client
	links   render.Links

	// replied and applyStatusSet keep a later failure from contradicting what the job has already said.
	replied, applyStatusSet bool
	// posted is the plan comment that this job created, if it did.
	posted int64

	// These are set by enter.
	phase     registry.Phase
	entry     *role.Entry
	store     *records.Store
	records   *records.Repo
	published *records.Published
	git       *git.Repo
	analysis  *affected.Analysis

	// apps is keyed by the settings, since a job can read the registry again.
	apps memos[registry.GitHubApp, *github.App]
}

// NewJob reads the job's surroundings. It calls nobody yet.
func NewJob(getenv func(string) string, out io.Writer) (*Job, error) {
	runner, err := actions.Load(getenv)
	if err != nil {
		return nil, err
	}
	job := &Job{
		runner:  runner,
		secrets: change.NewRedactor(runner.Token, runner.TokenBearer),
		repo:    runner.Repo,
		run:     records.Run{ID: runner.RunID, Attempt: runner.RunAttempt},
		links:   render.Links{Repo: runner.ServerURL + "/" + string(runner.Repo)},
	}
	job.log = actions.NewLog(out, job.secrets.Redact)
	job.hub, err = github.New(runner.APIURL, runner.Token, runner.Repo)
	return job, err
}

// Finish cleans up, and logs the job's error where no text of it can pass for a workflow command.
func (j *Job) Finish(err error) error {
	if j.git != nil {
		_ = j.git.Close() // It only reads.
		_ = os.RemoveAll(j.path("git"))
	}
	if err != nil && !errors.Is(err, ErrFailed) {
		j.log.Annotate(asDiagnostic(err))
		err = ErrFailed
	}
	j.log.Flush()
	return err
}

func asDiagnostic(err error) diag.Diagnostic {
	var located diag.Diagnostic
	if errors.As(err, &located) {
		return located
	}
	return diag.Errorf(diag.Place{}, "%v", err)
}

func (j *Job) path(name string) string { return filepath.Join(j.runner.Temp, "rpp", name) }

func (j *Job) runLink() string { return j.links.Run(j.run) }

// enter assumes the repository's entry role for a phase, and reads the registry with it.
func (j *Job) enter(ctx context.Context, phase registry.Phase) error {
	runner := j.runner
	entry, err := role.Enter(ctx, role.Installation{Account: runner.Account, Region: runner.Region, Bucket: runner.Bucket},
		role.TokenSource{URL: runner.TokenURL, Bearer: runner.TokenBearer}, phase)
	if err != nil {
		return err
	}
	if claims := entry.Claims; claims.Repo != j.repo || claims.Event != string(runner.Event.Name) ||
		(records.Run{ID: claims.RunID, Attempt: claims.RunAttempt}) != j.run {
		return errors.New("the job's variables name another repository, event or run than its OIDC token does")
	}
	j.phase, j.entry = phase, entry
	j.store = records.Open(entry.Config(), runner.Bucket)
	j.records = j.store.Repo(j.repo)
	if j.git, err = git.Init(ctx, j.path("git")); err != nil {
		return err
	}
	return j.readRegistry(ctx)
}

func (j *Job) readRegistry(ctx context.Context) error {
	published, err := j.store.Published(ctx)
	if err != nil {
		return err
	}
	reg, claims := published.Registry, j.entry.Claims
	if pinned := reg.Repos[j.repo].ID; pinned != 0 && pinned != claims.RepoID {
		return diag.Errorf(diag.Place{}, "the registry pins %s to id %d, and this repository has id %d", j.repo, pinned, claims.RepoID).
			WithFix("If the repository was made anew on purpose, change `repos: %s: id` in the registry.", j.repo)
	}
	if reg.Pipeline == nil || reg.Pipeline.OwnerID != claims.OwnerID {
		return diag.Errorf(diag.Place{}, "the registry is not for the organisation with id %d", claims.OwnerID).
			WithFix("Correct `pipeline.owner_id`, and publish the registry.")
	}
	if published != j.published {
		j.published, j.analysis = published, affected.New(j.git, reg, j.repo)
	}
	return nil
}

func (j *Job) registry() *registry.Registry { return j.published.Registry }

// workspace finds one of this repository's workspaces by its name as typed.
func (j *Job) workspace(typed string) (*registry.Workspace, gate.Refusals) {
	if workspace := j.registry().Find(typed); workspace != nil && workspace.Repo == j.repo {
		return workspace, nil
	}
	return nil, gate.Refuse(gate.UnknownWorkspace, fmt.Sprintf("This repository has no workspace %.70q.", typed),
		"Use a name from the plan comment, or from the registry.")
}

// asRefusals reads an error from before an apply as a refusal: what cannot be checked is not allowed.
func (j *Job) asRefusals(err error) gate.Refusals {
	var refusals gate.Refusals
	if errors.As(err, &refusals) {
		return refusals
	}
	cause := asDiagnostic(err)
	refusals = gate.CannotVerify(errors.New(j.secrets.Redact(cause.Message)))
	if cause.Fix != "" {
		refusals[0].Next = cause.Fix
	}
	return refusals
}
