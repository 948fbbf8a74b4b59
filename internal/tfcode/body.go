package tfcode

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/rpp-project/rpp/internal/diag"
)

// Attribute gives one argument of a block's body, or nil.
func Attribute(body hcl.Body, name string) (*hcl.Attribute, diag.List) {
	content, _, invalid := body.PartialContent(&hcl.BodySchema{Attributes: []hcl.AttributeSchema{{Name: name}}})
	return content.Attributes[name], syntaxErrors(invalid)
}

// Contents gives everything in a body whose schema is unknown. In JSON, a nested block comes as an attribute.
func Contents(body hcl.Body) (hcl.Attributes, hcl.Blocks, diag.List) {
	attributes, invalid := body.JustAttributes()
	native, ok := body.(*hclsyntax.Body)
	if !ok {
		return attributes, nil, syntaxErrors(invalid)
	}
	// Of native syntax, JustAttributes complains only that there are blocks.
	var blocks hcl.Blocks
	for _, block := range native.Blocks {
		blocks = append(blocks, block.AsHCLBlock())
	}
	return attributes, blocks, nil
}
