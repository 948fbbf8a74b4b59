package tfcode

import (
	"io/fs"
	"path"
	"runtime"

	"github.com/hashicorp/hcl/v2"
	"golang.org/x/sync/errgroup"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/registry"
)

// Module is the code of one folder, with its override files merged.
type Module struct {
	Engine registry.Engine
	// Dir is the folder's real path, from which relative paths in its code start.
	Dir string
	// Files holds the files that parsed, overrides last.
	Files []*File
	// Paths holds each file that was read or looked for, and each link on the way to one.
	Paths []string
	// Backend is the "backend" or "cloud" block that takes effect, or nil.
	Backend *hcl.Block
	// Encryption holds OpenTofu's state encryption blocks.
	Encryption       hcl.Blocks
	RequiredVersions []*hcl.Attribute
	// CompatibleWith holds the constraints on OpenTofu's version in "language" blocks.
	CompatibleWith []*hcl.Attribute
	Calls          []*Call
	Locals         hcl.Attributes
	Variables      map[string]*Variable
	// Problems says what could not be read.
	Problems diag.List
}

// Call is a "module" block.
type Call struct {
	Name  string
	Place diag.Place
	// Arguments holds "source" and "version" as well as the inputs.
	Arguments hcl.Attributes
}

// Variable is an input of a module.
type Variable struct {
	Place diag.Place
	// Default is nil when there is none.
	Default hcl.Expression
	// Type and Nullable are nil when they are not stated.
	Type, Nullable hcl.Expression
	Sensitive      bool
	// Const says that Terraform needs the value to load the modules.
	Const bool
}

// LoadModule reads the code in a folder. The module is never nil: after an error it holds what could be read.
// A folder without code is no error.
func LoadModule(fsys fs.FS, dir string, engine registry.Engine) (*Module, diag.List) {
	realDir, links, err := Resolve(fsys, dir)
	module := &Module{Engine: engine, Dir: realDir, Paths: links, Locals: hcl.Attributes{}, Variables: map[string]*Variable{}}
	var names []string
	if err == nil {
		names, err = fileNames(fsys, realDir)
	}
	if err != nil {
		module.Problems = diag.List{unreadable(dir, links, err)}
		return module, module.Problems
	}
	names = ConfigFiles(names, engine)
	files := make([]parsedFile, len(names))
	var parsers errgroup.Group
	parsers.SetLimit(runtime.GOMAXPROCS(0))
	for i, name := range names {
		name = path.Join(realDir, name)
		if src, problems := module.read(fsys, name); problems != nil {
			files[i].problems = problems
		} else {
			parsers.Go(func() error { files[i].file, files[i].problems = ParseFile(name, src); return nil })
		}
	}
	_ = parsers.Wait() // None fails.
	for _, parsed := range files {
		if module.Problems = append(module.Problems, parsed.problems...); parsed.file != nil {
			module.Problems = append(module.Problems, module.add(parsed.file)...)
		}
	}
	return module, module.Problems
}

func fileNames(fsys fs.FS, dir string) ([]string, error) {
	entries, err := fs.ReadDir(fsys, dir)
	var names []string
	for _, entry := range entries {
		if !entry.IsDir() {
			names = append(names, entry.Name())
		}
	}
	return names, err
}

func (m *Module) read(fsys fs.FS, name string) ([]byte, diag.List) {
	src, err := read(fsys, name)
	m.Paths = append(m.Paths, src.links...)
	if src.realPath != "" {
		m.Paths = append(m.Paths, src.realPath)
	}
	if err != nil {
		return nil, diag.List{unreadable(name, src.links, err)}
	}
	return src.content, nil
}
