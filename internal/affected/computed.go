package affected

import (
	"errors"
	"slices"

	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/tfcode"
)

// computedCalls holds where one workspace's values make its modules' sources lead. Few workspaces need it, so it parses
// their code only when asked.
type computedCalls struct {
	*snapshot
	workspace *registry.Workspace
	// unit is set for a Terragrunt workspace.
	unit   *unit
	parsed bool
	calls  []tfcode.LocalCall
}

func (s *snapshot) computedCallsOf(ws *registry.Workspace) *computedCalls {
	return &computedCalls{snapshot: s, workspace: ws}
}

// complete gives the workspace its own copy of a module that has a computed source.
func (c *computedCalls) complete(shared *node) (*node, error) {
	if !c.parsed {
		root, _, err := c.resolve(c.workspace.Dir)
		if err != nil {
			return nil, err
		}
		files := c.watched()
		load := func(dir string) *tfcode.Module { return c.module(files, nodeKey{dir, c.workspace.Engine}) }
		var tree *tfcode.Tree
		if c.unit != nil {
			tree = tfcode.LoadTree(c.unit.root.View(files), c.unit.workspace)
		} else {
			tree = tfcode.NewTree(files, c.workspace, load(root), load)
		}
		if c.calls, c.parsed = tree.LocalCalls(), true; files.err != nil {
			return nil, files.err
		}
	}
	own := *shared
	own.dependencies, own.edges = slices.Clone(own.dependencies), slices.Clone(own.edges)
	for _, call := range c.calls {
		switch {
		case call.Caller != own.dir:
		case errors.Is(call.Err, tfcode.ErrUnknownSource):
			own.dependencies = append(own.dependencies, dependency{folder, ".", "calls a module whose source is computed"})
		default:
			if err := c.addCall(&own, call.Path); err != nil {
				return nil, err
			}
		}
	}
	return &own, nil
}
