package reads

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/rpp-project/rpp/internal/tfcode"
)

// scope holds the names that an expression can use.
type scope struct {
	dir     string
	outer   *scope
	name    string
	binding binding
	// given holds a template's variables, which are all that it sees.
	given *binding
}

// binding is a name for a part of an expression.
type binding struct {
	expr hclsyntax.Expression
	in   *scope
	part selector
	// pair says that the name has a key and a value, as "each" has.
	pair bool
}

func (s *scope) with(name string, b binding) *scope {
	return &scope{dir: s.dir, outer: s, name: name, binding: b, given: s.given}
}

func (s *scope) loop(loop *hclsyntax.ForExpr) *scope {
	return s.with(loop.KeyVar, binding{expr: loop.CollExpr, in: s, part: selector{kind: anyIndex}}).
		with(loop.ValVar, binding{expr: loop.CollExpr, in: s, part: selector{kind: anyElement}})
}

func blockScope(dir string, body hcl.Body) *scope {
	in := &scope{dir: dir}
	if each, _ := tfcode.Attribute(body, "for_each"); each != nil {
		return in.with("each", binding{expr: native(each.Expr), in: in, pair: true})
	}
	return in
}

func (t *Tracer) reference(root string, in *scope, parts []selector) []string {
	for at := in; at != nil; at = at.outer {
		if at.name == root {
			return t.bound(at.binding, parts)
		}
	}
	if in.given != nil {
		return t.texts(in.given.expr, in.given.in, then(selector{name: root}, parts))
	}
	if len(parts) == 0 || parts[0].kind != byName {
		return unknown
	}
	name, rest := parts[0].name, parts[1:]
	switch root {
	case "path":
		return t.pathValue(name, in.dir)
	case "terraform", "tofu", "count", "self", "each":
		return unknown
	case "local":
		if local := t.Load(in.dir).Locals[name]; local != nil {
			return t.texts(native(local.Expr), &scope{dir: in.dir}, rest)
		}
		return unknown
	case "var":
		return t.variable(in.dir, name, rest)
	case "module":
		return t.output(in.dir, name, rest)
	case "data":
		if len(rest) == 0 {
			return unknown
		}
		return t.blockArgument(in.dir, "data", []string{name, rest[0].name}, rest[1:])
	}
	return t.blockArgument(in.dir, "resource", []string{root, name}, rest)
}

func (t *Tracer) bound(b binding, parts []selector) []string {
	switch {
	case !b.pair:
		return t.texts(b.expr, b.in, then(b.part, parts))
	case len(parts) > 0 && parts[0].name == "key":
		return t.texts(b.expr, b.in, then(selector{kind: anyKey}, parts[1:]))
	case len(parts) > 0 && parts[0].name == "value":
		return t.texts(b.expr, b.in, then(selector{kind: anyElement}, parts[1:]))
	}
	return unknown
}

func (t *Tracer) pathValue(name, dir string) []string {
	if name == "cwd" {
		return []string{path.Join(top, t.Root)}
	}
	if name == "root" || dir == t.Root {
		return []string{"."}
	}
	relative, err := filepath.Rel(t.Root, dir)
	if err != nil {
		return unknown
	}
	if !strings.HasPrefix(relative, "../") {
		relative = "./" + relative
	}
	return []string{relative}
}

func localSource(expr hcl.Expression) (string, bool) {
	value, ok := tfcode.Literal(expr)
	if !ok || !isText(value) {
		return "", false
	}
	return tfcode.Source(value.AsString()).Local()
}

// callees gives the real folders of the local modules that a call leads to.
func (t *Tracer) callees(caller string, call *tfcode.Call) []string {
	t.steps++
	dirs, known := t.called[call]
	if !known {
		dirs = t.findCallees(caller, call)
		t.called[call] = dirs
	}
	return dirs
}

func (t *Tracer) findCallees(caller string, call *tfcode.Call) (dirs []string) {
	argument := call.Arguments["source"]
	if argument == nil {
		return nil
	}
	if source, local := localSource(argument.Expr); local {
		if dir, _, err := tfcode.Resolve(t.FS, path.Join(caller, source)); err == nil {
			return []string{dir}
		}
	}
	for _, chosen := range t.Calls {
		if chosen.Caller == caller && chosen.Name == call.Name && chosen.Err == nil {
			dirs = append(dirs, chosen.Dir)
		}
	}
	return dirs
}

func (t *Tracer) output(dir, name string, parts []selector) (texts []string) {
	for _, call := range t.Load(dir).Calls {
		if call.Name != name {
			continue
		}
		if (call.Arguments["for_each"] != nil || call.Arguments["count"] != nil) && len(parts) > 0 {
			parts = parts[1:]
		}
		callees := t.callees(dir, call)
		if len(callees) == 0 || len(parts) == 0 {
			break
		}
		for _, callee := range callees {
			texts = union(texts, t.blockArgument(callee, "output", []string{parts[0].name}, then(selector{name: "value"}, parts[1:])))
		}
		return texts
	}
	return unknown
}

// blockArgument follows a reference to an argument that the code sets, such as an archive's output_path.
func (t *Tracer) blockArgument(dir, blockType string, labels []string, parts []selector) (texts []string) {
	found := false
	for _, file := range t.Load(dir).Files {
		for _, block := range file.Blocks {
			if block.Type != blockType || !slices.Equal(block.Labels, labels) {
				continue
			}
			attributes, _, _ := tfcode.Contents(block.Body)
			rest := parts
			if (attributes["for_each"] != nil || attributes["count"] != nil) && len(rest) > 0 {
				rest = rest[1:]
			}
			if len(rest) > 0 && attributes[rest[0].name] != nil {
				found = true
				texts = union(texts, t.texts(native(attributes[rest[0].name].Expr), blockScope(dir, block.Body), rest[1:]))
			}
		}
	}
	if !found {
		return unknown
	}
	return texts
}
