package engine

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"

	"golang.org/x/sync/errgroup"
)

// Restore puts a stored plan and its files into a fresh export, and installs the providers that its lock file names.
// It downloads no module, since a tag may have moved, and needs no credentials.
func (s *Session) Restore(ctx context.Context, plan []byte, files Files) error {
	if err := s.restoreOverride(plan); err != nil {
		return err
	}
	if err := s.unpack(files); err != nil {
		return fmt.Errorf("restore the plan's files: %w", err)
	}
	if err := os.WriteFile(s.planPath(), plan, 0o600); err != nil {
		return err
	}
	// The plan brings its own backend.
	s.initOptions = ""
	var locking errgroup.Group
	locking.Go(s.lockPointers)
	return errors.Join(s.initForApply(ctx), locking.Wait())
}

func (s *Session) unpack(files Files) error {
	code, err := os.OpenRoot(CodeDir(s.root))
	if err != nil {
		return err
	}
	defer code.Close()
	if err := code.MkdirAll(s.inRepo(dataDir), 0o755); err != nil {
		return err
	}
	return eachEntry(files.Archive, func(h *tar.Header, content io.Reader) error {
		if folder, name := splitPrivate(h.Name); folder != "" {
			return s.unpackPrivate(folder, name, *h, content)
		}
		if err := errors.Join(s.checkTravels(h.Name), checkParents(code, h.Name)); err != nil {
			return err
		}
		if h.Name == s.inRepo(lockFile) {
			if err := code.Remove(h.Name); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
		return create(code, h, content)
	})
}

// checkParents refuses a name under a link, which could lead to a place that checkTravels did not judge.
func checkParents(code *os.Root, name string) error {
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if info, err := code.Lstat(dir); err != nil || !info.IsDir() {
			return fmt.Errorf("%s is not in a real folder", name)
		}
	}
	return nil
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
