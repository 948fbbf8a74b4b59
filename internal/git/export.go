package git

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
)

// maxLinkTarget is the longest target that Linux accepts.
const maxLinkTarget = 4095

// Export writes the tree into dir with its exact bytes and modes: no .git, and no attribute or filter applied.
// It makes dir if need be, and replaces nothing that is there.
func (t *Tree) Export(ctx context.Context, dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()

	var files, links []Entry
	for entry := range t.Walk(".") {
		switch entry.Mode {
		case ModeDir, ModeSubmodule:
			if err := root.Mkdir(entry.Path, entry.Mode.fileMode().Perm()); err != nil {
				return fmt.Errorf("export: %w", err)
			}
		case ModeLink:
			links = append(links, entry)
		default:
			files = append(files, entry)
		}
	}
	// Links come last, so that nothing is written through one where the file system ignores case.
	files = append(files, links...)
	hashes := make([]Hash, len(files))
	for i, entry := range files {
		hashes[i] = entry.Hash
	}
	buffer := make([]byte, 64<<10)
	return t.repo.streamBlobs(ctx, hashes, func(i int, content io.Reader) error {
		if files[i].Mode == ModeLink {
			return writeLink(root, files[i], content)
		}
		return writeFile(root, files[i], content, buffer)
	})
}

func writeFile(root *os.Root, entry Entry, content io.Reader, buffer []byte) error {
	mode := entry.Mode.fileMode()
	file, err := root.OpenFile(entry.Path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return fmt.Errorf("export: %w", err)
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
