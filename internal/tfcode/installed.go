package tfcode

import (
	"encoding/json"
	"errors"
	"io/fs"
	"path"
)

// Where init puts the modules that it downloads, and its list of all modules, relative to the workspace's folder.
const (
	ModulesDir   = ".terraform/modules"
	ManifestFile = ModulesDir + "/modules.json"
)

// InstalledModule is an entry of the list of modules that init writes, and that a saved plan holds too.
type InstalledModule struct {
	// Key is the names of the calls that lead to the module, joined by dots. The root's is empty.
	Key    string
	Source Source
	// Dir is relative to the workspace's folder.
	Dir string
}

// IsLocal reports whether the module was not downloaded. The engine cleans a source before it records it, which can
// drop the slash of "./" or "../".
func (m InstalledModule) IsLocal() bool {
	_, isLocal := (m.Source + "/").Local()
	return isLocal
}

// ReadInstalled reads init's list of modules. From then on, calls lead to the folders that init gave them.
func (t *Tree) ReadInstalled() error {
	var manifest struct{ Modules []InstalledModule }
	content, err := ReadOptional(t.fsys, path.Join(t.workspace.Dir, ManifestFile))
	if content != nil && err == nil {
		err = json.Unmarshal(content, &manifest)
	}
	if err != nil {
		return err
	}
	t.installed = map[string]string{"": t.workspace.Dir}
	for _, module := range manifest.Modules {
		t.installed[module.Key] = module.Dir
		if !path.IsAbs(module.Dir) {
			// path.Join would take ".." back over a link.
			t.installed[module.Key] = t.workspace.Dir + "/" + module.Dir
		}
	}
	return nil
}

// IsInstalled reports whether ReadInstalled has succeeded.
func (t *Tree) IsInstalled() bool { return t.installed != nil }

// InstalledDir gives the folder in which init put the module with a key.
func (t *Tree) InstalledDir(key string) (dir string, listed bool) {
	dir, listed = t.installed[key]
	return dir, listed
}

// ReadOptional gives nil, and no error, for a file that does not exist, such as one that init had no need to write.
func ReadOptional(fsys fs.FS, name string) ([]byte, error) {
	resolved, _, err := Resolve(fsys, name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return fs.ReadFile(fsys, resolved)
}
