package registry

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rpp-project/rpp/internal/diag"
)

// maxBytes bounds the registry's files together, and the rule files together.
const maxBytes = 32 << 20

// checksFolder holds the rules of the central checks. Its YAML is not the registry's.
const checksFolder = "checks"

// reader finds and reads files, within one budget of bytes.
type reader struct {
	used  int64
	found diag.List
}

// list gives the files under root that have one of the extensions, as sorted, slash-separated paths relative to it.
// It leaves out whatever is hidden, and the top folders named in skip.
func (r *reader) list(root string, extensions []string, skip ...string) []string {
	var names []string
	visit := func(name string, entry fs.DirEntry, err error) error {
		full := filepath.Join(root, name)
		switch {
		case err != nil:
			return err
		case name == ".":
		case strings.HasPrefix(entry.Name(), ".") || slices.Contains(skip, name):
			if entry.IsDir() {
				return fs.SkipDir
			}
		case entry.Type()&fs.ModeSymlink != 0 && isFolder(full):
			r.found = append(r.found, diag.Errorf(diag.Place{File: full}, "this is a link to a folder, which rpp does not follow").
				WithFix("Move the folder here."))
		case !entry.IsDir() && slices.Contains(extensions, strings.ToLower(path.Ext(name))):
			names = append(names, name)
		}
		return nil
	}
	if err := fs.WalkDir(os.DirFS(root), ".", visit); err != nil {
		r.unreadable(root, err)
	}
	return names
}

// read gives a file's content, or reports why it cannot.
func (r *reader) read(name string) ([]byte, bool) {
	if r.used > maxBytes {
		return nil, false
	}
	file, err := os.Open(name)
	if err != nil {
		r.unreadable(name, err)
		return nil, false
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxBytes-r.used+1))
	if err != nil {
		r.unreadable(name, err)
		return nil, false
	}
	if r.used += int64(len(content)); r.used > maxBytes {
		r.found = append(r.found, diag.Errorf(diag.Place{File: name}, "with this file, the files pass the limit of %d MiB", maxBytes>>20).
			WithFix("Remove what does not belong here, and move repeated values to defaults."))
		return nil, false
	}
	return content, true
}

func (r *reader) unreadable(name string, err error) {
	if cause := errors.Unwrap(err); cause != nil {
		err = cause
	}
	r.found = append(r.found, diag.Errorf(diag.Place{File: name}, "cannot read this: %v", err).
		WithFix("Check the path and its permissions. A registry is a YAML file, or a folder of them."))
}

// registryFiles names the files of the registry at root.
func (r *reader) registryFiles(root string) []string {
	if !isFolder(root) {
		return []string{root}
	}
	names := r.list(root, []string{".yaml", ".yml"}, checksFolder)
	for i, name := range names {
		names[i] = filepath.Join(root, name)
	}
	return names
}

func isFolder(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.IsDir()
}
