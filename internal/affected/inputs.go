package affected

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"

	"github.com/rpp-project/rpp/internal/git"
	"github.com/rpp-project/rpp/internal/registry"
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
	steps, err := s.reach(ctx, ws)
	if err != nil {
		return Inputs{}, err
	}
	// A downloaded module cannot be read from git, so it is taken to run whatever the registry lets it.
	mayRunPrograms := ws.Allow.Programs.Any || len(ws.Allow.Programs.Commands) > 0
	files := map[string]git.Entry{}
	for _, step := range steps {
		if step.unbounded || step.downloads && mayRunPrograms {
			return Inputs{Hash: string(s.tree.Hash()), WholeTree: true}, nil
		}
		for _, claim := range step.claims {
			covered, err := s.covered(claim)
			if err != nil {
				return Inputs{}, err
			}
			for _, file := range covered {
				files[file.Path] = file
			}
		}
	}
	return Inputs{Hash: hashOf(files)}, nil
}

// covered lists the files that a claim covers.
func (s *snapshot) covered(claim claim) ([]git.Entry, error) {
	var files []git.Entry
	switch claim.extent {
	case folder:
		return s.folderFiles(claim.path)
	case pattern:
		for entry := range s.tree.Walk(".") {
			if entry.Mode != git.ModeDir && watches(claim.path, entry.Path) {
				files = append(files, entry)
			}
		}
	default:
		if entry, ok := s.tree.Entry(claim.path); ok && entry.Mode != git.ModeDir {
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
