package affected

import (
	"context"
	"path"

	"github.com/rpp-project/rpp/internal/affected/reads"
	"github.com/rpp-project/rpp/internal/engine/release"
	"github.com/rpp-project/rpp/internal/git"
	"github.com/rpp-project/rpp/internal/registry"
)

// coverage says which files a dependency covers.
type coverage int

const (
	// oneFile is the path itself, whether or not it exists.
	oneFile coverage = iota
	// folder is what lies under the path, less nested roots, Markdown and listed var files.
	folder
	// pattern is what a `watch` pattern matches.
	pattern
	// prefix is every file whose path starts with the text.
	prefix
	// glob is what a pattern of fileset matches.
	glob
)

// dependency is some files that a node depends on.
type dependency struct {
	coverage coverage
	path     string
	// how ends the chain of a reason, as in "links to common/tags.tf". A node's dependency on its own folder has none.
	how string
}

// nodeKey names a module by its real folder and the engine that reads it. A folder that is only linked to has no engine.
type nodeKey struct {
	dir    string
	engine registry.Engine
}

// edge leads to a node. how is its part of a chain, as in "calls modules/tags".
type edge struct {
	to  nodeKey
	how string
}

type node struct {
	nodeKey
	// readers holds the files that may read a path, or hand one on.
	readers      []namedOutline
	leads        reads.Leads
	dependencies []dependency
	edges        []edge
	// unbounded says that the code may depend on files that no dependency covers.
	unbounded bool
	// computed says that the code calls a module whose source the workspace's values may choose.
	computed bool
	// downloads says that the code calls a module from outside the repository.
	downloads bool
	// unit is set in the node of a Terragrunt workspace.
	unit *unit
}

// step is a node, and the shortest way to it from a workspace.
type step struct {
	*node
	from *step
	how  string
}

// reach lists the nodes of a workspace, and then what they read.
func (s *snapshot) reach(ctx context.Context, ws *registry.Workspace) ([]*step, error) {
	computed := s.computedCallsOf(ws)
	steps, err := s.modulesOf(ctx, ws, computed)
	if err != nil {
		return nil, err
	}
	return s.withReads(ws, steps, computed.calls)
}

// modulesOf lists the nodes of a workspace, nearest first. Each comes once, so a cycle ends.
func (s *snapshot) modulesOf(ctx context.Context, ws *registry.Workspace, computed *computedCalls) ([]*step, error) {
	start, err := s.workspaceNode(ws)
	if err != nil {
		return nil, err
	}
	computed.unit = start.unit
	steps, seen := []*step{{node: start}}, map[nodeKey]bool{}
	for i := 0; i < len(steps) && ctx.Err() == nil; i++ {
		for _, edge := range steps[i].edges {
			if seen[edge.to] {
				continue
			}
			seen[edge.to] = true
			next, err := s.node(edge.to)
			if err == nil && next.computed {
				next, err = computed.complete(next)
			}
			if err != nil {
				return nil, err
			}
			steps = append(steps, &step{node: next, from: steps[i], how: edge.how})
		}
	}
	return steps, ctx.Err()
}

// workspaceNode holds what the registry adds, and leads to the root module.
func (s *snapshot) workspaceNode(ws *registry.Workspace) (*node, error) {
	n := &node{}
	dir, err := s.follow(n, ws.Dir)
	if err != nil || dir == "" {
		return n, err
	}
	if n.edges = append(n.edges, edge{to: nodeKey{dir, ws.Engine}}); ws.Terragrunt {
		if err := s.addUnit(n, ws, dir); err != nil {
			return nil, err
		}
	}
	for _, name := range ws.VarFiles {
		file, err := s.follow(n, path.Join(dir, name))
		if err != nil {
			return nil, err
		}
		n.dependencies = append(n.dependencies, dependency{oneFile, file, "has the var file " + name})
	}
	// A place that has no version file yet counts too. Those beyond the nearest file do not.
	for _, name := range release.VersionFiles(ws) {
		_, exists := s.tree.Entry(name)
		file := name
		if exists {
			if file, err = s.follow(n, name); err != nil {
				return nil, err
			}
		}
		if n.dependencies = append(n.dependencies, dependency{oneFile, file, "takes its engine's version from " + name}); exists {
			break
		}
	}
	for _, watched := range ws.Watch {
		n.dependencies = append(n.dependencies, dependency{pattern, watched, "watches " + watched})
	}
	return n, nil
}

func (s *snapshot) node(key nodeKey) (*node, error) {
	if n, ok := s.nodes[key]; ok {
		return n, nil
	}
	n := &node{nodeKey: key, dependencies: []dependency{{coverage: folder, path: key.dir}}}
	if key.engine != "" {
		if err := s.addCode(n); err != nil {
			return nil, err
		}
	}
	if err := s.addLinks(n, key.dir); err != nil {
		return nil, err
	}
	s.nodes[key] = n
	return n, nil
}

func (s *snapshot) addCode(n *node) error {
	files, err := s.outlines(n.nodeKey)
	if err != nil {
		return err
	}
	for _, file := range files {
		if file.mayRead {
			n.readers = append(n.readers, file)
		}
		n.leads.Add(file.leads)
		// Stored plans hold the whole tree's hash for code with a computed source, and a narrower one would make them stale.
		n.unbounded = n.unbounded || file.computedSource
		n.downloads = n.downloads || file.downloads
		n.computed = n.computed || file.computedSource
		for _, source := range file.sources {
			if err := s.addCall(n, path.Join(n.dir, source)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *snapshot) addCall(n *node, name string) error {
	dir, err := s.follow(n, name)
	how := "calls " + dir
	if dir == "." {
		how = "calls the module at the top of the repository"
	}
	if dir != "" {
		n.edges = append(n.edges, edge{nodeKey{dir, n.engine}, how})
	}
	return err
}

func (s *snapshot) addLinks(n *node, dir string) error {
	if !s.linking[dir] {
		return nil
	}
	files, err := s.folderFiles(dir)
	if err != nil {
		return err
	}
	for _, file := range files {
		if file.Mode != git.ModeLink {
			continue
		}
		target, err := s.follow(n, file.Path)
		if err != nil {
			return err
		}
		if entry, _ := s.tree.Entry(target); entry.Mode == git.ModeDir {
			n.edges = append(n.edges, edge{nodeKey{dir: target}, "links to " + target})
		} else {
			n.dependencies = append(n.dependencies, dependency{oneFile, target, "links to " + target})
		}
	}
	return nil
}

// follow resolves a path that a node uses, and depends on each link and submodule on the way.
// It gives "", which matches no file, when the path leads nowhere in the repository.
func (s *snapshot) follow(n *node, name string) (string, error) {
	resolved, links, err := s.resolve(name)
	for _, link := range links {
		n.dependencies = append(n.dependencies, dependency{oneFile, link, "follows the link " + link})
	}
	if resolved == "" {
		n.unbounded = true
		return "", err
	}
	for at := resolved; at != path.Dir(at); at = path.Dir(at) {
		if entry, ok := s.tree.Entry(at); ok {
			if entry.Mode == git.ModeSubmodule {
				n.dependencies = append(n.dependencies, dependency{oneFile, at, "uses the submodule " + at})
			}
			break
		}
	}
	return resolved, err
}
