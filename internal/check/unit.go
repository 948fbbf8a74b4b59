package check

import (
	"io/fs"
	"slices"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/tgcode"
)

// Unit is a Terragrunt unit, and the root that it comes to.
type Unit struct {
	// Unit is nil at an apply, which has only the stored root.
	*tgcode.Unit
	Root *tgcode.Root
	// Repository is the files that the root is laid over.
	Repository fs.FS
}

// UseUnit makes a unit's root the subject of the checks from here on.
func (s *Subject) UseUnit(unit Unit, registered *registry.Workspace) {
	s.Unit, s.Code, s.Workspace = &unit, unit.Root.View(unit.Repository), unit.Root.ForChecks(registered)
}

// readUnit starts with as much of a unit as its files tell.
func (s *Subject) readUnit() {
	if s.Workspace.Terragrunt && s.Unit == nil {
		unit := tgcode.Read(s.Code, s.Workspace, tgcode.TopOf(s.Workspace.Repo))
		s.UseUnit(Unit{Unit: unit, Root: tgcode.Lay(s.Code, unit), Repository: s.Code}, s.Workspace)
	}
}

// unitProblems are reported by each check that would otherwise pass a unit which it cannot read.
func (s *Subject) unitProblems() diag.List {
	if s.Unit == nil || s.Unit.Unit == nil {
		return nil
	}
	return slices.Concat(s.Unit.Problems, s.Unit.Root.Problems)
}

// located moves findings to the unit's own files. A check that judges how code is written passes over a downloaded
// source, as it does over any downloaded module.
func (s *Subject) located(check Check, found diag.List) diag.List {
	if s.Unit == nil {
		return found
	}
	if check.Mode != nil && check.When == OnCode {
		found = slices.DeleteFunc(found, func(d diag.Diagnostic) bool { return s.Unit.Root.IsDownloaded(d.File) })
	}
	s.Unit.Root.Locate(found, s.Workspace.Unit)
	return found
}
