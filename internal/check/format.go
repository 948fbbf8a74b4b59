package check

import (
	"cmp"
	"context"
	"path"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/registry"
)

// formatting refuses a file that the engine's `fmt` would change.
var formatting = Check{Name: "fmt", When: OnExport, NeedsEngine: true, Run: func(ctx context.Context, s *Subject) (diag.List, error) {
	program := "terraform"
	if s.Workspace.Engine == registry.OpenTofu {
		program = "tofu"
	}
	files, err := unformatted(ctx, s)
	var found diag.List
	for _, file := range files {
		if s.Unit != nil && !s.Unit.Root.IsWritten(file) {
			continue
		} else if s.Unit != nil {
			file = cmp.Or(s.Unit.Root.Origins[file].Place.File, file)
		}
		found = append(found, diag.Errorf(diag.Place{File: file}, "the file is not formatted").WithFix("Run `%s fmt` in `%s`.", program, path.Dir(file)))
	}
	return found, err
}}

// unformatted looks only at what a pull request changes: an old file is not its author's to mend.
func unformatted(ctx context.Context, s *Subject) ([]string, error) {
	if s.PullRequest == nil {
		return s.Session.Unformatted(ctx)
	}
	changed, err := s.PullRequest.ChangedInputs(ctx)
	if err != nil {
		return nil, err
	}
	return s.Session.UnformattedAmong(ctx, changed)
}
