package terragrunt

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/engine/layout"
	"github.com/rpp-project/rpp/internal/tgcode"
)

// The limits on what a unit adds to the commit, its download included.
const (
	maxBytes = 256 << 20
	maxFiles = 100_000
)

// stamp tells whether a file was written. A program can forge one, and its apply then only lacks the change.
type stamp struct {
	mode           fs.FileMode
	size, modified int64
}

type stamps map[string]stamp

// stampsOf also removes what a program has cloned, git's own folder, whose settings the engine's git would obey.
func stampsOf(code string) (stamps, error) {
	all := stamps{}
	return all, filepath.WalkDir(code, func(file string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.Name() == ".git" && entry.IsDir():
			return cmp.Or(os.RemoveAll(file), fs.SkipDir)
		case entry.Name() == ".git":
			return os.Remove(file)
		case entry.IsDir():
			return nil
		}
		info, err := entry.Info()
		if err == nil {
			all[file[len(code)+1:]] = stamp{info.Mode(), info.Size(), info.ModTime().UnixNano()}
		}
		return err
	})
}

// Changes gives all that has been downloaded, generated, written by a program or removed since Open.
func (s *Session) Changes() (tgcode.Changes, error) {
	changes, size := tgcode.Changes{Files: map[string]tgcode.File{}}, int64(0)
	now, err := stampsOf(s.codeDir())
	if err != nil {
		return changes, err
	}
	for _, name := range slices.Sorted(maps.Keys(s.exported)) {
		if _, stays := now[name]; !stays {
			changes.Removed = append(changes.Removed, name)
		}
	}
	for name, found := range now {
		if found == s.exported[name] {
			continue
		}
		if size += found.size; size > maxBytes || len(changes.Files) == maxFiles {
			return changes, diag.Errorf(diag.Place{File: s.options.Workspace.Dir}, "the unit's download and generated files exceed %d MiB or %d files", maxBytes>>20, maxFiles).
				WithFix("Keep the module in a smaller repository, and large artefacts in S3.")
		}
		file := tgcode.File{Executable: found.mode.IsRegular() && found.mode&0o100 != 0}
		if found.mode.Type() == fs.ModeSymlink {
			file.Link, err = fs.ReadLink(s.Code(), name)
		} else {
			file.Content, err = fs.ReadFile(s.Code(), name)
		}
		if changes.Files[name] = file; err != nil {
			return changes, err
		}
	}
	return changes, nil
}

// Put makes changes to the export in a run's Root. It trusts nothing in them, and writes through no link.
func Put(root string, changes tgcode.Changes) error {
	code, err := os.OpenRoot(layout.CodeDir(root))
	if err != nil {
		return err
	}
	defer code.Close()
	files := maps.Clone(changes.Files)
	// A copy's source may itself be replaced or removed.
	for name, file := range files {
		if file.From != "" {
			info, err := code.Stat(file.From)
			if err == nil {
				file.Executable = info.Mode()&0o100 != 0
				file.Content, err = code.ReadFile(file.From)
			}
			if files[name] = file; err != nil {
				return err
			}
		}
	}
	for _, name := range changes.Removed {
		if err := remove(code, name); err != nil {
			return err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if err := put(code, name, files[name]); err != nil {
			return err
		}
	}
	return nil
}

func remove(code *os.Root, name string) error {
	if !fs.ValidPath(name) || name == "." || slices.Contains(strings.Split(strings.ToLower(name), "/"), ".git") {
		return fmt.Errorf("%q is not a file of the repository", name)
	}
	if _, err := code.Lstat(name); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err := layout.CheckParents(code, name); err != nil {
		return err
	}
	return code.RemoveAll(name)
}

func put(code *os.Root, name string, file tgcode.File) error {
	if err := errors.Join(remove(code, name), code.MkdirAll(path.Dir(name), 0o755), layout.CheckParents(code, name)); err != nil {
		return err
	}
	if file.Link != "" {
		return code.Symlink(file.Link, name)
	}
	mode := fs.FileMode(0o644)
	if file.Executable {
		mode = 0o755
	}
	// An archive made during a plan records modes, so the umask must not.
	return errors.Join(code.WriteFile(name, file.Content, mode), code.Chmod(name, mode))
}
