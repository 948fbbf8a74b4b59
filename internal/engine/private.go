package engine

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/rpp-project/rpp/internal/diag"
)

// passage says whether a file of HOME or TMPDIR goes from a plan to its apply.
type passage int

const (
	// never is for what could be a program's settings, which would steer the apply unseen.
	never passage = iota
	// ifNamed is for where programs keep caches, which differ between two plans of the same code.
	ifNamed
	always
)

var (
	settingsFolders = regexp.MustCompile(`^(?i:\.(aws|ssh|config|local|terraform\.d|opentofu))(/|$)`)
	cacheFolders    = regexp.MustCompile(`^(\.cache|go|snap|node_modules|Library)(/|$)`)
	archiveName     = regexp.MustCompile(`\.(zip|jar|tar|tgz|gz)$`)
)

func passageOf(folder, name string) passage {
	switch {
	case folder == tempDir, cacheFolders.MatchString(name):
		return ifNamed
	case !strings.HasPrefix(name, "."):
		return always
	case archiveName.MatchString(name) && !settingsFolders.MatchString(name):
		return ifNamed
	}
	return never
}

// splitPrivate takes apart a name such as "../home/code.zip". The folder is empty for any other name.
func splitPrivate(name string) (folder, rest string) {
	for _, folder := range []string{homeDir, tempDir} {
		if rest, ok := strings.CutPrefix(name, "../"+folder+"/"); ok {
			return folder, rest
		}
	}
	return "", name
}

// privateNames lists what travels from HOME and TMPDIR.
func (s *Session) privateNames() (names []string, err error) {
	named := sync.OnceValues(s.namedPrivately)
	for _, folder := range []string{homeDir, tempDir} {
		top := s.inRoot(folder)
		err = errors.Join(err, filepath.WalkDir(top, func(file string, entry fs.DirEntry, err error) error {
			// A cache that cannot be read is nothing that the apply could use.
			if file == top || errors.Is(err, fs.ErrPermission) {
				return nil
			} else if err != nil {
				return err
			}
			travels, err := travelsPrivately(folder, file[len(top)+1:], entry, named)
			if travels {
				names = append(names, s.locate(file))
			}
			return err
		}))
	}
	return names, err
}

func travelsPrivately(folder, name string, entry fs.DirEntry, named func() (map[string]bool, error)) (bool, error) {
	passage := passageOf(folder, name)
	if passage == always {
		return entry.Type()&^(fs.ModeDir|fs.ModeSymlink) == 0, nil
	}
	// rpp writes these two itself, in each job.
	if !entry.Type().IsRegular() || name == ".aws/config" || name == ".aws/credentials" {
		return false, nil
	}
	paths, err := named()
	if passage == never && paths[path.Join("..", folder, name)] {
		return false, diag.Errorf(diag.Place{File: "~/" + name}, "the plan made this file and refers to it, but a file that could hold a program's settings does not reach the apply").
			WithFix("Write it under `path.module`, or under a name in the home folder that does not start with a dot.")
	}
	for ; passage == ifNamed && name != "." && name != ".cache"; name = path.Dir(name) {
		if paths[path.Join("..", folder, name)] {
			return true, nil
		}
	}
	return false, err
}

// namedPrivately gives the paths in HOME and TMPDIR that the saved plan's values hold.
func (s *Session) namedPrivately() (map[string]bool, error) {
	named := map[string]bool{}
	archive, err := s.openPlan()
	if errors.Is(err, fs.ErrNotExist) {
		return named, nil
	}
	note := func(text string) {
		if !strings.Contains(text, s.root) && !strings.Contains(text, "~/") {
			return
		}
		for _, word := range append(words(text), text) {
			named[s.locate(word)] = true
		}
	}
	eachStateString(archive, note)
	for _, change := range plannedChanges(archive) {
		change.eachString(func(_, value string) { note(value) })
	}
	return named, err
}

func (s *Session) unpackPrivate(folder, name string, h tar.Header, content io.Reader) error {
	if passage := passageOf(folder, name); passage == never || passage == ifNamed && h.Typeflag != tar.TypeReg {
		return fmt.Errorf("%s could hold a program's settings", h.Name)
	}
	top, err := os.OpenRoot(s.inRoot(folder))
	if err != nil {
		return err
	}
	defer top.Close()
	if err := errors.Join(top.MkdirAll(path.Dir(name), 0o755), checkParents(top, name)); err != nil {
		return err
	}
	h.Name = name
	return create(top, &h, content)
}
