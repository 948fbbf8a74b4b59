package affected

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/rpp-project/rpp/internal/git"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/tfcode"
)

// Inputs identifies the files that a workspace's plan and apply can depend on.
type Inputs struct {
	// Hash is a SHA-256 over their paths, modes and git hashes; or git's hash of the whole tree.
	Hash string
	// WholeTree says that any file may matter: an input cannot be known, or the code runs a program.
	WholeTree bool
}

// Inputs identifies a workspace's inputs at a commit.
func (a *Analysis) Inputs(ctx context.Context, commit git.Hash, ws *registry.Workspace) (Inputs, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	s, err := a.snapshot(ctx, commit)
	if err != nil {
		return Inputs{}, err
	}
	files, wholeTree, err := s.inputFiles(ctx, ws)
	if err != nil || wholeTree {
		return Inputs{Hash: string(s.tree.Hash()), WholeTree: true}, err
	}
	return Inputs{Hash: hashOf(files)}, nil
}

// UnusedCode gives a test for the Terraform code that is no input of a workspace, and so need not be on disk for its
// run. Other files always stay, since a downloaded module may find one by itself.
func (a *Analysis) UnusedCode(ctx context.Context, commit git.Hash, ws *registry.Workspace) (func(git.Entry) bool, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	s, err := a.snapshot(ctx, commit)
	if err != nil {
		return nil, err
	}
	files, wholeTree, err := s.inputFiles(ctx, ws)
	return func(entry git.Entry) bool {
		_, isInput := files[entry.Path]
		return !wholeTree && !isInput && isRegular(entry) && tfcode.IsCode(entry.Path)
	}, err
}

func (s *snapshot) inputFiles(ctx context.Context, ws *registry.Workspace) (files map[string]git.Entry, wholeTree bool, err error) {
	steps, err := s.reach(ctx, ws)
	if err != nil {
		return nil, false, err
	}
	// A downloaded module cannot be read from git, so it is taken to run whatever the registry lets it.
	mayRunPrograms := ws.Allow.Programs.Any || len(ws.Allow.Programs.Commands) > 0
	files = map[string]git.Entry{}
	for _, step := range steps {
		wholeTree, err := s.needsWholeTree(step.nodeKey)
		if step.unit != nil {
			wholeTree, err = step.unit.runsProgram(s)
		}
		if err != nil || wholeTree || step.unbounded || step.downloads && mayRunPrograms {
			return nil, true, err
		}
		for _, dependency := range step.dependencies {
			covered, err := s.covered(dependency)
			if err != nil {
				return nil, false, err
			}
			for _, file := range covered {
				files[file.Path] = file
			}
		}
	}
	return files, false, nil
}

// needsWholeTree reports whether a module runs a program, or has code that cannot be read. Only the parser can say.
func (s *snapshot) needsWholeTree(module nodeKey) (bool, error) {
	if module.engine == "" {
		return false, nil
	}
	for _, name := range s.codeFiles(module.dir, module.engine) {
		resolved, _, err := s.resolve(name)
		entry, _ := s.tree.Entry(resolved)
		if err != nil || !isRegular(entry) {
			return true, err
		}
		file, err := s.outline(name)
		if err != nil {
			return false, err
		}
		wholeTree, known := s.analysis.wholeTree[file]
		if !known {
			src, err := s.tree.ReadFile(resolved)
			if err != nil && !errors.Is(err, git.ErrTooLarge) {
				return false, err
			}
			parsed, problems := tfcode.ParseFile(name, src)
			wholeTree = err != nil || problems.HasErrors() || parsed.MayRunProgram(src)
			s.analysis.wholeTree[file] = wholeTree
		}
		if wholeTree {
			return true, nil
		}
	}
	return false, nil
}

// covered lists the files that a dependency covers.
func (s *snapshot) covered(dependency dependency) ([]git.Entry, error) {
	var files []git.Entry
	switch dependency.coverage {
	case folder:
		return s.folderFiles(dependency.path)
	case pattern:
		for entry := range s.tree.Walk(".") {
			if entry.Mode != git.ModeDir && watches(dependency.path, entry.Path) {
				files = append(files, entry)
			}
		}
	case prefix, glob:
		start := dependency.path
		if dependency.coverage == glob {
			start = start[:strings.IndexAny(start+"*", `*?[{\`)]
		}
		for entry := range s.tree.Walk(path.Dir(start + "x")) {
			matches := dependency.coverage == prefix || doublestar.MatchUnvalidated(dependency.path, entry.Path)
			if entry.Mode != git.ModeDir && strings.HasPrefix(entry.Path, start) && matches {
				files = append(files, entry)
			}
		}
	default:
		if entry, ok := s.tree.Entry(dependency.path); ok && entry.Mode != git.ModeDir {
			files = append(files, entry)
		}
	}
	return files, nil
}

func hashOf(files map[string]git.Entry) string {
	var listing []byte
	for _, name := range slices.Sorted(maps.Keys(files)) {
		// No path holds a NUL, so no two sets of files give the same listing.
		listing = fmt.Appendf(listing, "%s %s %s\x00", files[name].Mode, files[name].Hash, name)
	}
	sum := sha256.Sum256(listing)
	return hex.EncodeToString(sum[:])
}
