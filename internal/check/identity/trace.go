package identity

import (
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/rpp-project/rpp/internal/tfcode"
)

// trace is all that a block's values may be made from, through locals, variables, modules and data sources. It stops
// at another resource, which is checked by itself.
type trace struct {
	identity bool
	// texts are the literal strings, in lower case.
	texts []string
	// variables are those of the root.
	variables map[string]bool
	blocks    map[blockAddress]bool

	code *code
	seen map[expressionKey]bool
}

func (c *code) trace(at blockAddress) *trace {
	t := &trace{code: c, variables: map[string]bool{}, blocks: map[blockAddress]bool{}, seen: map[expressionKey]bool{}}
	t.identity = len(c.blocks(at)) == 0 || c.sources[at]
	t.block(at)
	for module := at.module; module != ""; module, _ = c.caller(module) {
		t.argument(module, keyAttribute)
	}
	t.seen = nil
	return t
}

func (t *trace) block(at blockAddress) {
	for _, block := range t.code.blocks(at) {
		t.body(at.module, block.Body)
	}
}

func (t *trace) body(module string, body hcl.Body) {
	// These give a block no value.
	aside := func(name string) bool { return name == "depends_on" || name == "lifecycle" || name == "precondition" }
	attributes, blocks, _ := tfcode.Contents(body)
	for name, attribute := range attributes {
		if !aside(name) {
			t.expression(expression{module, attribute.Expr})
		}
	}
	for _, block := range blocks {
		if !aside(block.Type) {
			t.body(module, block.Body)
		}
	}
}

func (t *trace) argument(module, name string) bool {
	argument, given := t.code.argument(module, name)
	if given {
		t.expression(argument)
	}
	return given
}

func (t *trace) expression(e expression) {
	if t.seen[e.key()] {
		return
	}
	t.seen[e.key()] = true
	if node, native := e.Expression.(hclsyntax.Node); native {
		_ = hclsyntax.VisitAll(node, func(node hclsyntax.Node) hcl.Diagnostics {
			if literal, ok := node.(*hclsyntax.LiteralValueExpr); ok {
				t.literal(literal.Val)
			}
			return nil
		})
	} else if value, known := tfcode.Literal(e.Expression); known {
		t.literal(value)
	}
	for _, reference := range e.Variables() {
		if names := namesOf(reference); len(names) > 1 {
			t.reference(e.module, names)
		}
	}
}

func (t *trace) literal(value cty.Value) {
	for _, part := range cty.DeepValues(value) {
		if part.Type() == cty.String && part.IsKnown() && !part.IsNull() {
			t.texts = append(t.texts, strings.ToLower(part.AsString()))
		}
	}
}

func (t *trace) reference(module string, names []string) {
	switch folder, name := t.code.folder(module), names[1]; {
	case t.code.isIdentity(module, names):
		t.identity = true
	case names[0] == "local" && folder.Locals[name] != nil:
		t.expression(expression{module, folder.Locals[name].Expr})
	case names[0] == "var" && module == "":
		t.variables[name] = true
	case names[0] == "var":
		t.argument(module, keyAttribute)
		if variable := folder.Variables[name]; !t.argument(module, name) && variable != nil && variable.Default != nil {
			t.expression(expression{module, variable.Default})
		}
	case names[0] == "module":
		called := tfcode.ChildKey(module, name)
		for block := range t.code.folder(called).blocks {
			if output, ok := strings.CutPrefix(block, "output."); ok && (len(names) == 2 || output == names[2]) {
				t.block(blockAddress{called, block})
			}
		}
	case names[0] == "data" && len(names) > 2:
		if at := (blockAddress{module, strings.Join(names[:3], ".")}); !t.blocks[at] {
			t.blocks[at] = true
			t.block(at)
		}
	default:
		t.blocks[blockAddress{module, names[0] + "." + name}] = true
	}
}
