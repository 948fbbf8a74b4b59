package pipeline

import (
	"cmp"
	"context"
	"os"
	"strings"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/engine"
	"github.com/rpp-project/rpp/internal/git"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/role"
	"github.com/rpp-project/rpp/internal/sandbox"
	"github.com/rpp-project/rpp/internal/sensitive"
)

// workdir is one workspace's own export of a commit, with an engine that has no credentials yet.
type workdir struct {
	*engine.Session
	binary    engine.Binary
	root      string
	endpoint  *role.Endpoint
	workspace *registry.Workspace
	// finder is set once the workspace's role is assumed.
	finder *sensitive.Finder
	// leftByInit is kept for a dry run.
	leftByInit engine.Files
}

// enterToRunCode is enter for a job that runs Terraform. Without a sandbox it takes no role at all.
func (j *Job) enterToRunCode(ctx context.Context, phase registry.Phase) error {
	if !sandbox.Confined {
		j.log.Annotate(diag.Warningf(diag.Place{}, "%s", sandbox.Unconfined))
	}
	if err := sandbox.Available(); err != nil {
		return err
	}
	return j.enter(ctx, phase)
}

// openWorkdir exports a commit and readies the engine. The path is the same in every job, since a plan can hold it.
func (j *Job) openWorkdir(ctx context.Context, workspace *registry.Workspace, commit git.Hash, engineVersion string) (_ *workdir, err error) {
	w := &workdir{workspace: workspace, root: j.path("work")}
	defer func() {
		if err != nil {
			w.close()
		}
	}()
	mirror := j.registry().Pipeline.Mirror
	if err := os.Mkdir(w.root, 0o700); err != nil {
		return nil, err
	}
	tree, err := j.git.Tree(ctx, commit)
	if err != nil {
		return nil, err
	}
	exported := make(chan error, 1)
	go func() { exported <- j.export(ctx, workspace, commit, engine.CodeDir(w.root)) }()
	w.binary, err = engine.Find(ctx, engine.Want{Engine: workspace.Engine, Version: engineVersion, Mirror: mirror, CacheDir: j.path("engines")})
	if err := cmp.Or(err, <-exported); err != nil {
		return nil, err
	}
	if w.endpoint, err = role.Listen(); err != nil {
		return nil, err
	}
	env := w.endpoint.Env()
	j.secrets.Add(env[role.EndpointTokenVariable])
	w.Session, err = engine.Open(ctx, engine.Options{
		Binary: w.binary, Workspace: workspace, Root: w.root, Env: env, Mirror: mirror, Submodules: tree.Submodules(),
	})
	if err != nil {
		return nil, err
	}
	return w, w.UseProfiles(j.phase)
}

// export leaves out other workspaces' code, which is most of a large repository.
func (j *Job) export(ctx context.Context, workspace *registry.Workspace, commit git.Hash, dir string) error {
	foreign, err := j.analysis.Foreign(ctx, commit, workspace)
	if err != nil {
		return err
	}
	tree, err := j.git.Tree(ctx, commit)
	if err != nil {
		return err
	}
	// A downloaded module may make an archive of all that lies in the workspace's folder.
	return tree.ExportWithout(ctx, dir, func(entry git.Entry) bool { return foreign(entry) && !strings.HasPrefix(entry.Path, workspace.Dir+"/") })
}

// close removes everything, the saved plan included. If that fails, the next workspace of the job cannot start.
func (w *workdir) close() {
	if w.endpoint != nil {
		_ = w.endpoint.Close()
	}
	_ = engine.Remove(w.root)
}

// assume takes the workspace's role of this job's phase.
func (j *Job) assume(ctx context.Context, workspace *registry.Workspace, person registry.Login) (*role.Session, error) {
	return j.entry.Assume(ctx, role.Request{Registry: j.registry(), Workspace: workspace, PullRequest: j.runner.Event.PullRequest, Person: person})
}
