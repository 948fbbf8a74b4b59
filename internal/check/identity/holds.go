package identity

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/rpp-project/rpp/internal/tfcode"
)

// keepsArguments are the functions whose result holds all that they are given. Others may take only the account from an ARN.
var keepsArguments = strings.Fields(`base64encode base64gzip compact concat distinct flatten format formatlist join jsonencode lower
	merge nonsensitive sensitive sort templatefile tolist tomap toset tostring trimspace upper urlencode yamlencode`)

// attributeHoldsIdentity reports whether the code surely puts the identity in an attribute. There is no value to confirm
// it, so a choice, such as a module's default for an input, does not count.
func (c *code) attributeHoldsIdentity(at blockAddress, name string) bool {
	return slices.ContainsFunc(c.blocks(at), func(block *hcl.Block) bool {
		body, native := block.Body.(*hclsyntax.Body)
		return native && c.bodyHoldsIdentity(at.module, body, name)
	})
}

// bodyHoldsIdentity looks at the attribute or the blocks of one name, or at all if it is empty.
func (c *code) bodyHoldsIdentity(module string, body *hclsyntax.Body, name string) bool {
	for _, attribute := range body.Attributes {
		if (name == "" || attribute.Name == name) && c.holdsIdentity(expression{module, attribute.Expr}) {
			return true
		}
	}
	return slices.ContainsFunc(body.Blocks, func(block *hclsyntax.Block) bool {
		switch block.Type {
		case "dynamic":
			return false
		case name:
			return c.bodyHoldsIdentity(module, block.Body, "")
		}
		// An action has its arguments in a block.
		return (name == "" || block.Type == "config") && c.bodyHoldsIdentity(module, block.Body, name)
	})
}

func (c *code) holdsIdentity(e expression) bool {
	reference, ok := e.Expression.(*hclsyntax.ScopeTraversalExpr)
	if !ok {
		return slices.ContainsFunc(operandsKept(e.Expression), func(part hclsyntax.Expression) bool { return c.holdsIdentity(expression{e.module, part}) })
	}
	if _, known := c.holdsCache[e.key()]; !known {
		// A cycle ends here.
		c.holdsCache[e.key()] = false
		c.holdsCache[e.key()] = c.referenceHoldsIdentity(e.module, reference.Traversal)
	}
	return c.holdsCache[e.key()]
}

func operandsKept(e hcl.Expression) (parts []hclsyntax.Expression) {
	switch e := e.(type) {
	case *hclsyntax.TemplateExpr:
		return e.Parts
	case *hclsyntax.TemplateWrapExpr:
		return append(parts, e.Wrapped)
	case *hclsyntax.ParenthesesExpr:
		return append(parts, e.Expression)
	case *hclsyntax.ObjectConsKeyExpr:
		return append(parts, e.Wrapped)
	case *hclsyntax.TupleConsExpr:
		return e.Exprs
	case *hclsyntax.ObjectConsExpr:
		for _, item := range e.Items {
			parts = append(parts, item.KeyExpr, item.ValueExpr)
		}
	case *hclsyntax.FunctionCallExpr:
		if e.Name == "try" || e.Name == "coalesce" {
			return e.Args[:min(1, len(e.Args))]
		}
		if slices.Contains(keepsArguments, e.Name) {
			return e.Args
		}
	}
	return parts
}

func (c *code) referenceHoldsIdentity(module string, reference hcl.Traversal) bool {
	names := namesOf(reference)
	// A reference to one part of a local or a variable may not be to the part that holds the identity.
	whole := len(names) == 2 && len(reference) == 2
	switch {
	case names[0] == "local" && whole:
		local := c.folder(module).Locals[names[1]]
		return local != nil && c.holdsIdentity(expression{module, local.Expr})
	case names[0] == "var" && whole:
		argument, given := c.argument(module, names[1])
		return given && c.holdsIdentity(argument)
	case names[0] == "module" && len(names) == 3:
		return c.attributeHoldsIdentity(blockAddress{tfcode.ChildKey(module, names[1]), "output." + names[2]}, outputAttribute)
	}
	return c.isIdentity(module, names)
}
