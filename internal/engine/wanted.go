package engine

import (
	"io/fs"

	"github.com/rpp-project/rpp/internal/registry"
)

// WantedVersion gives the version or constraint that a workspace's plan must run with.
func WantedVersion(_ fs.FS, workspace *registry.Workspace) (string, error) {
	return workspace.EngineVersion, nil
}
