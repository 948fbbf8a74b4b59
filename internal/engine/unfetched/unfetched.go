package unfetched

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/engine/layout"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/tfcode"
)

// Files lists an export's Git LFS pointers and submodules, by their names in the repository.
type Files struct {
	layout.Paths
	engine     registry.Engine
	submodules []string
	// mu lets a failed command be explained while pointers are still being found.
	mu       sync.Mutex
	pointers []string
}

// Mark prepares an export's submodules, which are empty folders, so that Watch sees any use of them.
func Mark(paths layout.Paths, engine registry.Engine, submodules []string) (*Files, error) {
	f := &Files{Paths: paths, engine: engine}
	return f, f.markSubmodules(submodules)
}

// NoteIfPointer notes a file if its content is a Git LFS pointer.
func (f *Files) NoteIfPointer(name string, content []byte) {
	if len(content) < maxPointerSize && isLFSPointer(content) {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.pointers = append(f.pointers, name)
	}
}

// maxPointerSize is the limit in Git LFS's specification.
const maxPointerSize = 1024

var lfsPointer = regexp.MustCompile(`^(?:\x{feff})?version https?://(?:git-lfs\.github\.com/spec/v1|hawser\.github\.com/spec/v1|git-media\.io/v/2)\r?\n(?:ext-.*\n)*oid sha256:`)

func isLFSPointer(content []byte) bool {
	return bytes.Contains(content[:min(len(content), 16)], []byte("version http")) && lfsPointer.Match(content)
}

// SubmoduleTarget is where a submodule's link leads. Nothing is there, and an error that shows it explains itself.
const SubmoduleTarget = "a-git-submodule-which-rpp-does-not-fetch"

func (f *Files) refusal(name string) error {
	if slices.Contains(f.submodules, name) {
		return diag.Errorf(diag.Place{File: name}, "the code uses this git submodule, whose files are not in the commit and would be taken for absent").
			WithFix("Commit the files themselves, or call them as a module with a `git::` source. If a pattern only passes through it, narrow the pattern.")
	}
	return diag.Errorf(diag.Place{File: name}, "the code uses this file, which is a Git LFS pointer and not the content").
		WithFix("Commit the file itself, without Git LFS, or keep it in S3 and refer to it there.")
}

// markSubmodules puts a broken link in each one's place. A look for a file in an empty folder leaves no trace, and
// try() hides any error; but to follow a link sets its access time.
func (f *Files) markSubmodules(names []string) error {
	f.submodules = names
	if len(names) == 0 {
		return nil
	}
	code, err := os.OpenRoot(layout.CodeDir(f.Root))
	if err != nil {
		return err
	}
	defer code.Close()
	asLinks := keepsAccessTimes(f.Root)
	for _, name := range names {
		switch {
		case layout.Within(f.Dir, name):
			return f.refusal(name)
		case asLinks:
			err = errors.Join(err, code.Remove(name), code.Symlink(SubmoduleTarget, name))
		default:
			// It can be listed, which the watch sees, and any look for a file in it is denied.
			err = errors.Join(err, code.Chmod(name, 0o400))
		}
	}
	return err
}

// findPointers notes those under a folder. Those of the commit come through NoteIfPointer.
func (f *Files) findPointers(dir string) error {
	code := layout.CodeDir(f.Root)
	return filepath.WalkDir(filepath.Join(code, dir), func(file string, entry fs.DirEntry, err error) error {
		name := strings.TrimPrefix(file, code+"/")
		if err == nil && entry.IsDir() && (entry.Name() == ".git" || f.IsEnginesOwn(name)) {
			return fs.SkipDir
		}
		if err == nil && entry.Type().IsRegular() {
			err = f.notePointer(name, entry)
		}
		// There may be no modules, and init's temporary files come and go.
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
}

func (f *Files) notePointer(name string, entry fs.DirEntry) error {
	info, err := entry.Info()
	if err != nil || info.Size() >= maxPointerSize {
		return err
	}
	content, err := os.ReadFile(filepath.Join(layout.CodeDir(f.Root), name))
	f.NoteIfPointer(name, content)
	return err
}

// DenyPointers makes an apply fail where it would deploy a pointer by a way that the plan did not show.
func (f *Files) DenyPointers() error {
	err := f.findPointers(".")
	for _, name := range f.pointers {
		err = errors.Join(err, os.Chmod(filepath.Join(layout.CodeDir(f.Root), name), 0))
	}
	return err
}

// Explain gives the refusal for what an error's text names, or nil.
func (f *Files) Explain(output string) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, word := range layout.Words(output) {
		if name := f.unfetchedAt(word); name != "" && strings.Contains(word, "/") {
			return f.refusal(name)
		}
	}
	// A script may have changed its folder.
	for _, file := range layout.DeniedPaths(output) {
		denied := path.Base(file)
		if i := slices.IndexFunc(f.pointers, func(name string) bool { return path.Base(name) == denied }); i >= 0 {
			return f.refusal(f.pointers[i])
		}
	}
	return nil
}

// Watch runs a plan, and refuses one that opened a pointer or a submodule.
func (f *Files) Watch(plan func() error) error {
	if err := f.findPointers(f.InRepo(tfcode.ModulesDir)); err != nil {
		return err
	}
	slices.Sort(f.pointers)
	f.pointers = slices.Compact(f.pointers)
	used, err := watchUse(f.Root, slices.Concat(f.submodules, f.pointers))
	if err != nil {
		return err
	}
	planErr := plan()
	name, err := used()
	if name != "" {
		return f.refusal(name)
	}
	return cmp.Or(planErr, err)
}
