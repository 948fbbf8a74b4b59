package engine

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

	"github.com/rpp-project/rpp/internal/diag"
)

// unfetched lists what an export has in name only, by names in the repository.
type unfetched struct {
	// pointers stand for files in Git LFS.
	pointers   []string
	submodules []string
}

// maxPointerSize is the limit in Git LFS's specification.
const maxPointerSize = 1024

var lfsPointer = regexp.MustCompile(`^(?:\x{feff})?version https?://(?:git-lfs\.github\.com/spec/v1|hawser\.github\.com/spec/v1|git-media\.io/v/2)\r?\n(?:ext-.*\n)*oid sha256:`)

func isLFSPointer(content []byte) bool {
	return bytes.Contains(content[:min(len(content), 16)], []byte("version http")) && lfsPointer.Match(content)
}

// submoduleTarget is where a submodule's link leads. Nothing is there, and an error that shows it explains itself.
const submoduleTarget = "a-git-submodule-which-rpp-does-not-fetch"

func (u unfetched) refusal(name string) error {
	if slices.Contains(u.submodules, name) {
		return diag.Errorf(diag.Place{File: name}, "the code uses this git submodule, whose files are not in the commit and would be taken for absent").
			WithFix("Commit the files themselves, or call them as a module with a `git::` source. If a pattern only passes through it, narrow the pattern.")
	}
	return diag.Errorf(diag.Place{File: name}, "the code uses this file, which is a Git LFS pointer and not the content").
		WithFix("Commit the file itself, without Git LFS, or keep it in S3 and refer to it there.")
}

// markSubmodules puts a broken link in each one's place. A look for a file in an empty folder leaves no trace, and
// try() hides any error; but to follow a link sets its access time.
func (s *Session) markSubmodules(names []string) error {
	s.unfetched.submodules = names
	if len(names) == 0 {
		return nil
	}
	code, err := os.OpenRoot(CodeDir(s.root))
	if err != nil {
		return err
	}
	defer code.Close()
	asLinks := keepsAccessTimes(s.root)
	for _, name := range names {
		switch {
		case within(s.workspace.Dir, name):
			return s.unfetched.refusal(name)
		case asLinks:
			err = errors.Join(err, code.Remove(name), code.Symlink(submoduleTarget, name))
		default:
			// It can be listed, which the watch sees, and any look for a file in it is denied.
			err = errors.Join(err, code.Chmod(name, 0o400))
		}
	}
	return err
}

// findPointers notes those under a folder. NoteExport finds the commit's as it reads them.
func (s *Session) findPointers(dir string) error {
	code := CodeDir(s.root)
	return filepath.WalkDir(filepath.Join(code, dir), func(file string, entry fs.DirEntry, err error) error {
		name := strings.TrimPrefix(file, code+"/")
		if err == nil && entry.IsDir() && (entry.Name() == ".git" || s.isEnginesOwn(name)) {
			return fs.SkipDir
		}
		if err == nil && entry.Type().IsRegular() {
			err = s.notePointer(name, entry)
		}
		// There may be no modules, and init's temporary files come and go.
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
}

func (s *Session) notePointer(name string, entry fs.DirEntry) error {
	info, err := entry.Info()
	if err != nil || info.Size() >= maxPointerSize {
		return err
	}
	content, err := os.ReadFile(filepath.Join(CodeDir(s.root), name))
	if isLFSPointer(content) {
		s.unfetched.pointers = append(s.unfetched.pointers, name)
	}
	return err
}

// lockPointers makes an apply fail where it would deploy a pointer by a way that the plan did not show.
func (s *Session) lockPointers() error {
	err := s.findPointers(".")
	for _, name := range s.unfetched.pointers {
		err = errors.Join(err, os.Chmod(filepath.Join(CodeDir(s.root), name), 0))
	}
	return err
}

// unfetchedIn gives the refusal for what an error's text names, or nil.
func (s *Session) unfetchedIn(output string) error {
	for _, word := range words(output) {
		if name := s.unfetchedAt(word); name != "" && strings.Contains(word, "/") {
			return s.unfetched.refusal(name)
		}
	}
	// A script may have changed its folder.
	for _, match := range deniedPath.FindAllStringSubmatch(output, -1) {
		denied := path.Base(match[1] + match[2])
		if i := slices.IndexFunc(s.unfetched.pointers, func(name string) bool { return path.Base(name) == denied }); i >= 0 {
			return s.unfetched.refusal(s.unfetched.pointers[i])
		}
	}
	return nil
}

// checkedPlan runs a plan, and refuses one that used what is unfetched, or whose apply would, or would write outside.
func (s *Session) checkedPlan(plan func() error) error {
	if err := s.findPointers(s.inRepo(modulesDir)); err != nil {
		return err
	}
	slices.Sort(s.unfetched.pointers)
	s.unfetched.pointers = slices.Compact(s.unfetched.pointers)
	used, err := watchUse(s.root, slices.Concat(s.unfetched.submodules, s.unfetched.pointers))
	if err != nil {
		return err
	}
	planErr := plan()
	name, err := used()
	if name != "" {
		return s.unfetched.refusal(name)
	}
	if err := cmp.Or(planErr, err); err != nil {
		return err
	}
	archive, err := s.openPlan()
	if err != nil {
		return err
	}
	changes := plannedChanges(archive)
	for _, change := range changes {
		if err := s.checkWrites(change); err != nil {
			return err
		}
	}
	if name := s.usedAtApply(archive, changes); name != "" {
		return s.unfetched.refusal(name)
	}
	return nil
}
