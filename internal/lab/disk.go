package lab

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/rpp-project/rpp/internal/lab/githubsim"
)

func besideScenario(scenario, source string) string {
	if filepath.IsAbs(source) {
		return source
	}
	return filepath.Join(filepath.Dir(scenario), source)
}

// readFolder gives a folder on disk as a scenario's files under a place. Like git, it follows no link inside it.
func readFolder(dir, place string) (Files, error) {
	if _, err := os.ReadDir(dir); err != nil {
		return nil, err
	}
	var files Files
	folder := os.DirFS(dir)
	err := fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		leftOut := path.Base(name) == ".git" || path.Base(name) == ".terraform"
		switch {
		case leftOut && entry.IsDir():
			return fs.SkipDir
		case err != nil || leftOut || entry.IsDir():
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		file := githubsim.File{Path: path.Join(place, name)}
		switch {
		case strings.Contains(name, "\n"):
			return fmt.Errorf("the name %q has a line break", name)
		case entry.Type() == fs.ModeSymlink:
			file.Link, err = fs.ReadLink(folder, name)
		case entry.Type().IsRegular():
			file.Executable = info.Mode()&0o100 != 0
			file.Data, err = fs.ReadFile(folder, name)
		default:
			return fmt.Errorf("%s is neither a file nor a link", name)
		}
		files = append(files, file)
		return err
	})
	if err == nil && len(files) == 0 {
		err = fmt.Errorf("%s has no files", dir)
	}
	return files, err
}
