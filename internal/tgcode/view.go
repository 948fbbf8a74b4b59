package tgcode

import (
	"io/fs"
	"path"
	"slices"
	"strings"
	"testing/fstest"
)

// View gives a repository with the root's files laid over it, and writes nothing. It implements fs.ReadLinkFS.
func (r *Root) View(base fs.FS) fs.FS {
	v := view{base: base, changes: r.Changes, laid: fstest.MapFS{r.Dir: {Mode: fs.ModeDir}}}
	if r.Dir == "." {
		clear(v.laid)
	}
	for name, file := range r.Files {
		v.laid[name] = &fstest.MapFile{Data: file.Content, Mode: 0o644}
	}
	return v
}

type view struct {
	base    fs.FS
	changes Changes
	// laid has the new files, and so the folders above them.
	laid fstest.MapFS
}

// through asks the layer that has a name. A folder is the repository's if that has it.
func through[T any](v view, name string, ask func(fs.FS, string) (T, error)) (none T, _ error) {
	file, isLaid := v.changes.Files[name]
	switch {
	case isLaid && file.From != "":
		return ask(v.base, file.From)
	case isLaid:
		return ask(v.laid, name)
	case slices.Contains(v.changes.Removed, name):
		return none, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	answer, err := ask(v.base, name)
	if err != nil {
		if folder, unlaid := ask(v.laid, name); unlaid == nil {
			return folder, nil
		}
	}
	return answer, err
}

func (v view) Open(name string) (fs.File, error)      { return through(v, name, fs.FS.Open) }
func (v view) Stat(name string) (fs.FileInfo, error)  { return through(v, name, fs.Stat) }
func (v view) Lstat(name string) (fs.FileInfo, error) { return through(v, name, fs.Lstat) }
func (v view) ReadLink(name string) (string, error)   { return through(v, name, fs.ReadLink) }

func (v view) ReadDir(name string) ([]fs.DirEntry, error) {
	own, err := fs.ReadDir(v.base, name)
	laid, unlaid := v.laid.ReadDir(name)
	if unlaid == nil {
		err = nil
	}
	own = slices.DeleteFunc(own, func(entry fs.DirEntry) bool {
		return slices.Contains(v.changes.Removed, path.Join(name, entry.Name())) ||
			slices.ContainsFunc(laid, func(other fs.DirEntry) bool { return other.Name() == entry.Name() })
	})
	return slices.SortedFunc(slices.Values(append(own, laid...)), func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) }), err
}
