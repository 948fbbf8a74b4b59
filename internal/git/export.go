package git

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"
)

// maxLinkTarget is the longest target that Linux accepts.
const maxLinkTarget = 4095

// minFilesPerWorker is the fewest files that are worth a git process and a core of their own.
const minFilesPerWorker = 256

// Export writes the tree into dir with its exact bytes and modes: no .git, and no attribute or filter applied.
// It makes dir if need be, and replaces nothing that is there.
func (t *Tree) Export(ctx context.Context, dir string) error {
	return t.ExportWithout(ctx, dir, func(Entry) bool { return false })
}

// ExportWithout is Export without some files, and without the folders that they leave empty.
func (t *Tree) ExportWithout(ctx context.Context, dir string, leftOut func(Entry) bool) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()

	var files, links []Entry
	made := map[string]bool{".": true}
	for entry := range t.Walk(".") {
		folder := path.Dir(entry.Path)
		switch {
		case entry.Mode == ModeDir || leftOut(entry):
			continue
		case entry.Mode == ModeSubmodule:
			folder = entry.Path
		case entry.Mode == ModeLink:
			links = append(links, entry)
		default:
			files = append(files, entry)
		}
		if err := makeFolder(root, folder, made); err != nil {
			return fmt.Errorf("export: %w", err)
		}
	}
	var writers errgroup.Group
	for share := range slices.Chunk(files, max(minFilesPerWorker, len(files)/runtime.GOMAXPROCS(0)+1)) {
		writers.Go(func() error { return t.write(ctx, root, share) })
	}
	if err := writers.Wait(); err != nil || len(links) == 0 {
		return err
	}
	// Links come last, so that nothing is written through one where the file system ignores case.
	return t.write(ctx, root, links)
}

// makeFolder is not MkdirAll, which would merge two folders where the file system ignores case.
func makeFolder(root *os.Root, name string, made map[string]bool) error {
	if made[name] {
		return nil
	}
	made[name] = true
	if err := makeFolder(root, path.Dir(name), made); err != nil {
		return err
	}
	return root.Mkdir(name, ModeDir.fileMode().Perm())
}

// write keeps each folder open while it fills it, since a Root opens every part of a path again.
func (t *Tree) write(ctx context.Context, root *os.Root, entries []Entry) error {
	hashes := make([]Hash, len(entries))
	for i, entry := range entries {
		hashes[i] = entry.Hash
	}
	var folder *os.Root
	closeFolder := func() {
		if folder != nil {
			_ = folder.Close()
		}
	}
	defer closeFolder()
	buffer := make([]byte, 64<<10)
	return t.repo.streamBlobs(ctx, hashes, failIfAbsent, func(i int, content io.Reader) (err error) {
		entry := entries[i]
		if entry.Mode == ModeLink {
			return writeLink(root, entry, content)
		}
		if dir := path.Dir(entry.Path); i == 0 || dir != path.Dir(entries[i-1].Path) {
			closeFolder()
			if folder, err = root.OpenRoot(dir); err != nil {
				return fmt.Errorf("export: %w", err)
			}
		}
		return writeFile(folder, entry, content, buffer)
	})
}

func writeFile(folder *os.Root, entry Entry, content io.Reader, buffer []byte) error {
	mode := entry.Mode.fileMode()
	file, err := folder.OpenFile(path.Base(entry.Path), os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return fmt.Errorf("export %s: %w", entry.Path, err)
	}
	// The wrapper hides ReadFrom, which would allocate a buffer for each file.
	_, err = io.CopyBuffer(struct{ io.Writer }{file}, content, buffer)
	// An archive made during a plan records modes, so they must not depend on the umask.
	return errors.Join(err, file.Chmod(mode), file.Close())
}

func writeLink(root *os.Root, entry Entry, content io.Reader) error {
	target, err := io.ReadAll(io.LimitReader(content, maxLinkTarget+1))
	if err != nil {
		return err
	}
	if len(target) > maxLinkTarget {
		return fmt.Errorf("export: the target of link %q is over the limit of %d bytes", entry.Path, maxLinkTarget)
	}
	return root.Symlink(string(target), entry.Path)
}
