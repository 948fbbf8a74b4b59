package planfile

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
	"github.com/rpp-project/rpp/internal/engine/layout"
)

// packRule says whether a file of HOME or TMPDIR goes from a plan to its apply.
type packRule int

const (
	// never is for what could be a program's settings, which would steer the apply unseen.
	never packRule = iota
	// ifNamed is for where programs keep caches, which differ between two plans of the same code.
	ifNamed
	always
)

var (
	settingsFolders = regexp.MustCompile(`^(?i:\.(aws|ssh|config|local|terraform\.d|opentofu))(/|$)`)
	cacheFolders    = regexp.MustCompile(`^(\.cache|go|snap|node_modules|Library)(/|$)`)
	archiveName     = regexp.MustCompile(`\.(zip|jar|tar|tgz|gz)$`)
)

func packRuleFor(folder, name string) packRule {
	switch {
	case folder == layout.TempDir, cacheFolders.MatchString(name):
		return ifNamed
	case !strings.HasPrefix(name, "."):
		return always
	case archiveName.MatchString(name) && !settingsFolders.MatchString(name):
		return ifNamed
	}
	return never
}

// homeAndTempNames lists what to pack from HOME and TMPDIR.
func (s *Snapshot) homeAndTempNames() (names []string, err error) {
	named := sync.OnceValues(s.homeAndTempPathsInPlan)
	for _, folder := range []string{layout.HomeDir, layout.TempDir} {
		top := s.InRoot(folder)
		err = errors.Join(err, filepath.WalkDir(top, func(file string, entry fs.DirEntry, err error) error {
			// A cache that cannot be read is nothing that the apply could use.
			if file == top || errors.Is(err, fs.ErrPermission) {
				return nil
			} else if err != nil {
				return err
			}
			packed, err := packedFromHomeOrTemp(folder, file[len(top)+1:], entry, named)
			if packed {
				names = append(names, s.Locate(file))
			}
			return err
		}))
	}
	return names, err
}

func packedFromHomeOrTemp(folder, name string, entry fs.DirEntry, named func() (map[string]bool, error)) (bool, error) {
	rule := packRuleFor(folder, name)
	if rule == always {
		return entry.Type()&^(fs.ModeDir|fs.ModeSymlink) == 0, nil
	}
	// rpp writes these two itself, in each job.
	if !entry.Type().IsRegular() || name == ".aws/config" || name == ".aws/credentials" {
		return false, nil
	}
	paths, err := named()
	if rule == never && paths[path.Join("..", folder, name)] {
		return false, diag.Errorf(diag.Place{File: "~/" + name}, "the plan made this file and refers to it, but a file that could hold a program's settings does not reach the apply").
			WithFix("Write it under `path.module`, or under a name in the home folder that does not start with a dot.")
	}
	for ; rule == ifNamed && name != "." && name != ".cache"; name = path.Dir(name) {
		if paths[path.Join("..", folder, name)] {
			return true, nil
		}
	}
	return false, err
}

// homeAndTempPathsInPlan gives the paths in HOME and TMPDIR that the saved plan's values hold.
func (s *Snapshot) homeAndTempPathsInPlan() (map[string]bool, error) {
	named := map[string]bool{}
	plan, err := Open(s.Paths)
	if errors.Is(err, fs.ErrNotExist) {
		return named, nil
	}
	note := func(text string) {
		if !strings.Contains(text, s.Root) && !strings.Contains(text, "~/") {
			return
		}
		for _, word := range append(layout.Words(text), text) {
			named[s.Locate(word)] = true
		}
	}
	plan.eachStateString(note)
	for _, change := range plan.Changes() {
		change.EachString(func(_, value string) { note(value) })
	}
	return named, err
}

func unpackHomeOrTemp(s layout.Paths, folder, name string, h tar.Header, content io.Reader) error {
	if rule := packRuleFor(folder, name); rule == never || rule == ifNamed && h.Typeflag != tar.TypeReg {
		return fmt.Errorf("%s could hold a program's settings", h.Name)
	}
	top, err := os.OpenRoot(s.InRoot(folder))
	if err != nil {
		return err
	}
	defer top.Close()
	if err := errors.Join(top.MkdirAll(path.Dir(name), 0o755), layout.CheckParents(top, name)); err != nil {
		return err
	}
	h.Name = name
	return create(top, &h, content)
}
