package iamtf

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/rpp-project/rpp/internal/diag"
)

// manifest lists the files of the last run, since JSON has no comment to mark them with.
const manifest = ".rpp-iam-files"

// ownPath matches every path that Render can give. No other is removed, whatever the manifest says.
var ownPath = regexp.MustCompile(`^([0-9]{12}/rpp\.tf|rollout\.sh|adopt/(buckets/|roles/[0-9]{12}/)?[^/]+\.json)$`)

// Paths lists the files in order.
func (f Files) Paths() []string { return slices.Sorted(maps.Keys(f)) }

// Write puts the files into a folder, and removes those of an earlier run that are no longer needed. It changes
// nothing if a file of someone else's is in the way.
func (f Files) Write(dir string) (removed []string, err error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	listed, err := root.ReadFile(manifest)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	earlier := strings.Fields(strings.TrimPrefix(string(listed), "\ufeff"))
	for _, name := range f.Paths() {
		content, err := root.ReadFile(name)
		switch {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return nil, err
		case !slices.Contains(earlier, name) && !bytes.Equal(content, f[name]) && !bytes.HasPrefix(content, []byte(heading)):
			return nil, diag.Errorf(diag.Place{File: filepath.Join(dir, name)}, "rpp iam did not write this file, and would replace it").
				WithFix("Rename it, or choose another folder with --out.")
		}
	}
	for _, name := range earlier {
		if _, needed := f[name]; needed || !ownPath.MatchString(name) {
			continue
		}
		if err := root.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		removed = append(removed, name)
		// Only an empty folder can be removed.
		for folder := path.Dir(name); folder != "." && root.Remove(folder) == nil; {
			folder = path.Dir(folder)
		}
	}
	if err := root.WriteFile(manifest, []byte(strings.Join(f.Paths(), "\n")+"\n"), 0o644); err != nil {
		return nil, err
	}
	for name, content := range f {
		if err := errors.Join(root.MkdirAll(path.Dir(name), 0o755), root.WriteFile(name, content, 0o644)); err != nil {
			return nil, err
		}
	}
	return removed, nil
}
