package reads

import (
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/rpp-project/rpp/internal/tfcode"
)

// IsFunction reports whether a function reads a file, or a template that may.
func IsFunction(name string) bool {
	switch name {
	case "file", "fileexists", "fileset", "filebase64", "filebase64sha256", "filebase64sha512", "filemd5", "filesha1",
		"filesha256", "filesha512", "templatefile", "templatestring", "direxists":
		return true
	}
	return false
}

// IsArgument reports whether providers give this name to an argument that holds a path.
func IsArgument(name string) bool {
	switch name {
	case "source", "filename", "chart", "program", "command", "script", "scripts", "context", "dockerfile", "config_paths":
		return true
	}
	return strings.HasSuffix(name, "_file") || strings.HasSuffix(name, "_files") || strings.HasSuffix(name, "_dir") ||
		strings.HasSuffix(name, "_path") && name != "output_path"
}

// Signs says whether a file has anything to do with paths, so that most files need no tracing.
type Signs struct {
	// Reads says that the file may read a path.
	Reads bool
	// Passes says that it may hand a path on, so that any file of the workspace may read it.
	Passes bool
}

// SignsOf looks through a file.
func SignsOf(file *tfcode.File) (signs Signs) {
	for _, block := range file.Blocks {
		eachArgument(block.Body, func(name string, expr hclsyntax.Expression, outermost bool) {
			if outermost && block.Type == "module" && name == "source" {
				return
			}
			named := IsArgument(name)
			_ = hclsyntax.VisitAll(expr, func(node hclsyntax.Node) hcl.Diagnostics {
				switch node := node.(type) {
				case *hclsyntax.FunctionCallExpr:
					signs.Reads = signs.Reads || IsFunction(functionName(node))
				case *hclsyntax.ObjectConsKeyExpr:
					named = named || IsArgument(keyName(node))
				}
				return nil
			})
			mentions := mentionsPath(expr)
			signs.Reads = signs.Reads || mentions || named && takesPaths(block.Type)
			signs.Passes = signs.Passes || mentions && (block.Type == "module" || !takesPaths(block.Type))
		})
	}
	return signs
}

// takesPaths reports whether a type of block hands its arguments to something other than the repository's own code.
func takesPaths(blockType string) bool {
	return blockType != "locals" && blockType != "variable" && blockType != "output" && blockType != "terraform"
}

// mentionsPath reports whether an expression's value may be built from path.* or "..". What a file function gives
// is the file's content, not its path.
func mentionsPath(expr hclsyntax.Expression) bool {
	var finder mentionFinder
	_ = hclsyntax.Walk(expr, &finder)
	return finder.found
}

type mentionFinder struct {
	found  bool
	within int
}

func isContent(node hclsyntax.Node) bool {
	call, ok := node.(*hclsyntax.FunctionCallExpr)
	return ok && strings.HasPrefix(functionName(call), "file") && IsFunction(functionName(call))
}

func (f *mentionFinder) Enter(node hclsyntax.Node) hcl.Diagnostics {
	if isContent(node) {
		f.within++
	}
	switch node := node.(type) {
	case *hclsyntax.ScopeTraversalExpr:
		f.found = f.found || f.within == 0 && node.Traversal.RootName() == "path"
	case *hclsyntax.LiteralValueExpr:
		f.found = f.found || f.within == 0 && isText(node.Val) && strings.Contains(node.Val.AsString(), "..")
	}
	return nil
}

func (f *mentionFinder) Exit(node hclsyntax.Node) hcl.Diagnostics {
	if isContent(node) {
		f.within--
	}
	return nil
}

func isText(value cty.Value) bool {
	return value.Type() == cty.String && value.IsKnown() && !value.IsNull()
}

func functionName(call *hclsyntax.FunctionCallExpr) string {
	return call.Name[strings.LastIndex(call.Name, ":")+1:]
}

// keyName gives an object's key if it is written out, and otherwise "".
func keyName(expr hclsyntax.Expression) string {
	key, ok := expr.(*hclsyntax.ObjectConsKeyExpr)
	if !ok {
		return ""
	}
	if template, ok := key.Wrapped.(*hclsyntax.TemplateExpr); ok && template.IsStringLiteral() {
		if value, _ := template.Value(nil); isText(value) {
			return value.AsString()
		}
	}
	if key.ForceNonLiteral {
		return ""
	}
	return hcl.ExprAsKeyword(key.Wrapped)
}

func eachArgument(body hcl.Body, visit func(name string, expr hclsyntax.Expression, outermost bool)) {
	attributes, blocks, _ := tfcode.Contents(body)
	for name, attribute := range attributes {
		visit(name, native(attribute.Expr), true)
	}
	for _, block := range blocks {
		eachArgument(block.Body, func(name string, expr hclsyntax.Expression, _ bool) { visit(name, expr, false) })
	}
}

// native rewrites an expression of JSON syntax, so that one walk serves both.
func native(expr hcl.Expression) hclsyntax.Expression {
	if syntax, ok := expr.(hclsyntax.Expression); ok {
		return syntax
	}
	at := expr.Range()
	if pairs, invalid := hcl.ExprMap(expr); !invalid.HasErrors() {
		object := &hclsyntax.ObjectConsExpr{SrcRange: at}
		for _, pair := range pairs {
			key := &hclsyntax.ObjectConsKeyExpr{Wrapped: native(pair.Key)}
			object.Items = append(object.Items, hclsyntax.ObjectConsItem{KeyExpr: key, ValueExpr: native(pair.Value)})
		}
		return object
	}
	if items, invalid := hcl.ExprList(expr); !invalid.HasErrors() {
		tuple := &hclsyntax.TupleConsExpr{SrcRange: at}
		for _, item := range items {
			tuple.Exprs = append(tuple.Exprs, native(item))
		}
		return tuple
	}
	value, _ := expr.Value(nil)
	if isText(value) {
		if template, invalid := hclsyntax.ParseTemplate([]byte(value.AsString()), at.Filename, at.Start); !invalid.HasErrors() {
			return template
		}
	}
	return &hclsyntax.LiteralValueExpr{Val: value, SrcRange: at}
}
