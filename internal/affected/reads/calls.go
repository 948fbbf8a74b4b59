package reads

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/rpp-project/rpp/internal/tfcode"
)

// maxTemplateDepth is how far templates may render one another.
const maxTemplateDepth = 16

// callFinder walks an expression with the names that its loops bind.
type callFinder struct {
	*Tracer
	loops []*hclsyntax.ForExpr
	outer []*scope
	in    *scope
}

// calls records what the file functions in an expression read.
func (t *Tracer) calls(expr hclsyntax.Expression, in *scope) {
	_ = hclsyntax.Walk(expr, &callFinder{Tracer: t, in: in})
}

func (f *callFinder) Enter(node hclsyntax.Node) hcl.Diagnostics {
	switch node := node.(type) {
	case *hclsyntax.ForExpr:
		f.loops = append(f.loops, node)
	case hclsyntax.ChildScope:
		f.outer, f.in = append(f.outer, f.in), f.in.loop(f.loops[len(f.loops)-1])
	case *hclsyntax.FunctionCallExpr:
		if IsFunction(functionName(node)) && len(node.Args) > 0 {
			f.call(node, f.in)
		}
	}
	return nil
}

func (f *callFinder) Exit(node hclsyntax.Node) hcl.Diagnostics {
	switch node.(type) {
	case *hclsyntax.ForExpr:
		f.loops = f.loops[:len(f.loops)-1]
	case hclsyntax.ChildScope:
		f.outer, f.in = f.outer[:len(f.outer)-1], f.outer[len(f.outer)-1]
	}
	return nil
}

func (t *Tracer) call(call *hclsyntax.FunctionCallExpr, in *scope) {
	name := functionName(call)
	if call.ExpandFinal {
		t.record(Read{Kind: Unknown}, call, in)
		return
	}
	for _, text := range t.start(call.Args[0], in) {
		if name == "templatestring" {
			if text == hole {
				t.record(Read{Kind: Unknown}, call, in)
			}
			t.template(call.Range().Filename, []byte(text), call, in)
			continue
		}
		if name == "fileset" && len(call.Args) == 2 {
			t.fileset(text, call, in)
			continue
		}
		read, ok := t.locate(text)
		if !ok {
			continue
		}
		t.record(read, call, in)
		if name == "templatefile" && read.Kind != Unknown {
			t.templatesAt(read, call, in)
		}
	}
}

func (t *Tracer) fileset(dir string, call *hclsyntax.FunctionCallExpr, in *scope) {
	for _, glob := range t.start(call.Args[1], in) {
		if read, ok := t.locateGlob(dir, glob); ok {
			t.record(read, call, in)
		}
	}
}

// locateGlob splits a pattern into the folder that it names and the rest.
func (t *Tracer) locateGlob(dir, glob string) (Read, bool) {
	if dir == "" {
		dir = "."
	}
	whole := dir + "/" + glob
	wild := strings.IndexAny(whole, "*?[{\\")
	if wild < 0 {
		return t.locate(whole)
	}
	if strings.Contains(whole, hole) || strings.Contains(whole[wild:], "..") {
		return t.locate(whole[:wild] + hole + strings.NewReplacer("{", "/", ",", "/").Replace(whole[wild:]))
	}
	folder, _ := path.Split(whole[:wild])
	read, ok := t.locate(folder)
	if read.Kind == Exact {
		read.Kind, read.Glob = Pattern, path.Clean(whole[len(folder):])
	}
	return read, ok
}

func (t *Tracer) templatesAt(read Read, call *hclsyntax.FunctionCallExpr, in *scope) {
	names := []string{read.Path}
	if read.Kind == Prefix {
		names = t.under(read.Path)
	}
	for _, name := range names {
		if t.allSteps > maxWorkspaceSteps {
			t.record(Read{Kind: Unknown}, call, in)
			return
		}
		// Code under a prefix is no template, though its strings would read as one.
		if read.Kind == Prefix && path.Ext(name) == ".tf" {
			continue
		}
		if resolved, src, ok := t.contentAt(name); ok {
			t.template(resolved, []byte(src), call, in)
		}
	}
}

// template finds the reads in a template. Its paths start at the root, as those of its caller do.
func (t *Tracer) template(name string, src []byte, call *hclsyntax.FunctionCallExpr, in *scope) {
	if !bytes.Contains(src, []byte("file")) && !bytes.Contains(src, []byte("templatestring")) {
		return
	}
	t.allSteps += stepsPerFile + len(src)/8
	if len(t.templates) >= maxTemplateDepth || slices.Contains(t.templates, name) || t.allSteps > maxWorkspaceSteps {
		t.record(Read{Kind: Unknown}, call, in)
		return
	}
	if template, ok := tfcode.ParseTemplate(name, src); ok && len(call.Args) == 2 {
		t.templates = append(t.templates, name)
		t.calls(template, &scope{dir: in.dir, given: &binding{expr: call.Args[1], in: in}})
		t.templates = t.templates[:len(t.templates)-1]
	}
}
