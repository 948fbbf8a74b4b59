package affected

import (
	"context"
	"io/fs"
	"path"
	"slices"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/git"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/tfcode"
	"github.com/rpp-project/rpp/internal/tgcode"
)

func (a *Analysis) workspacesAt(ctx context.Context, commits ...git.Hash) ([]*registry.Workspace, error) {
	workspaces := a.listed
	if len(a.registry.PatternsIn(a.name)) == 0 {
		return workspaces, nil
	}
	for _, commit := range commits {
		s, err := a.snapshot(ctx, commit)
		if err == nil && s.workspaces == nil {
			s.workspaces, _, err = a.registry.InTree(a.name, s.tree, s.isRoot)
		}
		if err != nil {
			return nil, err
		}
		workspaces = registry.Union(workspaces, s.workspaces)
	}
	return workspaces, nil
}

// WorkspacesIn is Analysis.Workspaces for a working tree. refused says why some roots that match a pattern have none.
func WorkspacesIn(tree fs.FS, reg *registry.Registry, repo registry.Repo) (workspaces []*registry.Workspace, refused diag.List, err error) {
	units := hasUnits(reg, repo)
	return reg.InTree(repo, tree, func(dir string) (bool, error) {
		if units && tgcode.IsUnit(tree, dir) {
			return true, nil
		}
		// What cannot be read here is no root. Nor is it in a commit.
		entries, _ := fs.ReadDir(tree, dir)
		return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
			name := path.Join(dir, entry.Name())
			if !tfcode.IsCode(name) {
				return false
			}
			src, err := tfcode.ReadOptional(tree, name)
			return err == nil && quickOutline(name, src).backend
		}), nil
	})
}
