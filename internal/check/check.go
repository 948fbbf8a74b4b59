// Package check lists the checks of a workspace's code, so that the pipeline and `rpp check` run the same ones.
package check

import (
	"io/fs"
	"slices"

	"github.com/rpp-project/rpp/internal/check/backend"
	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/registry"
)

// Name names a check.
type Name string

// Backend compares the backend block with the registry.
const Backend Name = backend.Name

var codeChecks = []struct {
	name Name
	run  func(fs.FS, *registry.Registry, *registry.Workspace) diag.List
}{
	{Backend, backend.Check},
}

// Names lists the checks of code, in the order that they run.
func Names() []Name {
	var names []Name
	for _, check := range codeChecks {
		names = append(names, check.name)
	}
	return names
}

// Code runs the checks that need only the code: all of them, unless some are named.
// The file system is rooted at the repository, and implements fs.ReadLinkFS.
func Code(fsys fs.FS, reg *registry.Registry, workspace *registry.Workspace, only ...Name) diag.List {
	var found diag.List
	for _, check := range codeChecks {
		if len(only) == 0 || slices.Contains(only, check.name) {
			found = append(found, check.run(fsys, reg, workspace)...)
		}
	}
	return found.Sorted()
}
