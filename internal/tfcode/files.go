// Package tfcode reads Terraform code as the workspace's engine would.
//
// Code comes from an fs.FS that is rooted at the repository and implements fs.ReadLinkFS. The package follows links
// itself, and never out of the repository. No message quotes the code, which could hold a secret.
//
// A Module is one folder. A Tree is a workspace's root and the modules that it calls, and Node.Follow says where a call
// leads. Effect is the table of what runs a program.
package tfcode

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/registry"
)

// ConfigFiles picks, from the names of a folder's files, those that the engine reads, in the order that it merges them.
func ConfigFiles(names []string, engine registry.Engine) []string {
	var primary, overrides []string
	sorted := slices.Sorted(slices.Values(names))
	for _, name := range sorted {
		stem, extension := splitName(name)
		// Editors' backups, "x.tf~" and "#x.tf#", have another extension.
		if extension == "" || strings.HasPrefix(name, ".") {
			continue
		}
		if IsTofuFile(name) {
			if engine != registry.OpenTofu {
				continue
			}
		} else if engine == registry.OpenTofu {
			if _, shadowed := slices.BinarySearch(sorted, stem+strings.Replace(extension, ".tf", ".tofu", 1)); shadowed {
				continue
			}
		}
		if isOverride(name) {
			overrides = append(overrides, name)
		} else {
			primary = append(primary, name)
		}
	}
	return append(primary, overrides...)
}

// UnitFile makes a folder a Terragrunt unit.
const UnitFile = "terragrunt.hcl"

// LacksCode reports whether a workspace's folder is gone, or has only such files as a README left in it.
func LacksCode(tree fs.FS, workspace *registry.Workspace) bool {
	names, err := fileNames(tree, workspace.OwnDir())
	switch {
	case err != nil:
		return errors.Is(err, fs.ErrNotExist)
	case workspace.Terragrunt:
		return !slices.Contains(names, UnitFile) && !slices.Contains(names, UnitFile+".json")
	}
	return len(ConfigFiles(names, workspace.Engine)) == 0
}

// IsCode reports whether a file is named as either engine's code is.
func IsCode(name string) bool {
	_, extension := splitName(name)
	return extension != ""
}

func splitName(name string) (stem, extension string) {
	for _, extension := range []string{".tf", ".tf.json", ".tofu", ".tofu.json"} {
		if stem, ok := strings.CutSuffix(name, extension); ok {
			return stem, extension
		}
	}
	return name, ""
}

func isOverride(name string) bool {
	stem, _ := splitName(path.Base(name))
	return stem == "override" || strings.HasSuffix(stem, "_override")
}

// fileContent is a file's content, and the way to it.
type fileContent struct {
	content  []byte
	realPath string
	links    []string
}

var errNotFile = errors.New("it is not a file")

// read stops one byte past the size limit, which is enough for the parser to refuse the file.
func read(fsys fs.FS, name string) (src fileContent, err error) {
	if src.realPath, src.links, err = Resolve(fsys, name); err != nil {
		return src, err
	}
	info, err := fs.Lstat(fsys, src.realPath)
	if err != nil {
		return src, err
	}
	if !info.Mode().IsRegular() {
		return src, errNotFile
	}
	// An index reads whole files from git, within a limit of its own.
	if _, isIndex := fsys.(Index); isIndex {
		src.content, err = fs.ReadFile(fsys, src.realPath)
		return src, err
	}
	file, err := fsys.Open(src.realPath)
	if err != nil {
		return src, err
	}
	defer file.Close()
	src.content, err = io.ReadAll(io.LimitReader(file, MaxFileSize+1))
	return src, err
}

// ReadFile reads a file within the parser's limit of size, and follows no link out of the repository.
func ReadFile(fsys fs.FS, name string) ([]byte, error) {
	src, err := read(fsys, name)
	if err == nil && len(src.content) > MaxFileSize {
		return nil, fmt.Errorf("it is larger than %d MiB", MaxFileSize>>20)
	}
	return src.content, err
}

func unreadable(name string, links []string, err error) diag.Diagnostic {
	if errors.Is(err, fs.ErrNotExist) {
		err = errors.New("it does not exist")
		if len(links) > 0 {
			err = errors.New("it goes through a link to something that does not exist")
		}
	}
	problem := diag.Errorf(diag.Place{File: name}, "cannot read %s: %v", name, err)
	if len(links) > 0 {
		return problem.WithFix("Make the link %s a relative one, to something inside the repository.", links[len(links)-1])
	}
	return problem.WithFix("Add it, or correct the path that names it.")
}
