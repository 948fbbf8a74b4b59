package byhand

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"

	"github.com/rpp-project/rpp/internal/run"
)

// engineCache is the one thing that outlasts a plan by hand.
func engineCache() (string, error) {
	cache, err := os.UserCacheDir()
	return filepath.Join(cache, "rpp", "engines"), err
}

func workingTree(files fs.FS) run.Source {
	return run.Source{Files: files, Submodules: emptySubmodules(files, "."), Export: func(ctx context.Context, dir string) error {
		if err := copyTree(ctx, dir, files); err != nil {
			return fmt.Errorf("copy the working tree: %w", err)
		}
		return nil
	}}
}

var submodulePath = regexp.MustCompile(`(?mi)^\s*path\s*=\s*"?(.+?)"?\s*$`)

// emptySubmodules lists those that are not checked out, also inside those that are.
func emptySubmodules(tree fs.FS, dir string) (empty []string) {
	// Most repositories have no such file.
	declared, _ := fs.ReadFile(tree, path.Join(dir, ".gitmodules"))
	for _, match := range submodulePath.FindAllSubmatch(declared, -1) {
		name := path.Join(dir, string(match[1]))
		if info, err := fs.Lstat(tree, name); err != nil || !info.IsDir() || !filepath.IsLocal(string(match[1])) || name == dir {
			continue
		}
		if entries, err := fs.ReadDir(tree, name); err == nil && len(entries) == 0 {
			empty = append(empty, name)
		}
		empty = append(empty, emptySubmodules(tree, name)...)
	}
	return empty
}

// copyTree copies what git could commit: files, with git's two modes, and links as links. os.CopyFS would stop at a
// socket, and not at an interrupt.
func copyTree(ctx context.Context, dir string, tree fs.FS) error {
	if err := os.Mkdir(dir, 0o700); err != nil {
		return err
	}
	to, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer to.Close()
	own, err := os.Stat(filepath.Dir(dir))
	if err != nil {
		return err
	}
	return fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		if err := errors.Join(err, ctx.Err()); err != nil || name == "." {
			return err
		}
		info, err := entry.Info()
		switch {
		case err != nil:
			return err
		// TMPDIR may lie in the checkout.
		case os.SameFile(info, own):
			return fs.SkipDir
		case info.IsDir():
			return to.Mkdir(name, 0o755)
		case info.Mode().IsRegular():
			return copyFile(to, tree, name, info.Mode())
		case info.Mode()&fs.ModeSymlink == 0:
			return nil
		}
		target, err := fs.ReadLink(tree, name)
		if err != nil {
			return err
		}
		return to.Symlink(target, name)
	})
}

func copyFile(to *os.Root, tree fs.FS, name string, mode fs.FileMode) error {
	source, err := tree.Open(name)
	if err != nil {
		return err
	}
	defer source.Close()
	file, err := to.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	// An archive made during a plan records modes.
	inGit := fs.FileMode(0o644)
	if mode&0o100 != 0 {
		inGit = 0o755
	}
	_, err = io.Copy(file, source)
	return errors.Join(err, file.Chmod(inGit), file.Close())
}
