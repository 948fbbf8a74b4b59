package job

import (
	"context"
	"strings"
	"time"

	"github.com/rpp-project/rpp/internal/git"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/run"
)

// Request describes a run of a workspace at a commit.
func (j *Job) Request(ctx context.Context, workspace *registry.Workspace, commit git.Hash) (run.Request, error) {
	tree, err := j.Git.Tree(ctx, commit)
	if err != nil {
		return run.Request{}, err
	}
	// The export leaves out other workspaces' code, which is most of a large repository.
	export := func(ctx context.Context, dir string) error {
		foreign, err := j.Analysis.UnusedCode(ctx, commit, workspace)
		if err != nil {
			return err
		}
		// A downloaded module may make an archive of all that lies in the workspace's folder.
		return tree.ExportWithout(ctx, dir, func(entry git.Entry) bool { return foreign(entry) && !strings.HasPrefix(entry.Path, workspace.Dir+"/") })
	}
	return run.Request{
		Registry: j.Registry(), Rules: j.published.Rules, Workspace: workspace,
		Source: run.Source{Files: tree, Export: export, Submodules: tree.Submodules()},
		Root:   j.Path("work"), EngineCache: j.Path("engines"), Secrets: j.Secrets, Now: time.Now(),
		RegistryToken: func(ctx context.Context, host string) (string, error) { return j.registryToken(ctx, workspace, host) },
		Progress:      func(step string) { j.Log.Printf("%s", step) },
	}, nil
}
