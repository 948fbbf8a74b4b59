package layout

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
)

// Code is the export as it is now, with the modules that init downloaded. It implements fs.ReadLinkFS. It follows no
// link out of the export, and opens only files and folders.
func (p Paths) Code() fs.FS { return rootedFS(CodeDir(p.Root)) }

// rootedFS opens its folder for each call, so there is nothing to close.
type rootedFS string

func withRoot[T any](dir rootedFS, name string, do func(*os.Root, string) (T, error)) (none T, err error) {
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

func (r rootedFS) Open(name string) (fs.File, error)      { return withRoot(r, name, openPlain) }
func (r rootedFS) Stat(name string) (fs.FileInfo, error)  { return withRoot(r, name, (*os.Root).Stat) }
func (r rootedFS) Lstat(name string) (fs.FileInfo, error) { return withRoot(r, name, (*os.Root).Lstat) }
func (r rootedFS) ReadLink(name string) (string, error) {
	return withRoot(r, name, (*os.Root).Readlink)
}

func openPlain(root *os.Root, name string) (fs.File, error) {
	// Without O_NONBLOCK, opening a pipe waits for a writer.
	file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	if info, err := file.Stat(); err != nil || !info.IsDir() && (!info.Mode().IsRegular() || info.Size() > MaxBytes) {
		return nil, errors.Join(&fs.PathError{Op: "open", Path: name, Err: errors.New("not a folder, or a file of at most 1 GiB")}, err, file.Close())
	}
	return file, nil
}
