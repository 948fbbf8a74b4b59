package engine

import (
	"errors"
	"io/fs"
	"os"
	"path"

	"github.com/rpp-project/rpp/internal/engine/layout"
	"github.com/rpp-project/rpp/internal/engine/planfile"
	"github.com/rpp-project/rpp/internal/tfcode"
)

const (
	// backendRecord is the file in .terraform in which init notes the backend.
	backendRecord = "terraform.tfstate"
	// planDataDir, in Root, is the plan's TF_DATA_DIR. It holds the backend's record, and links to the rest of .terraform.
	planDataDir = "data"
)

// matchApplyFolder leaves .terraform, after init, as an apply will have it. Otherwise fileset(path.module, "**") would
// give another result there, which fails the apply. The backend's record is moved away and not copied to the apply,
// where a file from the plan must not choose the backend.
func (s *Session) matchApplyFolder() error {
	root, err := os.OpenRoot(s.paths.Root)
	if err != nil {
		return err
	}
	defer root.Close()
	data := path.Join(CodeDir(""), s.paths.InRepo(layout.DataDir))
	entries, err := fs.ReadDir(root.FS(), data)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	err = errors.Join(root.RemoveAll(planDataDir), root.Mkdir(planDataDir, 0o700))
	for _, entry := range entries {
		from, to := path.Join(data, entry.Name()), path.Join(planDataDir, entry.Name())
		if entry.Name() == backendRecord {
			err = errors.Join(err, root.Rename(from, to))
		} else {
			err = errors.Join(err, root.Symlink(path.Join("..", from), to))
		}
	}
	return errors.Join(err, normaliseModules(root, path.Join(CodeDir(""), s.paths.InRepo(tfcode.ModulesDir))))
}

// normaliseModules makes the downloaded modules what they are once packed: without git's folders, and listed in order.
func normaliseModules(root *os.Root, dir string) error {
	manifest := path.Join(dir, "modules.json")
	source, err := root.ReadFile(manifest)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	sorted, err := planfile.SortManifest(source)
	if err != nil {
		return err
	}
	return errors.Join(root.WriteFile(manifest, sorted, 0o644), fs.WalkDir(root.FS(), dir, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Name() != ".git" {
			return err
		}
		if err := root.RemoveAll(name); err != nil || !entry.IsDir() {
			return err
		}
		return fs.SkipDir
	}))
}
