package affected

import (
	"errors"
	"io/fs"

	"github.com/rpp-project/rpp/internal/git"
)

// watchedFS remembers what was looked at. It also remembers a failure of git, which the readers of code would take for
// a file that is not there.
type watchedFS struct {
	tree *git.Tree
	// seen holds no hash for a folder that was only passed through.
	seen map[string]git.Entry
	err  error
}

func (s *snapshot) watched() *watchedFS {
	return &watchedFS{tree: s.tree, seen: map[string]git.Entry{}}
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

func (w *watchedFS) Lstat(name string) (fs.FileInfo, error) {
	if _, known := w.seen[name]; !known {
		entry, _ := w.tree.Entry(name)
		if entry.Mode == git.ModeDir {
			entry.Hash = ""
		}
		w.seen[name] = entry
	}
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
	src, err := w.tree.ReadFile(name)
	w.note(name, err)
	return src, err
}

func (w *watchedFS) ReadLink(name string) (string, error) {
	target, err := w.tree.ReadLink(name)
	w.note(name, err)
	return target, err
}
