package policy

import (
	"encoding/json"
	"io/fs"
	"path"
	"regexp"
	"strings"

	"github.com/zclconf/go-cty/cty"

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
	code    fs.FS
	ws      *registry.Workspace
	planned map[string]bool
	modules map[string]*module
}

// module is the blocks of one folder, by their addresses in it.
type module struct {
	blocks map[string]diag.Place
	// children holds the folder of each call whose source is in the repository.
	children map[string]string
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
	l := &locator{code: code, ws: ws, planned: map[string]bool{}, modules: map[string]*module{}}
	for _, change := range parsed.Changes {
		l.planned[withoutKeys(change.Address)] = true
	}
	return l, nil
}

func withoutKeys(address string) string { return instanceKeys.ReplaceAllString(address, "") }

// find gives the place of the address, or else of the first one in the text. What has no block, such as a resource
// whose code was removed, is placed at the nearest module call, or at the top of the workspace.
func (l *locator) find(address, text string) diag.Place {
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
	return l.module(l.ws.Dir).top
}

// walk follows an address through the modules in the repository, and says whether it met any block.
func (l *locator) walk(parts []string) (place diag.Place, found bool) {
	current := l.module(l.ws.Dir)
	for place = current.top; len(parts) >= 2; parts = parts[2:] {
		length := 2
		if parts[0] == "data" && len(parts) > 2 {
			length = 3
		}
		name := strings.Join(parts[:length], ".")
		if block, ok := current.blocks[name]; ok {
			place, found = block, true
		}
		dir, local := current.children[name]
		if !local {
			break
		}
		current = l.module(dir)
	}
	return place, found
}

func (l *locator) module(dir string) *module {
	if known, ok := l.modules[dir]; ok {
		return known
	}
	// The engine has planned this code. What cannot be read here only makes a place less exact.
	code, _ := tfcode.LoadModule(l.code, dir, l.ws.Engine)
	m := &module{blocks: map[string]diag.Place{}, children: map[string]string{}, top: diag.Place{File: dir}}
	l.modules[dir] = m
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
	for _, call := range code.Calls {
		if source := localSource(call); source != "" {
			m.children["module."+call.Name] = path.Join(code.Dir, source)
		}
	}
	return m
}

func localSource(call *tfcode.Call) string {
	argument := call.Arguments["source"]
	if argument == nil {
		return ""
	}
	value, known := tfcode.Literal(argument.Expr)
	if !known || value.IsNull() || value.Type() != cty.String {
		return ""
	}
	source := strings.ReplaceAll(value.AsString(), `\`, "/")
	if !strings.HasPrefix(source, "./") && !strings.HasPrefix(source, "../") {
		return ""
	}
	return source
}
