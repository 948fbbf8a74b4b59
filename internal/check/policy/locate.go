package policy

import (
	"encoding/json"
	"io/fs"
	"regexp"
	"strings"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/tfcode"
)

const (
	identifier  = `[\pL_][\pL\pN_-]*`
	instanceKey = `\[(?:\d+|"(?:[^"\\]|\\.)*")\]`
)

var (
	instanceKeys = regexp.MustCompile(instanceKey)
	dottedName   = regexp.MustCompile(identifier + `(?:\.` + identifier + `|` + instanceKey + `)+`)
)

// locator finds the block that a finding is about.
type locator struct {
	code fs.FS
	ws   *registry.Workspace
	// tree is nil until a finding needs a place.
	tree    *tfcode.Tree
	planned map[string]bool
	modules map[*tfcode.Module]*module
}

// module is the blocks of one folder, by their addresses in it.
type module struct {
	blocks map[string]diag.Place
	// top stands for the module when no block does.
	top diag.Place
}

func newLocator(plan []byte, code fs.FS, ws *registry.Workspace) (*locator, error) {
	var parsed struct {
		Version string `json:"format_version"`
		Changes []struct {
			Address string `json:"address"`
		} `json:"resource_changes"`
	}
	if json.Unmarshal(plan, &parsed) != nil || parsed.Version == "" {
		return nil, cannotRun("Plan again.", "the plan is not the output of `show -json`")
	}
	l := &locator{code: code, ws: ws, planned: map[string]bool{}, modules: map[*tfcode.Module]*module{}}
	for _, change := range parsed.Changes {
		l.planned[withoutKeys(change.Address)] = true
	}
	return l, nil
}

func withoutKeys(address string) string { return instanceKeys.ReplaceAllString(address, "") }

// find gives the place of the address, or else of the first one in the text. What has no block, such as a resource
// whose code was removed, is placed at the nearest module call, or at the top of the workspace.
func (l *locator) find(address, text string) diag.Place {
	if l.tree == nil {
		l.tree = tfcode.LoadTree(l.code, l.ws)
	}
	for _, name := range append([]string{address}, dottedName.FindAllString(text, -1)...) {
		parts := strings.Split(withoutKeys(name), ".")
		// The name may go on to an attribute.
		for end := len(parts); end >= 2; end-- {
			if l.planned[strings.Join(parts[:end], ".")] {
				place, _ := l.walk(parts[:end])
				return place
			}
		}
		if place, found := l.walk(parts); found {
			return place
		}
	}
	return l.module(l.tree.Root).top
}

// walk follows an address through the modules in the repository, and says whether it met any block.
func (l *locator) walk(parts []string) (place diag.Place, found bool) {
	current := l.tree.RootNode(registry.Plan, nil)
	for place = l.module(l.tree.Root).top; len(parts) >= 2; parts = parts[2:] {
		length := 2
		if parts[0] == "data" && len(parts) > 2 {
			length = 3
		}
		name := strings.Join(parts[:length], ".")
		if block, ok := l.module(current.Module).blocks[name]; ok {
			place, found = block, true
		}
		if current = l.callee(current, name); current == nil {
			break
		}
	}
	return place, found
}

// callee gives the local module that a call leads to, or nil.
func (l *locator) callee(caller *tfcode.Node, address string) *tfcode.Node {
	for _, call := range caller.Calls {
		if "module."+call.Name != address {
			continue
		}
		if target := caller.Follow(call); target.IsLocal() {
			return caller.Child(call, l.tree.Module(target.Dir), nil)
		}
	}
	return nil
}

// module indexes a module's blocks. The engine has planned this code, so what rpp cannot read only makes a place less exact.
func (l *locator) module(code *tfcode.Module) *module {
	if known, ok := l.modules[code]; ok {
		return known
	}
	m := &module{blocks: map[string]diag.Place{}, top: diag.Place{File: l.ws.Dir}}
	l.modules[code] = m
	if code.Backend != nil {
		m.top = tfcode.Place(code.Backend.DefRange)
	} else if len(code.Files) > 0 {
		m.top = diag.Place{File: code.Files[0].Path, Line: 1}
	}
	for _, file := range code.Files {
		for _, block := range file.Blocks {
			name := strings.TrimPrefix(block.Type+"."+strings.Join(block.Labels, "."), "resource.")
			if _, overridden := m.blocks[name]; !overridden {
				m.blocks[name] = tfcode.Place(block.DefRange)
			}
		}
	}
	return m
}
