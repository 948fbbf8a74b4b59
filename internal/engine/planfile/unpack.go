package planfile

import (
	"archive/tar"
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/rpp-project/rpp/internal/engine/layout"
)

// Unpack puts a plan's artifacts into a fresh export. It trusts nothing in them.
func Unpack(paths layout.Paths, files Artifacts) error {
	code, err := os.OpenRoot(layout.CodeDir(paths.Root))
	if err != nil {
		return err
	}
	defer code.Close()
	if err := code.MkdirAll(paths.InRepo(layout.DataDir), 0o755); err != nil {
		return err
	}
	return eachEntry(files.Archive, func(h *tar.Header, content io.Reader) error {
		if h.Name == unitEntry {
			return nil
		}
		if folder, name := layout.SplitHomeOrTemp(h.Name); folder != "" {
			return unpackHomeOrTemp(paths, folder, name, *h, content)
		}
		if err := errors.Join(checkPackable(paths, h.Name), layout.CheckParents(code, h.Name)); err != nil {
			return err
		}
		if h.Name == paths.InRepo(layout.LockFile) {
			if err := code.Remove(h.Name); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
		return create(code, h, content)
	})
}

// create fails on whatever exists, so it never replaces a file of the commit.
func create(code *os.Root, h *tar.Header, content io.Reader) error {
	switch h.Typeflag {
	case tar.TypeDir:
		return code.Mkdir(h.Name, 0o755)
	case tar.TypeSymlink:
		return code.Symlink(h.Linkname, h.Name)
	}
	file, err := code.OpenFile(h.Name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, h.FileInfo().Mode()&0o755)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}
