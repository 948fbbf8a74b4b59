package check

import (
	"path"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/registry"
)

// Unformatted words the files that the engine's `fmt` would change.
func Unformatted(workspace *registry.Workspace, files []string) diag.List {
	program := "terraform"
	if workspace.Engine == registry.OpenTofu {
		program = "tofu"
	}
	var found diag.List
	for _, file := range files {
		finding := diag.Errorf(diag.Place{File: file}, "the file is not formatted").WithFix("Run `%s fmt` in `%s`.", program, path.Dir(file))
		finding.Check = "fmt"
		found = append(found, finding)
	}
	return found
}
