package identity

import (
	"fmt"
	"io/fs"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/tfcode"
)

// code is a root and the modules that init installed. The plan's JSON would not do: it has no locals.
type code struct {
	tree      *tfcode.Tree
	workspace *registry.Workspace
	// sources are the data blocks that gave the plan's identity.
	sources    map[blockAddress]bool
	folders    map[string]*folder
	holdsCache map[expressionKey]bool
}

// folder is a module's code, with its blocks by name. An override adds a block to a name.
type folder struct {
	*tfcode.Module
	blocks map[string][]*hcl.Block
	calls  map[string]*tfcode.Call
}

// expression is an expression in one module of the tree, since many can share a folder.
type expression struct {
	module string
	hcl.Expression
}

// expressionKey tells expressions apart by their place, since one in JSON is made anew at each reading.
type expressionKey struct {
	module string
	at     hcl.Range
}

func (e expression) key() expressionKey { return expressionKey{e.module, e.Range()} }

func loadCode(files fs.FS, workspace *registry.Workspace, sources map[blockAddress]bool) (*code, error) {
	tree := tfcode.LoadTree(files, workspace)
	if err := tree.ReadInstalled(); err != nil {
		return nil, fmt.Errorf("read the list of installed modules: %w", err)
	}
	return &code{tree, workspace, sources, map[string]*folder{}, map[expressionKey]bool{}}, nil
}

func (c *code) folder(module string) *folder {
	dir, installed := c.tree.InstalledDir(module)
	if known := c.folders[dir]; known != nil {
		return known
	}
	f := &folder{&tfcode.Module{}, map[string][]*hcl.Block{}, map[string]*tfcode.Call{}}
	if module == "" {
		f.Module = c.tree.Root
	} else if installed {
		// The guard has refused code that cannot be read, and a block that is not found is in doubt.
		f.Module = c.tree.Module(dir)
	}
	for _, file := range f.Files {
		for _, block := range file.Blocks {
			name := strings.TrimPrefix(strings.Join(append([]string{block.Type}, block.Labels...), "."), "resource.")
			f.blocks[name] = append(f.blocks[name], block)
		}
	}
	for _, call := range f.Calls {
		f.calls[call.Name] = call
	}
	c.folders[dir] = f
	return f
}

func (c *code) blocks(at blockAddress) []*hcl.Block { return c.folder(at.module).blocks[at.name] }

// caller gives the module that calls one, and the call. The root has none.
func (c *code) caller(module string) (string, *tfcode.Call) {
	parent, name := tfcode.SplitKey(module)
	return parent, c.folder(parent).calls[name]
}

func (c *code) isDownloaded(module string) bool {
	dir, _ := c.tree.InstalledDir(module)
	return strings.Contains(dir, "/.terraform/")
}

// argument gives what a call passes under a name.
func (c *code) argument(module, name string) (expression, bool) {
	if parent, call := c.caller(module); call != nil && call.Arguments[name] != nil {
		return expression{parent, call.Arguments[name].Expr}, true
	}
	return expression{}, false
}

// place is the block, or else the nearest call that is in the repository, where a fix would go.
func (c *code) place(at blockAddress) diag.Place {
	place := diag.Place{File: c.workspace.Dir}
	if blocks := c.blocks(at); len(blocks) > 0 {
		place = tfcode.Place(blocks[0].DefRange)
	}
	for module := at.module; module != "" && c.isDownloaded(module); {
		var call *tfcode.Call
		if module, call = c.caller(module); call != nil {
			place = call.Place
		}
	}
	return place
}

// namesOf gives a reference's names without its indexes, as in data, aws_caller_identity, me, arn.
func namesOf(reference hcl.Traversal) []string {
	names := []string{reference.RootName()}
	for _, step := range reference {
		if attribute, ok := step.(hcl.TraverseAttr); ok {
			names = append(names, attribute.Name)
		}
	}
	return names
}

// isIdentity reports whether a reference is to a source of the identity, and not only to its account.
func (c *code) isIdentity(module string, names []string) bool {
	if len(names) < 3 || !c.sources[blockAddress{module, strings.Join(names[:3], ".")}] {
		return false
	}
	return len(names) == 3 || names[1] != callerType || names[3] != "account_id" && names[3] != "id"
}
