package engine

import (
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"golang.org/x/sync/errgroup"
)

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
