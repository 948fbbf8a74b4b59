// Package layout says where a session's files lie, and reads them without following a link that the code made.
package layout

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
)

// The names in Root, beside the code. No command may write to Root itself, so none can put a link in their place.
const (
	HomeDir     = "home"
	TempDir     = "tmp"
	ConfigFile  = "cli.tfrc"
	VarsFile    = "registry.tfvars.json"
	BackendFile = "registry.tfbackend"
	PlanFile    = "saved.tfplan"
)

// The engine's own files in a workspace's folder.
const (
	DataDir      = ".terraform"
	LockFile     = ".terraform.lock.hcl"
	ErroredState = "errored.tfstate"
)

// MaxBytes limits any one file that rpp reads here, and all of a plan's artifacts together.
const MaxBytes = 1 << 30

// Paths locates one session's files.
type Paths struct {
	// Root is the session's private folder, as an absolute path.
	Root string
	// Dir is the workspace's folder in the repository.
	Dir string
}

// CodeDir is where the commit is exported in a session's root.
func CodeDir(root string) string { return filepath.Join(root, "code") }

// InRoot turns a name in Root into a path on this machine.
func (p Paths) InRoot(name string) string { return filepath.Join(p.Root, name) }

// InRepo turns a name in the workspace's folder into a name in the repository.
func (p Paths) InRepo(name string) string { return path.Join(p.Dir, name) }

// OnDisk turns a name in the workspace's folder into a path on this machine.
func (p Paths) OnDisk(name string) string { return filepath.Join(CodeDir(p.Root), p.InRepo(name)) }

// ReadRegular reads a file that the engine or the code left under Root. It refuses a link or a special file.
func (p Paths) ReadRegular(name string) ([]byte, error) {
	root, err := os.OpenRoot(p.Root)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	if err := CheckParents(root, name); err != nil {
		return nil, err
	}
	info, err := root.Lstat(name)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() > MaxBytes {
		return nil, &fs.PathError{Op: "read", Path: name, Err: errors.New("not a regular file of at most 1 GiB")}
	}
	return root.ReadFile(name)
}

// Locate gives a path that the code wrote as a name in the repository. One in HOME starts with "../home". It follows no link.
func (p Paths) Locate(file string) string {
	if rest, inHome := strings.CutPrefix(file, "~/"); inHome {
		file = filepath.Join(p.InRoot(HomeDir), rest)
	}
	if !filepath.IsAbs(file) {
		file = filepath.Join(p.OnDisk("."), file)
	}
	// Both paths are absolute, so this cannot fail.
	name, _ := filepath.Rel(CodeDir(p.Root), file)
	return name
}

// enginesOwn matches what the engine keeps in its folder, beside the modules: the providers, the record of the backend
// and the choice of a CLI workspace.
var enginesOwn = regexp.MustCompile(`^(?i:providers|plugins|plugin_path|environment|\.?terraform\.tfstate[^/]*)(/|$)`)

// IsEnginesOwn reports whether a name in the repository is one that each job's engine makes for itself.
func (p Paths) IsEnginesOwn(name string) bool {
	rest, inside := strings.CutPrefix(name, p.InRepo(DataDir)+"/")
	return inside && enginesOwn.MatchString(rest)
}

// Within reports whether name is dir, or lies under it.
func Within(name, dir string) bool { return name == dir || strings.HasPrefix(name, dir+"/") }

// CheckParents refuses a name under a link, which could lead to a place that was not checked.
func CheckParents(code *os.Root, name string) error {
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if info, err := code.Lstat(dir); err != nil || !info.IsDir() {
			return fmt.Errorf("%s is not in a real folder", name)
		}
	}
	return nil
}

// Words splits a command, or any text, into what could be paths.
func Words(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r <= ' ' || strings.ContainsRune("\"'`;|&<>()=,:@", r) })
}

// SplitHomeOrTemp takes apart a name such as "../home/code.zip". The folder is empty for any other name.
func SplitHomeOrTemp(name string) (folder, rest string) {
	for _, folder := range []string{HomeDir, TempDir} {
		if rest, ok := strings.CutPrefix(name, "../"+folder+"/"); ok {
			return folder, rest
		}
	}
	return "", name
}

// IsOutside reports whether a path is outside the repository, HOME and TMPDIR, where the sandbox allows no writing.
func (p Paths) IsOutside(file string) bool {
	name := p.Locate(file)
	folder, _ := SplitHomeOrTemp(name + "/")
	return Within(name, "..") && folder == "" && file != os.DevNull
}

// deniedPath matches the wording of Go, the shells and coreutils, and then that of Python and Node.
var deniedPath = regexp.MustCompile(`(?i)([^\s'"‘]+?)['"’]?: permission denied|permission denied(?::|, \w+) '([^']+)'`)

// DeniedPaths lists the paths of the "permission denied" errors in a command's output.
func DeniedPaths(output string) (paths []string) {
	for _, match := range deniedPath.FindAllStringSubmatch(output, -1) {
		paths = append(paths, match[1]+match[2])
	}
	return paths
}
