package backend

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/tfcode"
)

// Name is the check's name.
const Name = "backend"

const emptyBlock = "terraform {\n  backend \"s3\" {}\n}\n"

// Check reports every way in which a workspace's code differs from the registry about its state.
func Check(fsys fs.FS, reg *registry.Registry, workspace *registry.Workspace) diag.List {
	tree := tfcode.LoadTree(fsys, workspace)
	root, found := tree.Root, tree.Root.Problems
	if root.Backend != nil {
		found = append(found, checkBlock(tree, reg, workspace)...)
	} else if !found.HasErrors() {
		found = append(found, missingBackend(root, workspace))
	}
	for _, block := range root.Encryption {
		found = append(found, diag.Errorf(tfcode.Place(block.DefRange), "an encryption block changes who can read the state and the plan").
			WithFix("Decrypt the state and remove the block. rpp encrypts the state with the registry's state.kms_key."))
	}
	found = append(found, checkFolder(fsys, root.Dir, workspace)...)
	for i := range found {
		found[i].Check = Name
	}
	return found.Sorted()
}

func missingBackend(root *tfcode.Module, workspace *registry.Workspace) diag.Diagnostic {
	if len(root.Files) == 0 {
		return diag.Errorf(diag.Place{File: workspace.Dir}, "%s holds no code that %s reads, so a plan would destroy all of %s",
			workspace.Dir, workspace.Engine, workspace.Name).
			WithFix("Restore the code, or correct the workspace's dir or engine in the registry.")
	}
	if workspace.Unit != "" {
		return diag.Errorf(diag.Place{File: path.Join(workspace.Unit, tfcode.UnitFile), Line: 1}, "the unit has no remote_state and its module no backend block, so a run by hand would keep its own state").
			WithFix("Include the file that has remote_state, or add a block with the s3 backend.")
	}
	return diag.Errorf(diag.Place{File: root.Files[0].Path, Line: 1}, "%s has no backend block, so a run by hand would keep its own state", workspace.Dir).
		WithFix("Add an s3 backend. rpp supplies its values.").WithSnippet(emptyBlock)
}

func checkBlock(tree *tfcode.Tree, reg *registry.Registry, workspace *registry.Workspace) diag.List {
	root := tree.Root
	at := tfcode.Place(root.Backend.DefRange)
	const fix = "Move the state to the registry's bucket, and use an s3 backend. rpp supplies its values."
	if root.Backend.Type == "cloud" {
		return diag.List{diag.Errorf(at, "a cloud block keeps the state in HCP Terraform").WithFix(fix).WithSnippet(emptyBlock)}
	}
	if kind := root.Backend.Labels[0]; kind != "s3" {
		return diag.List{diag.Errorf(at, "the backend is %.40q, not \"s3\"", kind).WithFix(fix).WithSnippet(emptyBlock)}
	}
	arguments, found := readArguments(tree, workspace)
	block := s3Block{reg: reg, workspace: workspace, arguments: arguments}
	for _, argument := range arguments {
		found = append(found, block.check(argument)...)
	}
	return found
}

// IsLocalState reports whether a file or folder of this name is where the engine keeps a local state, or records which state it uses.
func IsLocalState(name string) bool {
	return slices.Contains([]string{".terraform", "terraform.tfstate", "terraform.tfstate.backup", "terraform.tfstate.d"}, name)
}

func checkFolder(fsys fs.FS, dir string, workspace *registry.Workspace) (found diag.List) {
	// Loading the module has reported a folder that cannot be read.
	entries, _ := fs.ReadDir(fsys, dir)
	for _, entry := range entries {
		at := diag.Place{File: path.Join(dir, entry.Name())}
		switch name := entry.Name(); {
		case IsLocalState(name):
			found = append(found, diag.Errorf(at, "%s is committed, and can give Terraform another state than the registry's", name).
				WithFix("Remove it with `git rm -r --cached`, and add it to .gitignore. Replace any secret that it held."))
		case strings.TrimSuffix(name, ".json") == tfcode.UnitFile && !workspace.Terragrunt:
			found = append(found, diag.Errorf(at, "the registry does not make %s a Terragrunt unit, so the backend and inputs in %s would be ignored", workspace.Name, name).
				WithFix("Remove the file, or change the registry:").WithSnippet(s3Block{workspace: workspace}.snippet("terragrunt: true")))
		}
	}
	return found
}
