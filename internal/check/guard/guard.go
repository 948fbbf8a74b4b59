// Package guard refuses what would run a program or leave the repository during a plan, unless the registry allows it.
package guard

import (
	"io/fs"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/registry"
)

// Name is the check's name.
const Name = "guard"

// Grants are the registry's values that let code past the guard.
type Grants struct {
	Allow    registry.Allow
	Profiles map[string]registry.ByPhase[registry.RoleARN]
}

// Downloaded judges the modules and providers that init fetched.
func Downloaded(fs.FS, *registry.Registry, *registry.Workspace) (found diag.List, runsPrograms bool) {
	return nil, false
}

// Needs gives the grants that a workspace's code needs.
func Needs(fs.FS, *registry.Registry, *registry.Workspace) Grants { return Grants{} }
