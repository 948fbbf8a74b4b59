package git

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"
	"time"
)

var (
	errNotFile   = errors.New("not a regular file")
	errNotFolder = errors.New("not a folder")
)

func (t *Tree) find(op, name string) (entryInfo, error) {
	entry, ok := t.Entry(name)
	if !ok {
		return entryInfo{}, &fs.PathError{Op: op, Path: name, Err: t.whyAbsent(name)}
	}
	return entryInfo{entry, t.repo}, nil
}

func (t *Tree) whyAbsent(name string) error {
	for _, submodule := range t.submodules {
		if strings.HasPrefix(name, submodule+"/") {
			return fmt.Errorf("%w, since %s is a git submodule, which rpp does not fetch", fs.ErrNotExist, submodule)
		}
	}
	return fs.ErrNotExist
}

// Lstat describes what is at a path.
func (t *Tree) Lstat(name string) (fs.FileInfo, error) {
	info, err := t.find("lstat", name)
	if err != nil {
		return nil, err
	}
	return info, nil
}

// Stat is Lstat, since a Tree follows no link.
func (t *Tree) Stat(name string) (fs.FileInfo, error) { return t.Lstat(name) }

// ReadDir lists a folder, by name.
func (t *Tree) ReadDir(name string) ([]fs.DirEntry, error) {
	info, err := t.find("readdir", name)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		return nil, &fs.PathError{Op: "readdir", Path: name, Err: errNotFolder}
	}
	var entries []fs.DirEntry
	for entry := range t.Entries(name) {
		entries = append(entries, entryInfo{entry, t.repo})
	}
	return entries, nil
}

// ReadFile gives a regular file's bytes, as they were committed.
func (t *Tree) ReadFile(name string) ([]byte, error) { return t.content("read", name, 0, errNotFile) }

// ReadLink gives a link's target.
func (t *Tree) ReadLink(name string) (string, error) {
	target, err := t.content("readlink", name, fs.ModeSymlink, fs.ErrInvalid)
	return string(target), err
}

func (t *Tree) content(op, name string, kind fs.FileMode, wrongKind error) ([]byte, error) {
	info, err := t.find(op, name)
	if err != nil {
		return nil, err
	}
	if info.Type() != kind {
		return nil, &fs.PathError{Op: op, Path: name, Err: wrongKind}
	}
	data, err := t.repo.readBlob(info.entry.Hash)
	if err != nil {
		return nil, &fs.PathError{Op: op, Path: name, Err: err}
	}
	return data, nil
}

// Open opens a regular file or a folder.
func (t *Tree) Open(name string) (fs.File, error) {
	info, err := t.find("open", name)
	if err != nil {
		return nil, err
	}
	if info.IsDir() {
		entries, err := t.ReadDir(name)
		return &openFolder{opened{info}, entries}, err
	}
	data, err := t.ReadFile(name)
	if err != nil {
		return nil, err
	}
	return openFile{opened{info}, bytes.NewReader(data)}, nil
}

// entryInfo is an Entry as fs.FileInfo and as fs.DirEntry.
type entryInfo struct {
	entry Entry
	repo  *Repo
}

func (e entryInfo) Name() string               { return path.Base(e.entry.Path) }
func (e entryInfo) IsDir() bool                { return e.Mode().IsDir() }
func (e entryInfo) Type() fs.FileMode          { return e.Mode().Type() }
func (e entryInfo) Info() (fs.FileInfo, error) { return e, nil }
func (e entryInfo) ModTime() time.Time         { return time.Time{} }
func (e entryInfo) Sys() any                   { return e.entry }
func (e entryInfo) Mode() fs.FileMode          { return e.entry.Mode.fileMode() }

// Size costs a read, because listing every size would double the time to load a tree. It is 0 for a blob that
// cannot be read: reading the file gives the cause.
func (e entryInfo) Size() (size int64) {
	if !e.IsDir() {
		_ = e.repo.withBlob(e.entry.Hash, func(n int64, _ io.Reader) error { size = n; return nil })
	}
	return size
}

func (m Mode) fileMode() fs.FileMode {
	switch m {
	case ModeDir, ModeSubmodule:
		return fs.ModeDir | 0o755
	case ModeLink:
		return fs.ModeSymlink | 0o777
	case ModeExecutable:
		return 0o755
	default:
		return 0o644
	}
}

type opened struct{ info entryInfo }

func (o opened) Stat() (fs.FileInfo, error) { return o.info, nil }
func (o opened) Close() error               { return nil }

type openFile struct {
	opened
	*bytes.Reader
}

type openFolder struct {
	opened
	rest []fs.DirEntry
}

func (f *openFolder) Read([]byte) (int, error) {
	return 0, &fs.PathError{Op: "read", Path: f.info.entry.Path, Err: errNotFile}
}

func (f *openFolder) ReadDir(count int) ([]fs.DirEntry, error) {
	if count > 0 && len(f.rest) == 0 {
		return nil, io.EOF
	}
	if count <= 0 || count > len(f.rest) {
		count = len(f.rest)
	}
	entries := f.rest[:count:count]
	f.rest = f.rest[count:]
	return entries, nil
}
