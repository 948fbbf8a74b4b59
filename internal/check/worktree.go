package check

import (
	"context"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/rpp-project/rpp/internal/check/backend"
	"github.com/rpp-project/rpp/internal/git"
	"github.com/rpp-project/rpp/internal/tgcode"
)

// WorkingTree shows a working tree as the pipeline would see it once committed. New files are in it. Those that git
// ignores are not, nor is what the user's own runs of Terraform left there, unless git tracks it.
func WorkingTree(ctx context.Context, repo *git.Repo) (fs.FS, error) {
	files, err := repo.TrackedFiles(ctx)
	if err != nil {
		return nil, err
	}
	ignored, err := repo.IgnoredFiles(ctx)
	if err != nil {
		return nil, err
	}
	tree := workingTree{disk: os.DirFS(repo.Top()), tracked: map[string]bool{}, ignored: map[string]bool{}, folders: &sync.Map{}}
	for _, name := range files {
		for ; !tree.tracked[name]; name = path.Dir(name) {
			tree.tracked[name] = true
		}
	}
	for _, name := range ignored {
		tree.ignored[strings.TrimSuffix(name, "/")] = true
	}
	return tree, nil
}

type workingTree struct {
	disk fs.FS
	// tracked holds the tracked files and their folders.
	tracked, ignored map[string]bool
	// folders remembers each folder's fs.FileInfo, since following a path looks at every folder on the way.
	folders *sync.Map
}

func (w workingTree) hides(name string) bool {
	for ; fs.ValidPath(name) && name != "." && !w.tracked[name]; name = path.Dir(name) {
		if base := path.Base(name); w.ignored[name] || base == ".git" || base == tgcode.CacheDir || backend.IsLocalState(base) {
			return true
		}
	}
	return false
}

func ifShown[T any](w workingTree, name string, get func(fs.FS, string) (T, error)) (none T, _ error) {
	if w.hides(name) {
		return none, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	return get(w.disk, name)
}

func (w workingTree) Open(name string) (fs.File, error) { return ifShown(w, name, fs.FS.Open) }

func (w workingTree) Lstat(name string) (fs.FileInfo, error) {
	known, _ := w.folders.Load(name)
	if info, isKnown := known.(fs.FileInfo); isKnown {
		return info, nil
	}
	info, err := ifShown(w, name, fs.Lstat)
	if err == nil && info.IsDir() {
		w.folders.Store(name, info)
	}
	return info, err
}

func (w workingTree) ReadLink(name string) (string, error) { return ifShown(w, name, fs.ReadLink) }

func (w workingTree) ReadDir(name string) ([]fs.DirEntry, error) {
	entries, err := ifShown(w, name, fs.ReadDir)
	return slices.DeleteFunc(entries, func(entry fs.DirEntry) bool { return w.hides(path.Join(name, entry.Name())) }), err
}
