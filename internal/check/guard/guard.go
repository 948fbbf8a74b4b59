package guard

import (
	"io/fs"
	"path"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/tfcode"
)

// Name is the check's name.
const Name = "guard"

// Check checks a workspace's root, and the modules that it calls in the repository.
func Check(fsys fs.FS, reg *registry.Registry, workspace *registry.Workspace) diag.List {
	g := newGuard(fsys, reg, workspace)
	g.committedPlugins()
	g.walkRoot()
	return g.report()
}

// Downloaded checks the modules and providers that init fetched. Each finding is at the call, in the repository's
// code, that brought the module in. It also reports whether the workspace runs a program or a provisioner that
// detection may have missed: one in downloaded code, or one that tfcode does not know by its name alone.
func Downloaded(fsys fs.FS, reg *registry.Registry, workspace *registry.Workspace) (found diag.List, runsPrograms bool) {
	g := newGuard(fsys, reg, workspace)
	// Only `allow.programs: true` lets the second kind past Check. A unit's own code may be downloaded or generated.
	if workspace.Allow.Programs.Any || workspace.Terragrunt {
		g.walkRoot()
		g.found = nil // Check has reported these.
	}
	if err := g.tree.ReadInstalled(); err != nil {
		g.cannotRead(path.Join(workspace.Dir, tfcode.ManifestFile), err)
	} else {
		g.walkRoot()
		g.lockedProviders()
	}
	return g.report(), g.runsPrograms
}

// Needs gives the grants that the repository's code needs, whatever the workspace has now.
// A profile gets the workspace's own roles.
func Needs(fsys fs.FS, reg *registry.Registry, workspace *registry.Workspace) Grants {
	g := newGuard(fsys, reg, withoutGrants(workspace))
	g.walkRoot()
	return g.grants
}

func withoutGrants(workspace *registry.Workspace) *registry.Workspace {
	bare := *workspace
	bare.Allow, bare.Profiles = registry.Allow{}, nil
	return &bare
}
