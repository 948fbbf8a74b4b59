package affected

import (
	"errors"
	"io/fs"
	"path"

	"github.com/rpp-project/rpp/internal/git"
	"github.com/rpp-project/rpp/internal/tgcode"
)

// watchedFS remembers what was looked at. It also remembers a failure of git, which the readers of code would take for
// a file that is not there.
type watchedFS struct {
	tree *git.Tree
	code *Code
	// seen holds no hash for a folder that was only passed through.
	seen map[string]git.Entry
	err  error
}

func (s *snapshot) watched() *watchedFS {
	return &watchedFS{tree: s.tree, code: s.analysis.code, seen: map[string]git.Entry{}}
}

// shows reports whether this commit has what was seen in another.
func (s *snapshot) shows(seen map[string]git.Entry) bool {
	for name, there := range seen {
		if here, _ := s.tree.Entry(name); here.Mode != there.Mode || there.Hash != "" && here.Hash != there.Hash {
			return false
		}
	}
	return true
}

func (w *watchedFS) note(name string, err error) {
	w.seen[name], _ = w.tree.Entry(name)
	if w.err == nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, git.ErrTooLarge) {
		w.err = err
	}
}

func (w *watchedFS) passThrough(name string) {
	if _, known := w.seen[name]; !known {
		entry, _ := w.tree.Entry(name)
		if entry.Mode == git.ModeDir {
			entry.Hash = ""
		}
		w.seen[name] = entry
	}
}

// Find implements tfcode.Index.
func (w *watchedFS) Find(name string) (exists, linkFree bool) {
	exists, linkFree = find(w.tree, name)
	if w.passThrough(name); !exists {
		w.passThrough(path.Dir(name))
	}
	return exists, linkFree
}

// find is sure of a path that the tree has, and of one that is missing from a folder that it has.
func find(tree *git.Tree, name string) (exists, linkFree bool) {
	if entry, exists := tree.Entry(name); exists {
		return true, entry.Mode != git.ModeLink
	}
	parent, _ := tree.Entry(path.Dir(name))
	return false, parent.Mode == git.ModeDir
}

func (w *watchedFS) Lstat(name string) (fs.FileInfo, error) {
	w.passThrough(name)
	return w.tree.Lstat(name)
}

func (w *watchedFS) Stat(name string) (fs.FileInfo, error) { return w.Lstat(name) }

func (w *watchedFS) ReadDir(name string) ([]fs.DirEntry, error) {
	w.note(name, nil)
	return w.tree.ReadDir(name)
}

func (w *watchedFS) Open(name string) (fs.File, error) {
	file, err := w.tree.Open(name)
	w.note(name, err)
	return file, err
}

func (w *watchedFS) ReadFile(name string) ([]byte, error) {
	if entry, _ := w.tree.Entry(name); isRegular(entry) && w.code.unitFiles[entry.Hash] != nil {
		w.note(name, nil)
		return w.code.unitFiles[entry.Hash], nil
	}
	src, err := w.tree.ReadFile(name)
	w.note(name, err)
	return src, err
}

func (w *watchedFS) ReadLink(name string) (string, error) {
	target, err := w.tree.ReadLink(name)
	w.note(name, err)
	return target, err
}

// Parsed implements tgcode.ParsedFS.
func (w *watchedFS) Parsed(name string) tgcode.Parsed {
	entry, _ := w.tree.Entry(name)
	return w.code.parsedUnits[entry]
}
