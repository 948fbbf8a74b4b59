package semgrep

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/tfcode"
)

// The limits on one workspace's code.
const (
	maxFiles = 10_000
	maxBytes = 64 << 20
)

// target is one file to scan.
type target struct {
	// path is its real path in the repository.
	path    string
	content []byte
}

// targets is the code that the engine would read for a workspace.
type targets struct {
	code fs.FS
	// copies holds each file by the name of its copy.
	copies    map[string]target
	unscanned diag.List
	taken     map[string]bool
	size      int
}

func collect(code fs.FS, ws *registry.Workspace) (*targets, error) {
	t := &targets{code: code, copies: map[string]target{}, taken: map[string]bool{}}
	root := t.addModule(ws.Dir, ws.Engine)
	load := func(dir string) *tfcode.Module {
		if t.isTooLarge() {
			return &tfcode.Module{Dir: dir}
		}
		return t.addModule(dir, ws.Engine)
	}
	for _, call := range tfcode.NewTree(code, ws, root, load).LocalCalls() {
		if errors.Is(call.Err, tfcode.ErrUnknownSource) {
			t.miss(call.Place, "Write the source out.", "rpp cannot tell where the module's source leads")
		} else if call.Err != nil {
			t.miss(call.Place, "Correct the path.", fmt.Sprintf("the module's source cannot be followed: %v", call.Err))
		}
	}
	t.addVarFiles(root.Dir, ws.VarFiles)
	if t.isTooLarge() {
		return nil, fmt.Errorf("the workspace has more than %d files or %d MB of code to scan: split it", maxFiles, maxBytes>>20)
	}
	return t, nil
}

func (t *targets) isTooLarge() bool { return len(t.taken) > maxFiles || t.size > maxBytes }

func (t *targets) addModule(dir string, engine registry.Engine) *tfcode.Module {
	module, problems := tfcode.LoadModule(t.code, dir, engine)
	for _, problem := range problems {
		if problem.Severity == diag.Error {
			t.miss(problem.Place, "Correct it, so that it can be scanned.", problem.Message)
		}
	}
	for _, file := range module.Files {
		t.add(file.Path)
	}
	return module
}

func (t *targets) addVarFiles(rootDir string, listed []string) {
	entries, _ := fs.ReadDir(t.code, rootDir) // Loading the root has reported a folder that cannot be read.
	var names []string
	for _, entry := range entries {
		if !entry.IsDir() {
			names = append(names, entry.Name())
		}
	}
	for _, name := range append(tfcode.AutoVarFiles(names), listed...) {
		t.add(rootDir + "/" + name)
	}
}

// add takes a file by the name that the engine opens, which decides its syntax.
func (t *targets) add(name string) {
	resolved, _, err := tfcode.Resolve(t.code, name)
	if err == nil && (t.taken[resolved] || t.isTooLarge()) {
		return
	}
	var content []byte
	if err == nil {
		t.taken[resolved] = true
		content, err = t.read(resolved)
	}
	switch {
	case err != nil:
		t.miss(diag.Place{File: path.Clean(name)}, "Correct it, so that it can be scanned.", err.Error())
	case len(bytes.TrimSpace(content)) == 0:
	case strings.HasSuffix(name, ".json"):
		finding := diag.Errorf(diag.Place{File: resolved, Line: 1}, "this file was not scanned: Semgrep's Terraform rules cannot read JSON").
			WithFix("Write it in Terraform's native syntax, or ask the platform team to waive %s.", RuleJSON)
		finding.Rule = RuleJSON
		t.unscanned = append(t.unscanned, finding)
	default:
		t.size += len(content)
		t.copies[t.copyName(resolved)] = target{path: resolved, content: content}
	}
}

func (t *targets) read(name string) ([]byte, error) {
	info, err := fs.Stat(t.code, name)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() > tfcode.MaxFileSize {
		return nil, errors.New("it is not a plain file, or is larger than rpp reads")
	}
	content, err := fs.ReadFile(t.code, name)
	return plain(content), err
}

// copyName keeps the path, which a rule may select by. The program knows a language by its extension, while a var
// file or the target of a link can have any.
func (t *targets) copyName(name string) string {
	for t.copies[name].path != "" || path.Ext(name) != ".tf" && path.Ext(name) != ".tfvars" {
		name += ".tf"
	}
	return name
}

func (t *targets) miss(at diag.Place, fix, reason string) {
	t.unscanned = append(t.unscanned, notScanned(at, fix, reason))
}

func notScanned(at diag.Place, fix, reason string) diag.Diagnostic {
	finding := diag.Errorf(at, "this code was not scanned in full: %s", reason).WithFix("%s", fix)
	finding.Rule = RuleNotScanned
	return finding
}

// plain undoes what an editor on Windows does to a file, and moves no line.
func plain(content []byte) []byte {
	return bytes.ReplaceAll(bytes.TrimPrefix(content, []byte("\ufeff")), []byte("\r\n"), []byte("\n"))
}
