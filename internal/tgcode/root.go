package tgcode

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/tfcode"
)

// CacheDir is the folder in a unit's that holds what rpp downloads or makes for it.
const CacheDir = ".terragrunt-cache"

// DownloadDir is where a unit's remote source goes.
func DownloadDir(unit string) string { return path.Join(unit, CacheDir, "source") }

// Root is the plain root module that a unit comes to. It is stored with the unit's plan, so its fields keep their names.
//
// Terragrunt copies a module, and lays the unit's files over the copy. A run has its own export of the commit, so rpp
// lays them over the module itself, and a finding in the module has its true place.
type Root struct {
	// Dir is the module's folder, and Top the repository's absolute path, as Env has it.
	Dir string `json:"dir"`
	Top string `json:"top"`
	// VarFiles are relative to Dir. Env has the inputs, as TF_VAR_*.
	VarFiles []string          `json:"var_files,omitempty"`
	Env      map[string]string `json:"env,omitempty"`
	// Role is the unit's iam_role.
	Role registry.RoleARN `json:"role,omitempty"`
	Changes
	// Origins says where each file that is not the module's own comes from, and Source where the module is named.
	Origins map[string]Origin `json:"origins,omitempty"`
	Source  diag.Place        `json:"source"`
	// Masked are the sensitive outputs and the secrets that the unit was given.
	Masked []string `json:"masked,omitempty"`

	// Partial says that code is missing, and UnknownCode that this is generated code. Sketched says that a file has holes.
	Partial     bool `json:"-"`
	UnknownCode bool `json:"-"`
	Sketched    bool `json:"-"`
	// Paths are those that it takes from the repository, beside the module.
	Paths []Path `json:"-"`
	// MissingFiles are the var files that the repository lacks.
	MissingFiles []string  `json:"-"`
	Problems     diag.List `json:"-"`
}

// Changes are how a run's files differ from the commit's.
type Changes struct {
	Files   map[string]File `json:"files,omitempty"`
	Removed []string        `json:"removed,omitempty"`
}

// File is new, or replaces one of the commit's.
type File struct {
	Content    []byte `json:"content,omitempty"`
	Executable bool   `json:"executable,omitempty"`
	// Link is a link's target.
	Link string `json:"link,omitempty"`
	// From is the file of the repository that it is a copy of. It then has no Content.
	From string `json:"-"`
}

// laying is the making of a Root.
type laying struct {
	*Root
	unit *Unit
	fsys fs.FS
	// open holds the files that are generated from unknown text. The empty name stands for any.
	open  map[string]bool
	rough bool
}

// Lay makes a unit's root. A remote source must lie in DownloadDir, or the root is Partial.
func Lay(fsys fs.FS, unit *Unit) *Root { return lay(fsys, unit, "").Root }

// Skim is Read and Lay for one who asks only what a unit reads, of thousands. The root has no backend, and removes no file.
func Skim(fsys fs.FS, workspace *registry.Workspace) (*Unit, *Root) {
	unit := read(&reader{fsys: fsys, dir: workspace.Dir, skims: true}, workspace, TopOf(workspace.Repo))
	l := newLaying(fsys, unit)
	l.rough = true
	l.findModule(unit.Source())
	l.addFiles()
	return unit, l.Root
}

func newLaying(fsys fs.FS, unit *Unit) laying {
	return laying{unit: unit, fsys: fsys, open: map[string]bool{}, Root: &Root{
		Top: unit.Top, Env: map[string]string{}, Role: registry.RoleARN(unit.Setting("iam_role").Text), Source: unit.place("terraform", "source"),
		Changes: Changes{Files: map[string]File{}}, Origins: map[string]Origin{}, Partial: unit.Problems.HasErrors(),
	}}
}

// lay takes the module to be in dir, if that is given and the source is not known.
func lay(fsys fs.FS, unit *Unit, dir string) laying {
	l, source := newLaying(fsys, unit), unit.Source()
	copied := l.findModule(source)
	if !source.Known && dir != "" {
		l.Dir = dir
	}
	l.leaveOut(copied)
	l.addFiles()
	l.addBackend()
	return l
}

func (l laying) addFiles() {
	if l.Dir != l.unit.Workspace.Dir {
		l.copyUnit(l.unit.Workspace.Dir, ".")
	}
	l.generate()
	l.addInputs()
	l.addArguments()
}

func (l laying) refuse(at diag.Place, fix, format string, args ...any) {
	l.Problems = append(l.Problems, diag.Errorf(at, format, args...).WithFix("%s", fix))
}

// findModule sets Dir, and gives the folder that Terragrunt's patterns for copying start at.
func (l laying) findModule(source Source) (copied string) {
	downloads := DownloadDir(l.unit.Workspace.Dir)
	copied, module, inside := l.unit.localSource(source)
	if source.Package != "" {
		copied, module, inside = downloads, path.Join(downloads, source.Subdir), filepath.IsLocal(cmp.Or(source.Subdir, "."))
	}
	resolved, _, err := tfcode.Resolve(l.fsys, module)
	info, _ := fs.Lstat(l.fsys, resolved)
	_, undownloaded := fs.Lstat(l.fsys, downloads)
	switch {
	case !source.Known:
		l.Paths = append(l.Paths, Path{At: l.Source})
	case !inside, errors.Is(err, tfcode.ErrOutside), errors.Is(err, tfcode.ErrAbsoluteLink):
		l.refuse(l.Source, "Correct the path, or use a remote source from allow.modules.", "the unit's source is outside the repository")
	case source.Package != "" && undownloaded != nil:
	case err != nil || !info.IsDir():
		l.Paths = append(l.Paths, Path{Name: module, Glob: "**", At: l.Source})
		if source.Text != "" {
			l.refuse(l.Source, "Correct the path.", "the unit's source has no folder %.200q", strings.TrimPrefix(module, downloads+"/"))
		}
	default:
		l.Dir, l.Paths = resolved, append(l.Paths, Path{Name: module, At: l.Source})
		return copied
	}
	l.Dir, l.Partial = downloads, true
	return downloads
}

// Workspace gives a unit's workspace as one whose folder is the root. The registry's own values win over the unit's.
func (r *Root) Workspace(unit *registry.Workspace) *registry.Workspace {
	w := *unit
	w.Unit, w.Dir, w.VarFiles, w.Env = unit.Dir, r.Dir, slices.Clone(r.VarFiles), map[string]string{}
	for _, name := range unit.VarFiles {
		w.VarFiles = append(w.VarFiles, r.relative(path.Join(unit.Dir, name)))
	}
	for name, value := range r.Env {
		if strings.HasPrefix(name, tfcode.EnvPrefix) && unit.Secrets.Plan[name] == "" && unit.Secrets.Apply[name] == "" {
			w.Env[name] = value
		}
	}
	maps.Copy(w.Env, unit.Env)
	return &w
}

// ForChecks is Workspace with relative paths in its inputs, since a check takes any other to be outside the repository.
func (r *Root) ForChecks(unit *registry.Workspace) *registry.Workspace {
	w := r.Workspace(unit)
	for name, value := range w.Env {
		w.Env[name] = r.withRelativePaths(value)
	}
	return w
}

func (r *Root) withRelativePaths(text string) string {
	return strings.ReplaceAll(text, r.Top, r.relative("."))
}

func (r *Root) relative(name string) string {
	relative, _ := filepath.Rel(r.Dir, name) // Both start at the top of the repository.
	return relative
}

// KeepDeclared drops the inputs that the engine would not use. A shared file often gives every unit hundreds.
func (r *Root) KeepDeclared(code fs.FS, unit *registry.Workspace) {
	w := r.Workspace(unit)
	module, _ := tfcode.LoadModule(code, r.Dir, w.Engine) // The checks report code that cannot be read.
	given := tfcode.GivenVariables(code, module, w)
	maps.DeleteFunc(r.Env, func(variable, _ string) bool {
		name := strings.TrimPrefix(variable, tfcode.EnvPrefix)
		return module.Variables[name] == nil || given[name]
	})
}

// SameCode reports whether another root of the unit has this one's folder, var files and generated files.
func (r *Root) SameCode(other *Root) bool {
	for name, origin := range other.Origins {
		if own, laid := r.Files[name]; !laid || origin.Generated && !bytes.Equal(own.Content, other.Files[name].Content) {
			return false
		}
	}
	return r.Dir == other.Dir && slices.Equal(r.VarFiles, other.VarFiles)
}

// Holds reports whether a text is in one of the root's inputs or files, as it stands or in quotes.
func (r *Root) Holds(text string) bool {
	quoted, _ := json.Marshal(text)
	has := func(in string) bool {
		return strings.Contains(in, text) || strings.Contains(in, string(quoted[1:len(quoted)-1]))
	}
	for _, file := range r.Files {
		if has(string(file.Content)) {
			return true
		}
	}
	return slices.ContainsFunc(slices.Collect(maps.Values(r.Env)), has)
}
