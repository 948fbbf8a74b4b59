package tgcode

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/tfcode"
)

// file is one of Terragrunt's. All units share it.
type file struct {
	name string
	src  []byte
	// body is empty if the file does not parse.
	body        *hclsyntax.Body
	expressions map[*hclsyntax.Attribute]*expression
	problems    diag.List
	// data is its value, once it has been found to be the same for every unit.
	data atomic.Pointer[cty.Value]
}

// expression is an attribute's, in which each call has a name of its own, and each loop calls a function with its
// collection and its condition. HCL tells a function neither its place nor that a loop was passed over.
type expression struct {
	hclsyntax.Expression
	// constant is its value, if it refers to nothing and calls nothing.
	constant   cty.Value
	references []hcl.Traversal
	calls      []call
	loops      []loop
}

type call struct {
	name string
	node *hclsyntax.FunctionCallExpr
}

type loop struct {
	node *hclsyntax.ForExpr
	// over and when are the functions around its collection and its condition. when may be nil.
	over, when *hclsyntax.FunctionCallExpr
	// references are those of its body.
	references []hcl.Traversal
}

// Parsed is a file that was parsed ahead of its reading.
type Parsed struct{ file *file }

// Parse parses a file, for a file system to hand over as a ParsedFS.
func Parse(name string, src []byte) Parsed { return Parsed{parse(name, src)} }

// ParsedFS is a file system that has some files parsed. It gives the zero value for any other.
type ParsedFS interface {
	Parsed(name string) Parsed
}

// maxKeptFiles bounds the memory that syntax trees take.
const maxKeptFiles = 256

var kept = struct {
	sync.Mutex
	files map[string]*file
}{files: map[string]*file{}}

// parsed keeps a file that other units may read too.
func parsed(name string, src []byte, shared bool) *file {
	if !shared {
		return parse(name, src)
	}
	kept.Lock()
	f := kept.files[name]
	kept.Unlock()
	if f != nil && bytes.Equal(f.src, src) {
		return f
	}
	f = parse(name, src)
	kept.Lock()
	defer kept.Unlock()
	if len(kept.files) >= maxKeptFiles {
		clear(kept.files)
	}
	kept.files[name] = f
	return f
}

func parse(name string, src []byte) *file {
	f := &file{name: name, src: src, body: &hclsyntax.Body{}, expressions: map[*hclsyntax.Attribute]*expression{}}
	if strings.HasSuffix(name, ".json") {
		f.problems = diag.List{diag.Errorf(diag.Place{File: name}, "rpp reads Terragrunt's files only in HCL's native syntax").
			WithFix("Write it as an .hcl file. Read plain data with jsondecode(file(…)).")}
		return f
	}
	body, problems := tfcode.ParseSettings(name, src)
	for _, problem := range problems {
		f.problems = append(f.problems, problem.WithFix("%s", strings.Replace(problem.Fix, "terraform validate", "terragrunt hcl validate", 1)))
	}
	if !problems.HasErrors() {
		f.body = body.(*hclsyntax.Body)
		f.addBody(f.body)
	}
	return f
}

func (f *file) addBody(body *hclsyntax.Body) {
	for _, attribute := range body.Attributes {
		f.expressions[attribute] = prepare(attribute.Expr)
	}
	for _, block := range body.Blocks {
		f.addBody(block.Body)
	}
}

func prepare(expr hclsyntax.Expression) *expression {
	e := &expression{Expression: expr, references: expr.Variables()}
	_ = hclsyntax.VisitAll(expr, func(node hclsyntax.Node) hcl.Diagnostics {
		switch node := node.(type) {
		case *hclsyntax.FunctionCallExpr:
			e.calls = append(e.calls, call{node.Name, node})
		case *hclsyntax.ForExpr:
			e.loops = append(e.loops, loop{node: node})
		case *hclsyntax.LiteralValueExpr:
			// A number such as 1e999999999 takes minutes to write out.
			node.Val = bounded(node.Val, tfcode.MaxFileSize)
		}
		return nil
	})
	if len(e.references)+len(e.calls)+len(e.loops) == 0 {
		value, _ := expr.Value(nil)
		e.constant = bounded(value, maxValueSize)
	}
	names := 0
	name := func() string { names++; return strconv.Itoa(names) }
	around := func(inner hclsyntax.Expression) *hclsyntax.FunctionCallExpr {
		return &hclsyntax.FunctionCallExpr{Name: name(), Args: []hclsyntax.Expression{inner}, NameRange: inner.Range(), CloseParenRange: inner.Range()}
	}
	for _, c := range e.calls {
		c.node.Name = name()
	}
	for i := range e.loops {
		l := &e.loops[i]
		for _, part := range l.body() {
			l.references = append(l.references, part.Variables()...)
		}
		l.over = around(l.node.CollExpr)
		if l.node.CollExpr = l.over; l.node.CondExpr != nil {
			l.when = around(l.node.CondExpr)
			l.node.CondExpr = l.when
		}
	}
	return e
}

func (l loop) body() (parts []hclsyntax.Expression) {
	for _, part := range []hclsyntax.Expression{l.node.CondExpr, l.node.KeyExpr, l.node.ValExpr} {
		if part != nil {
			parts = append(parts, part)
		}
	}
	return parts
}

func (f *file) blocks(kind string) (found []*hclsyntax.Block) {
	for _, block := range f.body.Blocks {
		if block.Type == kind {
			found = append(found, block)
		}
	}
	return found
}

// isData reports whether it has only locals and inputs, and calls no function.
func (f *file) isData() bool {
	for _, e := range f.expressions {
		if len(e.calls) > 0 {
			return false
		}
	}
	return len(f.blocks("locals")) == len(f.body.Blocks)
}

// readsNothing knows only the functions with which a state's key is commonly made.
func (f *file) readsNothing(body *hclsyntax.Body) bool {
	for _, attribute := range body.Attributes {
		if slices.ContainsFunc(f.expressions[attribute].calls, func(c call) bool { return !slices.Contains(keyFunctions, c.name) }) {
			return false
		}
	}
	return len(body.Blocks) == 0
}

var keyFunctions = strings.Fields("path_relative_to_include get_path_from_repo_root get_aws_account_id basename dirname format lower replace")

func label(block *hclsyntax.Block) string { return strings.Join(block.Labels, ".") }
