package engine

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/rpp-project/rpp/internal/tfcode"
)

// asidePrefix starts the name, in Root, of a file that is out of the engine's sight.
const asidePrefix = "aside-"

var testEndings = []string{".tftest.hcl", ".tftest.json", ".tofutest.hcl", ".tofutest.json"}

// withoutTests hides the workspace's test files while do runs. Init and get would install the modules and providers
// that they name, which no plan uses and the guard does not check. No flag keeps them from those in the root's folder.
func (s *Session) withoutTests(do func() error) (err error) {
	names, err := s.testFiles()
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(s.paths.Root)
	if err != nil {
		return err
	}
	defer root.Close()
	for i, name := range names {
		home, aside := path.Join(CodeDir(""), name), asidePrefix+strconv.Itoa(i)
		if err := root.Rename(home, aside); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, root.Rename(aside, home)) }()
	}
	return do()
}

// testFiles lists, by their names in the repository, the files that the engine would read as tests.
func (s *Session) testFiles() (names []string, err error) {
	dirs, tests := []string{s.workspace.Dir}, s.paths.InRepo("tests")
	switch dir, links, err := tfcode.Resolve(s.Code(), tests); {
	case err == nil:
		if info, err := fs.Stat(s.Code(), dir); err != nil || info.IsDir() {
			dirs = append(dirs, dir)
		}
	case len(links) > 0:
		// The engine may find a folder where rpp does not follow.
		names = append(names, tests)
	case !errors.Is(err, fs.ErrNotExist):
		return nil, err
	}
	for _, dir := range slices.Compact(dirs) {
		entries, err := fs.ReadDir(s.Code(), dir)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			if !entry.IsDir() && slices.ContainsFunc(testEndings, func(ending string) bool { return strings.HasSuffix(entry.Name(), ending) }) {
				names = append(names, path.Join(dir, entry.Name()))
			}
		}
	}
	return names, nil
}
