package affected

import (
	"context"
	"slices"

	"github.com/rpp-project/rpp/internal/git"
)

// unregistered lists the roots in whose own folder something changed, and that the registry does not account for.
func (c *change) unregistered(ctx context.Context) ([]string, error) {
	roots, a := []string{}, c.after.analysis
	for dir := range c.inFolder {
		if made, _ := a.registry.Matching(a.name, dir); len(made) > 0 || a.registry.Ignores(a.name, dir) || c.after.registered[dir] {
			continue
		}
		root, err := c.after.isRoot(dir)
		if err != nil {
			return nil, err
		}
		if root {
			roots = append(roots, dir)
		}
	}
	if len(roots) == 0 {
		return roots, nil
	}
	// Terraform ignores the backend block of a module that is called.
	called, err := c.after.calledModules(ctx)
	if err != nil {
		return nil, err
	}
	slices.Sort(roots)
	return slices.DeleteFunc(roots, func(dir string) bool { return called[dir] }), nil
}

func (s *snapshot) folders() []string {
	dirs := []string{"."}
	for entry := range s.tree.Walk(".") {
		if entry.Mode == git.ModeDir {
			dirs = append(dirs, entry.Path)
		}
	}
	return dirs
}

// calledModules finds every folder that another one calls. It reads all of the code.
func (s *snapshot) calledModules(ctx context.Context) (map[string]bool, error) {
	if err := s.analysis.code.readAll(ctx, s.tree); err != nil {
		return nil, err
	}
	called, computed := map[string]bool{}, false
	note := func(module *node) {
		for _, call := range module.edges {
			if call.to.engine != "" && call.to.dir != module.dir {
				called[call.to.dir] = true
			}
		}
	}
	for _, dir := range s.folders() {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		for _, engine := range everyEngine {
			module := &node{nodeKey: nodeKey{dir, engine}}
			if err := s.addCode(module); err != nil {
				return nil, err
			}
			note(module)
			computed = computed || module.computed
		}
	}
	if !computed && s.analysis.units == nil {
		return called, nil
	}
	workspaces, err := s.analysis.workspacesAt(ctx, s.commit)
	if err != nil {
		return nil, err
	}
	for _, ws := range workspaces {
		steps, err := s.modulesOf(ctx, ws, s.computedCallsOf(ws))
		if err != nil {
			return nil, err
		}
		if unit := steps[0].unit; unit != nil && unit.root.Dir != ws.Dir {
			note(steps[0].node)
		}
		for _, at := range steps[1:] {
			note(at.node)
		}
	}
	return called, nil
}
