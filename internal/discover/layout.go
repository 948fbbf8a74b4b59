package discover

import (
	"bytes"
	"context"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/rpp-project/rpp/internal/check/backend"
	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/tfcode"
	"github.com/rpp-project/rpp/internal/tgcode"
)

// layout is the folders of code and the settings files that one walk of the repository finds.
type layout struct {
	fsys    fs.FS
	folders map[string]*folder
	// settings holds the var files and backend files under the nearest folder with code; the rest are under "".
	settings map[string][]settingsFile
}

// folder outlines a folder of code. The code itself is not kept: a large repository's would fill the memory.
type folder struct {
	dir    string
	names  []string
	engine registry.Engine
	// backend is the backend's type, "cloud", or empty.
	backend string
	at      diag.Place
	calls   []string
	// looksLikeRoot says that it looks like a root even without a backend.
	looksLikeRoot, terragrunt, usesCLIWorkspace bool
	// hasComputedSource says that a variable or a local is part of a module's source.
	hasComputedSource bool
	drafts            []*Workspace
}

var (
	notOwnCode    = []string{".terraform", tgcode.CacheDir, ".terragrunt-stack", "node_modules"}
	backendHeader = regexp.MustCompile(`(?m)^\s*backend\s+"`)
)

func scanRepository(ctx context.Context, fsys fs.FS) (*layout, error) {
	names := map[string][]string{}
	var candidates []string
	err := fs.WalkDir(fsys, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && slices.Contains(notOwnCode, entry.Name()):
			return fs.SkipDir
		case !entry.IsDir():
			names[path.Dir(name)] = append(names[path.Dir(name)], entry.Name())
			if mayHoldSettings(name) {
				candidates = append(candidates, name)
			}
		}
		return ctx.Err()
	})
	if err != nil {
		return nil, err
	}
	t := &layout{fsys: fsys, folders: map[string]*folder{}, settings: map[string][]settingsFile{}}
	for dir, files := range names {
		terragrunt := (slices.Contains(files, tfcode.UnitFile) || slices.Contains(files, tfcode.UnitFile+".json")) && tgcode.IsUnit(fsys, dir)
		if terragrunt || slices.Contains(files, tgcode.StackFile) || len(tfcode.ConfigFiles(files, registry.OpenTofu)) > 0 {
			t.folders[dir] = &folder{dir: dir, names: files, terragrunt: terragrunt, engine: engineOf(fsys, dir, names)}
		}
	}
	if err := inParallel(ctx, slices.Collect(maps.Values(t.folders)), func(f *folder) { f.outline(fsys) }); err != nil {
		return nil, err
	}
	for _, name := range candidates {
		if file, ok := readSettings(fsys, name); ok {
			home := t.nearestCodeFolder(name)
			t.settings[home] = append(t.settings[home], file)
		}
	}
	return t, nil
}

func (t *layout) nearestCodeFolder(name string) string {
	for _, dir := range upFrom(path.Dir(name)) {
		if t.folders[dir] != nil {
			return dir
		}
	}
	return ""
}

func engineOf(fsys fs.FS, dir string, names map[string][]string) registry.Engine {
	lock, _ := tfcode.ReadFile(fsys, path.Join(dir, ".terraform.lock.hcl"))
	if !slices.Equal(tfcode.ConfigFiles(names[dir], registry.Terraform), tfcode.ConfigFiles(names[dir], registry.OpenTofu)) ||
		bytes.Contains(lock, []byte(`"registry.opentofu.org/`)) ||
		slices.ContainsFunc(upFrom(dir), func(above string) bool { return slices.Contains(names[above], ".opentofu-version") }) {
		return registry.OpenTofu
	}
	return registry.Terraform
}

func (f *folder) outline(fsys fs.FS) {
	module, problems := tfcode.LoadModule(fsys, f.dir, f.engine)
	if block := module.Backend; block != nil {
		f.backend, f.at = block.Type, tfcode.Place(block.DefRange)
		if len(block.Labels) > 0 {
			f.backend = block.Labels[0]
		}
	}
	// The backend block may be in the file that does not parse.
	for _, problem := range problems {
		if src, _ := tfcode.ReadFile(fsys, problem.File); f.backend == "" && backendHeader.Match(src) {
			f.backend = "unreadable"
		}
	}
	// Only this folder's own calls are wanted: the others are outlined too.
	for _, call := range tfcode.RootOnly(fsys, &registry.Workspace{Dir: f.dir}, module).LocalCalls() {
		f.calls = append(f.calls, call.Dir)
		f.hasComputedSource = f.hasComputedSource || len(call.Arguments["source"].Expr.Variables()) > 0
	}
	f.looksLikeRoot = len(tfcode.AutoVarFiles(f.names)) > 0 || slices.Contains(f.names, tgcode.StackFile)
	for _, file := range module.Files {
		f.looksLikeRoot = f.looksLikeRoot || len(file.Blocks.OfType("provider")) > 0
		f.usesCLIWorkspace = f.usesCLIWorkspace || namesCLIWorkspace(fsys, file)
	}
}

func namesCLIWorkspace(fsys fs.FS, file *tfcode.File) (found bool) {
	body, native := file.Body.(*hclsyntax.Body)
	if !native {
		src, _ := tfcode.ReadFile(fsys, file.Path)
		return bytes.Contains(src, []byte("terraform.workspace")) || bytes.Contains(src, []byte("tofu.workspace"))
	}
	_ = hclsyntax.VisitAll(body, func(node hclsyntax.Node) hcl.Diagnostics {
		reference, ok := node.(*hclsyntax.ScopeTraversalExpr)
		found = found || ok && isCLIWorkspace(reference.Traversal)
		return nil
	})
	return found
}

// roots lists the folders that look like roots and that no other folder calls.
func (t *layout) roots(under string) (roots []*folder) {
	called, chooses := map[string]bool{}, false
	for _, f := range t.folders {
		chooses = chooses || f.hasComputedSource
		for _, dir := range f.calls {
			called[dir] = called[dir] || dir != f.dir
		}
	}
	if chooses {
		t.addComputedCalls(called)
	}
	for _, dir := range slices.Sorted(maps.Keys(t.folders)) {
		if f := t.folders[dir]; isWithin(dir, under) && (!called[dir] || f.terragrunt) && (f.backend != "" || f.terragrunt || f.looksLikeRoot) {
			roots = append(roots, f)
		}
	}
	return roots
}

// addComputedCalls notes the folders that each environment's var files make a root call.
func (t *layout) addComputedCalls(called map[string]bool) {
	for _, f := range t.folders {
		if f.backend != "s3" || f.terragrunt {
			continue
		}
		for _, w := range t.workspaces(f) {
			for _, call := range tfcode.LoadTree(t.fsys, w.withPlaceholders("")).LocalCalls() {
				called[call.Dir] = called[call.Dir] || call.Dir != f.dir
			}
		}
	}
}

// whyUnsupported says why a root can be no workspace at all.
func (f *folder) whyUnsupported(fsys fs.FS) diag.List {
	if slices.Contains(f.names, tgcode.StackFile) && !f.terragrunt {
		return diag.List{tgcode.NoStacks(path.Join(f.dir, tgcode.StackFile))}
	}
	if flaw := registry.ValueProblem("workspaces.*.dir", f.dir); flaw != "" {
		return diag.List{diag.Errorf(f.at, "the folder's name %s", flaw).WithFix("Rename it.")}
	}
	if f.backend == "s3" || f.terragrunt {
		return nil
	}
	return backend.Check(fsys, &registry.Registry{}, &registry.Workspace{Name: "it", Dir: f.dir, Engine: f.engine})
}
