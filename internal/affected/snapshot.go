package affected

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/rpp-project/rpp/internal/git"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/tfcode"
	"github.com/rpp-project/rpp/internal/tgcode"
)

// snapshot is the repository at one commit. Its graph is built as far as it is asked for.
type snapshot struct {
	analysis *Analysis
	commit   git.Hash
	tree     *git.Tree
	// workspaces has those of patterns too. It is nil until they are asked for.
	workspaces []*registry.Workspace
	// registered holds the workspaces' folders, with links followed.
	registered map[string]bool
	// linking holds the folders that have a link in them, at any depth.
	linking  map[string]bool
	backends map[string]bool
	nodes    map[nodeKey]*node
	// survey is nil until a horizon is needed.
	*survey
}

func (a *Analysis) snapshot(ctx context.Context, commit git.Hash) (*snapshot, error) {
	if s, ok := a.snapshots[commit]; ok {
		return s, nil
	}
	tree, err := a.repo.Tree(ctx, commit)
	if err != nil {
		return nil, err
	}
	s := &snapshot{analysis: a, commit: commit, tree: tree, registered: map[string]bool{}, backends: map[string]bool{}, nodes: map[nodeKey]*node{}}
	s.linking = map[string]bool{}
	for _, link := range tree.Links() {
		for dir := path.Dir(link); !s.linking[dir]; dir = path.Dir(dir) {
			s.linking[dir] = true
		}
	}
	for _, ws := range a.listed {
		dir, _, err := s.resolve(ws.Dir)
		if err != nil {
			return nil, err
		}
		s.registered[dir] = true
	}
	a.snapshots[commit] = s
	return s, nil
}

// resolve follows links. It gives where a missing file would be, and "" for a path that leaves the repository or
// never ends. An error is git's.
func (s *snapshot) resolve(name string) (resolved string, links []string, err error) {
	if _, linkFree := find(s.tree, name); linkFree && fs.ValidPath(name) {
		return name, nil, nil
	}
	resolved, links, err = tfcode.Resolve(s.tree, name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return resolved, links, nil
	case errors.Is(err, tfcode.ErrOutside), errors.Is(err, tfcode.ErrAbsoluteLink), errors.Is(err, tfcode.ErrLinkCycle):
		return "", links, nil
	}
	return resolved, links, err
}

// codeFiles lists the files of a folder that the engine reads.
func (s *snapshot) codeFiles(dir string, engine registry.Engine) []string {
	var paths []string
	for entry := range s.tree.Entries(dir) {
		if entry.Mode != git.ModeDir {
			paths = append(paths, path.Base(entry.Path))
		}
	}
	paths = tfcode.ConfigFiles(paths, engine)
	for i, name := range paths {
		paths[i] = inside(dir) + name
	}
	return paths
}

// versionOf names a module's code. Where there are links, that may lie anywhere in the tree.
func (s *snapshot) versionOf(module nodeKey) version {
	if s.linking[module.dir] {
		return version{module, s.tree.Hash()}
	}
	entry, _ := s.tree.Entry(module.dir)
	return version{module, entry.Hash}
}

// everyEngine reads a folder that no workspace has given an engine.
var everyEngine = []registry.Engine{registry.Terraform, registry.OpenTofu}

func (s *snapshot) hasCode(ws *registry.Workspace) (bool, error) {
	if ws.Terragrunt {
		return !tfcode.LacksCode(s.tree, ws), nil
	}
	dir, _, err := s.resolve(ws.Dir)
	return len(s.codeFiles(dir, ws.Engine)) > 0, err
}

// isRoot reports whether a folder is a root module, whose files are no inputs of the folders above it.
func (s *snapshot) isRoot(dir string) (bool, error) {
	if s.registered[dir] {
		return true, nil
	}
	if found, ok := s.backends[dir]; ok {
		return found, nil
	}
	found := false
	if s.analysis.units != nil {
		files := s.watched()
		if found = tgcode.IsUnit(files, dir); files.err != nil {
			return false, files.err
		}
	}
	for _, engine := range everyEngine {
		files, err := s.outlines(nodeKey{dir, engine})
		if err != nil {
			return false, err
		}
		found = found || slices.ContainsFunc(files, func(file namedOutline) bool { return file.backend })
	}
	s.backends[dir] = found
	return found, nil
}

// countsInFolder reports whether a file is an input merely by lying in a folder that is one.
func (a *Analysis) countsInFolder(file string) bool {
	extension := path.Ext(file)
	return !strings.EqualFold(extension, ".md") && !strings.EqualFold(extension, ".markdown") && !a.varFiles[file] &&
		(!a.registry.ListsVarFile(a.name, file) || isAutoLoaded(path.Base(file)))
}

func isAutoLoaded(name string) bool {
	names := []string{name}
	return len(tfcode.AutoVarFiles(names))+len(tfcode.ConfigFiles(names, registry.OpenTofu)) > 0
}

// folderFiles lists what a dependency on a folder covers. It is the counterpart of change.index.
func (s *snapshot) folderFiles(dir string) ([]git.Entry, error) {
	var files []git.Entry
	for entry := range s.tree.Entries(dir) {
		if entry.Mode != git.ModeDir {
			if s.analysis.countsInFolder(entry.Path) {
				files = append(files, entry)
			}
			continue
		}
		nested, err := s.isRoot(entry.Path)
		if err != nil {
			return nil, err
		}
		if nested {
			continue
		}
		below, err := s.folderFiles(entry.Path)
		if err != nil {
			return nil, err
		}
		files = append(files, below...)
	}
	return files, nil
}
