package engine

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"

	"golang.org/x/sync/errgroup"
)

// Code is the export as it is now, with the modules that init downloaded. It implements fs.ReadLinkFS. It follows no
// link out of the export, and opens only files and folders.
func (s *Session) Code() fs.FS { return rootedFS(CodeDir(s.root)) }

// rootedFS opens its folder for each call, so there is nothing to close.
type rootedFS string

func inRoot[T any](dir rootedFS, name string, do func(*os.Root, string) (T, error)) (none T, err error) {
	if !fs.ValidPath(name) {
		return none, &fs.PathError{Op: "open", Path: name, Err: fs.ErrInvalid}
	}
	root, err := os.OpenRoot(string(dir))
	if err != nil {
		return none, err
	}
	defer root.Close()
	return do(root, name)
}

func (r rootedFS) Open(name string) (fs.File, error)      { return inRoot(r, name, openPlain) }
func (r rootedFS) Stat(name string) (fs.FileInfo, error)  { return inRoot(r, name, (*os.Root).Stat) }
func (r rootedFS) Lstat(name string) (fs.FileInfo, error) { return inRoot(r, name, (*os.Root).Lstat) }
func (r rootedFS) ReadLink(name string) (string, error)   { return inRoot(r, name, (*os.Root).Readlink) }

func openPlain(root *os.Root, name string) (fs.File, error) {
	// Without O_NONBLOCK, opening a pipe waits for a writer.
	file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	if info, err := file.Stat(); err != nil || !info.IsDir() && (!info.Mode().IsRegular() || info.Size() > maxBytes) {
		return nil, errors.Join(&fs.PathError{Op: "open", Path: name, Err: errors.New("not a folder, or a file of at most 1 GiB")}, err, file.Close())
	}
	return file, nil
}

// Remove deletes a session's Root, also if the code left read-only folders in it. It follows no link.
func Remove(root string) error {
	removeDeepFolders(root)
	if os.RemoveAll(root) == nil {
		return nil
	}
	// WalkDir visits a folder before it reads it. What stays locked, RemoveAll reports.
	_ = filepath.WalkDir(root, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(name, 0o700)
		}
		return nil
	})
	return os.RemoveAll(root)
}

// removeDeepFolders only saves time, by sharing a large export's folders among the cores.
func removeDeepFolders(root string) {
	const depth = 3
	var removals errgroup.Group
	removals.SetLimit(runtime.GOMAXPROCS(0))
	_ = filepath.WalkDir(root, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() || strings.Count(strings.TrimPrefix(name, root), "/") < depth {
			return nil
		}
		removals.Go(func() error { return os.RemoveAll(name) })
		return fs.SkipDir
	})
	_ = removals.Wait()
}
