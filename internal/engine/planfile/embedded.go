// Package planfile reads a saved plan without the engine, and packs the artifacts that its apply needs.
package planfile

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

	"github.com/zclconf/go-cty/cty"

	"github.com/rpp-project/rpp/internal/engine/layout"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/tfcode"
)

// A Mismatch says how a saved plan differs from the export or the registry.
type Mismatch string

func (m Mismatch) Error() string { return string(m) }

func mismatch(format string, args ...any) error { return Mismatch(fmt.Sprintf(format, args...)) }

// Expected is what a saved plan must hold: the export's code, and the registry's backend.
type Expected struct {
	layout.Paths
	Engine registry.Engine
	// Backend has all the arguments of the s3 backend.
	Backend      map[string]cty.Value
	CLIWorkspace string
}

// CheckEmbedded gives a Mismatch if the code or the backend inside a saved plan is not what is expected.
func CheckEmbedded(saved []byte, e Expected) error {
	archive, err := zip.NewReader(bytes.NewReader(saved), int64(len(saved)))
	if err != nil {
		return mismatch("it is not a plan file")
	}
	// Of two entries with one name, the engine might read the other.
	names, size := map[string]bool{}, uint64(0)
	for _, entry := range archive.File {
		if size += min(entry.UncompressedSize64, layout.MaxBytes+1); names[entry.Name] || !fs.ValidPath(entry.Name) || size > layout.MaxBytes {
			return mismatch("its archive is not one that the engine writes")
		}
		names[entry.Name] = true
	}
	if err := e.checkEmbeddedBackend(archive); err != nil {
		return err
	}
	return e.checkEmbeddedCode(archive)
}

func (e Expected) checkEmbeddedCode(archive *zip.Reader) error {
	var modules []tfcode.InstalledModule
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
		if !e.dirMatchesSource(module, dirs) {
			return mismatch("its module %q is not the one that the code calls", module.Key)
		}
		if err := e.checkEmbeddedModule(archive, module); err != nil {
			return err
		}
	}
	return nil
}

// dirMatchesSource ties a module's folder to its source. The engine itself ties the source to the calling block.
func (e Expected) dirMatchesSource(module tfcode.InstalledModule, dirs map[string]string) bool {
	switch {
	case module.Key == "":
		return true
	case !module.IsLocal():
		return layout.Within(path.Clean(module.Dir), tfcode.ModulesDir)
	}
	caller, _ := tfcode.SplitKey(module.Key)
	// Some versions of the engine resolve links in a module's folder, and some do not.
	called, _, errCalled := tfcode.Resolve(e.Code(), e.InRepo(path.Join(dirs[caller], string(module.Source))))
	found, _, errFound := tfcode.Resolve(e.Code(), e.InRepo(module.Dir))
	return errors.Join(errCalled, errFound) == nil && called == found
}

func (e Expected) checkEmbeddedModule(archive *zip.Reader, module tfcode.InstalledModule) error {
	dir := e.InRepo(module.Dir)
	exported, err := e.configuration(e.Code(), dir)
	if err != nil {
		return mismatch("its module %q is not in the commit", module.Key)
	}
	embedded, err := e.configuration(archive, "tfconfig/m-"+module.Key)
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
func (e Expected) configuration(fsys fs.FS, dir string) (map[string][]byte, error) {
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
	for _, name := range tfcode.ConfigFiles(names, e.Engine) {
		if files[name], err = fs.ReadFile(fsys, path.Join(dir, name)); err != nil {
			return nil, err
		}
	}
	return files, nil
}
