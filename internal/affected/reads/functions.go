package reads

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/rpp-project/rpp/internal/tfcode"
)

func (t *Tracer) function(call *hclsyntax.FunctionCallExpr, in *scope, parts []selector) (texts []string) {
	args, name := call.Args, functionName(call)
	if len(args) == 0 {
		return unknown
	}
	element := selector{kind: anyElement}
	if len(parts) > 0 && parts[0].kind != anyIndex && slices.Contains([]string{"keys", "values", "flatten", "fileset"}, name) {
		return t.list(call, in, parts)
	}
	switch name {
	case "toset":
		if len(parts) > 0 && parts[0].kind == anyIndex {
			parts = then(element, parts[1:])
		}
		return t.texts(args[0], in, parts)
	case "tostring", "tolist", "tomap", "sort", "distinct", "compact", "reverse", "slice", "sensitive", "nonsensitive",
		"pathexpand", "setsubtract", "setintersection":
		return t.texts(args[0], in, parts)
	case "try", "coalesce", "coalescelist", "concat", "merge", "setunion":
		for i, arg := range args {
			if call.ExpandFinal && i == len(args)-1 {
				parts = then(element, parts)
			}
			texts = union(texts, t.texts(arg, in, parts))
		}
		return texts
	case "element", "one":
		return t.texts(args[0], in, then(element, parts))
	case "lookup":
		if len(args) == 3 {
			texts = t.texts(args[2], in, parts)
		}
		return union(texts, t.texts(args[0], in, then(t.index(args[min(1, len(args)-1)], in), parts)))
	case "jsondecode", "yamldecode":
		return t.decoded(args[0], in, parts)
	}
	if !isScalar(parts) || call.ExpandFinal {
		return unknown
	}
	switch {
	case name == "format":
		return t.format(args, in)
	case name == "join" && len(args) == 2:
		return t.join(args[0], args[1], in)
	case name == "file" && len(parts) > 0: // What a file holds is no argument's path.
		return unknown
	}
	return t.edited(name, args, in)
}

func (t *Tracer) list(call *hclsyntax.FunctionCallExpr, in *scope, parts []selector) (texts []string) {
	_, rest := step(parts)
	element := selector{kind: anyElement}
	switch name := functionName(call); {
	case name == "keys":
		return t.texts(call.Args[0], in, then(selector{kind: anyKey}, rest))
	case name == "values":
		return t.texts(call.Args[0], in, then(element, rest))
	case name == "flatten":
		return t.flattened(call.Args[0], in, rest)
	case len(call.Args) != 2:
		return unknown
	}
	for _, dir := range t.texts(call.Args[0], in, nil) {
		for _, glob := range t.texts(call.Args[1], in, nil) {
			texts = union(texts, t.matches(dir, glob))
		}
	}
	return texts
}

// flattened goes down through the lists that are written out. Any other value may be a list or an item.
func (t *Tracer) flattened(expr hclsyntax.Expression, in *scope, parts []selector) (texts []string) {
	switch expr := expr.(type) {
	case *hclsyntax.TupleConsExpr:
		for _, item := range expr.Exprs {
			texts = union(texts, t.flattened(item, in, parts))
		}
		return texts
	case *hclsyntax.ForExpr:
		if expr.KeyExpr == nil {
			return t.flattened(expr.ValExpr, in.loop(expr), parts)
		}
	case *hclsyntax.ObjectConsExpr, *hclsyntax.TemplateExpr:
		return t.texts(expr, in, parts)
	}
	return union(t.texts(expr, in, parts), t.texts(expr, in, then(selector{kind: anyElement}, parts)))
}

// matches lists what fileset gives now. A file that comes later is covered by the pattern itself.
func (t *Tracer) matches(dir, glob string) []string {
	read, ok := t.locateGlob(dir, glob)
	if !ok || read.Kind != Pattern || strings.ContainsAny(dir, "*?[{\\") {
		return []string{glob[:strings.IndexAny(glob+"*", "*?[{\\")] + hole}
	}
	folder, _, _ := tfcode.Resolve(t.FS, path.Clean(read.Path)) // Nothing lies under one that cannot be found.
	start, _ := path.Split(glob[:strings.IndexAny(glob, "*?[{\\")])
	var names []string
	for _, name := range t.under(read.Path) {
		if name = strings.TrimPrefix(name, folder+"/"); doublestar.MatchUnvalidated(read.Glob, name) {
			names = append(names, start+name)
		}
	}
	return union(names, nil)
}

func (t *Tracer) decoded(source hclsyntax.Expression, in *scope, parts []selector) (texts []string) {
	for _, text := range t.texts(source, in, nil) {
		t.steps += len(text) / 64
		if strings.Contains(text, hole) || t.steps > maxPathSteps {
			texts = union(texts, unknown)
			continue
		}
		document, known := t.documents[text]
		if !known {
			document = tfcode.Decode(text)
			t.documents[text] = document
		}
		if document.Type() == cty.NilType {
			texts = union(texts, unknown)
		} else {
			texts = union(texts, t.constant(document, parts))
		}
	}
	return texts
}

var verb = regexp.MustCompile(`%[^a-zA-Z%]*[a-zA-Z%]`)

func (t *Tracer) format(args []hclsyntax.Expression, in *scope) (all []string) {
	for _, layout := range t.texts(args[0], in, nil) {
		texts, rest, done := []string{""}, args[1:], 0
		for _, at := range verb.FindAllStringIndex(layout, -1) {
			value := unknown
			switch found := layout[at[0]:at[1]]; {
			case found == "%%":
				value = []string{"%"}
			case strings.Contains(found, "[") || strings.Contains(layout[:at[0]], hole) || len(rest) == 0:
				rest = nil
			case found == "%s" || found == "%v" || found == "%d":
				value, rest = t.texts(rest[0], in, nil), rest[1:]
			default:
				rest = rest[1:]
			}
			texts, done = t.product(t.product(texts, []string{layout[done:at[0]]}), value), at[1]
		}
		all = union(all, t.product(texts, []string{layout[done:]}))
	}
	return all
}

func (t *Tracer) join(separator, list hclsyntax.Expression, in *scope) []string {
	separators := t.texts(separator, in, nil)
	tuple, ok := list.(*hclsyntax.TupleConsExpr)
	if !ok {
		// The order is not known, but one of the elements comes first.
		return t.product(t.texts(list, in, []selector{{kind: anyElement}}), unknown)
	}
	texts := []string{""}
	for i, item := range tuple.Exprs {
		if i > 0 {
			texts = t.product(texts, separators)
		}
		texts = t.product(texts, t.texts(item, in, nil))
	}
	return texts
}

// edited applies a function of one text, whose other arguments must be known.
func (t *Tracer) edited(name string, args []hclsyntax.Expression, in *scope) (texts []string) {
	arity, known := map[string]int{
		"file": 1, "abspath": 1, "dirname": 1, "basename": 1, "lower": 1, "upper": 1, "trimspace": 1, "chomp": 1,
		"trimprefix": 2, "trimsuffix": 2, "replace": 3,
	}[name]
	if !known || len(args) != arity {
		return unknown
	}
	var others []string
	for _, arg := range args[1:] {
		other := t.texts(arg, in, nil)
		if len(other) != 1 || strings.Contains(other[0], hole) {
			return unknown
		}
		others = append(others, other[0])
	}
	for _, text := range t.texts(args[0], in, nil) {
		texts = append(texts, t.edit(name, text, others))
	}
	return union(texts, nil)
}

func (t *Tracer) edit(name, text string, others []string) string {
	switch name {
	case "file":
		if t.steps += stepsPerFile; t.steps < maxPathSteps {
			if _, src, ok := t.content(text); ok && len(src) <= maxPathSteps*64 {
				return src
			}
		}
	case "abspath":
		if text == "" || text[0] != '/' && text[0] != hole[0] {
			if text = path.Join(top, t.Root, text); !strings.HasPrefix(text, top) {
				return hole
			}
		}
		return text
	case "dirname":
		if dir := path.Dir(text); !strings.Contains(path.Base(text), hole) {
			return dir
		}
		start, _, _ := strings.Cut(text, hole)
		dir, _ := path.Split(start)
		return dir + hole
	case "basename":
		if base := path.Base(text); !strings.Contains(base, hole) && "/"+base != top && !strings.HasPrefix(base, ".") {
			return base
		}
	case "lower":
		return strings.ToLower(text)
	case "upper":
		return strings.ToUpper(text)
	case "trimspace", "chomp":
		return strings.TrimSpace(text)
	case "trimprefix":
		return strings.TrimPrefix(text, others[0])
	case "trimsuffix":
		return strings.TrimSuffix(text, others[0])
	case "replace":
		if !isPattern(others[0]) && strings.Count(text, others[0])*len(others[1]) < maxTextLength {
			return strings.ReplaceAll(text, others[0], others[1])
		}
	}
	return hole
}

// isPattern reports whether replace takes a text for a regular expression.
func isPattern(text string) bool {
	return len(text) > 1 && text[0] == '/' && strings.HasSuffix(text, "/")
}
