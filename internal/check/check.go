// Package check lists the checks of a workspace's code, so that the pipeline and `rpp check` run the same ones.
package check

import (
	"io/fs"
	"slices"

	"github.com/rpp-project/rpp/internal/affected"
	"github.com/rpp-project/rpp/internal/check/backend"
	"github.com/rpp-project/rpp/internal/check/guard"
	"github.com/rpp-project/rpp/internal/check/secrets"
	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/registry"
)

// Name names a check.
type Name string

const (
	// Backend compares the backend block with the registry.
	Backend Name = backend.Name
	// Guard refuses what would run a program or leave the repository during a plan.
	Guard Name = guard.Name
	// Secrets refuses a variable that would not get its secret, or would show it.
	Secrets Name = secrets.Name
	// Inputs warns of files that the code reads and that change detection cannot find.
	Inputs Name = "inputs"
)

var codeChecks = []struct {
	name Name
	run  func(fs.FS, *registry.Registry, *registry.Workspace) diag.List
}{
	{Backend, backend.Check},
	{Guard, guard.Check},
	{Secrets, secrets.Check},
	{Inputs, func(fsys fs.FS, _ *registry.Registry, workspace *registry.Workspace) diag.List {
		return affected.Unknowable(fsys, workspace)
	}},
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
	seen := map[diag.Diagnostic]bool{}
	for _, check := range codeChecks {
		if len(only) == 0 || slices.Contains(only, check.name) {
			for _, finding := range check.run(fsys, reg, workspace) {
				// Every check meets a file that does not parse; the first one reports it.
				if finding.Check = ""; !seen[finding] {
					seen[finding] = true
					finding.Check = string(check.name)
					found = append(found, finding)
				}
			}
		}
	}
	return found.Sorted()
}
