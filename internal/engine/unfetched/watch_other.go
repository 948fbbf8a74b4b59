//go:build !linux

package unfetched

import (
	"errors"
	"os"
	"path/filepath"
)

// watchOpens cannot watch here, so it makes any read fail, which Explain then words.
func watchOpens(dir string, names []string) (used func() (string, error), err error) {
	modes := map[string]os.FileMode{}
	for _, name := range names {
		file := filepath.Join(dir, name)
		if info, statErr := os.Lstat(file); statErr == nil && info.Mode().IsRegular() {
			modes[file], err = info.Mode(), errors.Join(err, os.Chmod(file, 0))
		}
	}
	return func() (_ string, err error) {
		for file, mode := range modes {
			err = errors.Join(err, os.Chmod(file, mode))
		}
		return "", err
	}, err
}
