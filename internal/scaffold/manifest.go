package scaffold

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/rpp-project/rpp/internal/diag"
)

const manifestFile = ".rpp-init.json"

// manifest holds each file's digest as init last wrote it. A file that still has it was not edited.
type manifest map[string]string

func readManifest(dir string) (manifest, error) {
	path := filepath.Join(dir, manifestFile)
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var m manifest
	err = json.Unmarshal(clean(content), &m)
	for name := range m {
		if !fs.ValidPath(name) {
			err = fmt.Errorf("%q is not a path inside the repository", name)
		}
	}
	if err != nil {
		return nil, diag.Errorf(diag.Place{File: path}, "init's record of its files is damaged: %v", err).
			WithFix("Restore it from git. If you delete it, init takes each file that differs from its own for yours.")
	}
	return m, nil
}

func (m manifest) write(root *os.Root) error {
	content, err := json.MarshalIndent(m, "", "  ")
	if err != nil {
		return err
	}
	return root.WriteFile(manifestFile, append(content, '\n'), 0o644)
}

// clean undoes what git or an editor on Windows does to a file, which is no edit.
func clean(content []byte) []byte {
	return bytes.ReplaceAll(bytes.TrimPrefix(content, []byte("\ufeff")), []byte("\r\n"), []byte("\n"))
}

func digest(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(clean(content))) }
