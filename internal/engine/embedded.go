package engine

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/rpp-project/rpp/internal/tfcode"
)

// A Mismatch says how a saved plan differs from the export or the registry.
type Mismatch string

func (m Mismatch) Error() string { return string(m) }

func mismatch(format string, args ...any) error { return Mismatch(fmt.Sprintf(format, args...)) }

// CheckEmbedded compares the code and the backend inside the saved plan with the export and the registry. An apply
// uses those, whatever lies in its folder, and `show` prints neither. Any error about the plan itself is a Mismatch.
func (s *Session) CheckEmbedded() error {
	saved, err := s.SavedPlan()
	if err != nil {
		return err
	}
	archive, err := zip.NewReader(bytes.NewReader(saved), int64(len(saved)))
	if err != nil {
		return mismatch("it is not a plan file")
	}
	// Of two entries with one name, the engine might read the other.
	names, size := map[string]bool{}, uint64(0)
	for _, entry := range archive.File {
		if size += min(entry.UncompressedSize64, maxBytes+1); names[entry.Name] || !fs.ValidPath(entry.Name) || size > maxBytes {
			return mismatch("its archive is not one that the engine writes")
		}
		names[entry.Name] = true
	}
	if err := s.checkEmbeddedBackend(archive); err != nil {
		return err
	}
	return s.checkEmbeddedCode(archive)
}

// embeddedModule is an entry of the plan's list of modules. Dir is relative to the workspace's folder.
type embeddedModule struct{ Key, Source, Dir string }

func (s *Session) checkEmbeddedCode(archive *zip.Reader) error {
	var modules []embeddedModule
	manifest, err := fs.ReadFile(archive, "tfconfig/modules.json")
	if err != nil || json.Unmarshal(manifest, &modules) != nil {
		return mismatch("it has no list of modules")
	}
	dirs := map[string]string{}
	for _, module := range modules {
		if _, twice := dirs[module.Key]; twice {
			return mismatch("it lists module %q twice", module.Key)
		}
		dirs[module.Key] = module.Dir
	}
	if dirs[""] != "." {
		return mismatch("its root is not the workspace's folder")
	}
	for _, module := range modules {
		if !s.liesWhereCalled(module, dirs) {
			return mismatch("its module %q is not the one that the code calls", module.Key)
		}
		if err := s.checkEmbeddedModule(archive, module); err != nil {
			return err
		}
	}
	return nil
}

// liesWhereCalled ties a module's folder to its source. The engine itself ties the source to the calling block.
func (s *Session) liesWhereCalled(module embeddedModule, dirs map[string]string) bool {
	switch {
	case module.Key == "":
		return true
	case !strings.HasPrefix(module.Source+"/", "./") && !strings.HasPrefix(module.Source+"/", "../"):
		return within(path.Clean(module.Dir), modulesDir)
	}
	caller := module.Key[:max(0, strings.LastIndexByte(module.Key, '.'))]
	// Some versions of the engine resolve links in a module's folder, and some do not.
	called, _, errCalled := tfcode.Resolve(s.Code(), s.inRepo(path.Join(dirs[caller], module.Source)))
	found, _, errFound := tfcode.Resolve(s.Code(), s.inRepo(module.Dir))
	return errors.Join(errCalled, errFound) == nil && called == found
}

func (s *Session) checkEmbeddedModule(archive *zip.Reader, module embeddedModule) error {
	dir := s.inRepo(module.Dir)
	exported, err := s.configuration(s.Code(), dir)
	if err != nil {
		return mismatch("its module %q is not in the commit", module.Key)
	}
	embedded, err := s.configuration(archive, "tfconfig/m-"+module.Key)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return mismatch("its module %q cannot be read", module.Key)
	}
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(exported)), slices.Sorted(maps.Keys(embedded))) {
		ours, inExport := exported[name]
		if theirs, inPlan := embedded[name]; inExport != inPlan || !bytes.Equal(ours, theirs) {
			return mismatch("its copy of %s is not the commit's", path.Join(dir, name))
		}
	}
	return nil
}

// configuration reads the files of a folder that the engine takes for code.
func (s *Session) configuration(fsys fs.FS, dir string) (map[string][]byte, error) {
	entries, err := fs.ReadDir(fsys, dir)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, entry := range entries {
		if !entry.IsDir() {
			names = append(names, entry.Name())
		}
	}
	files := map[string][]byte{}
	for _, name := range tfcode.ConfigFiles(names, s.binary.Engine) {
		if files[name], err = fs.ReadFile(fsys, path.Join(dir, name)); err != nil {
			return nil, err
		}
	}
	return files, nil
}
