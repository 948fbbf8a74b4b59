package guard

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/tfcode"
)

// code is a module's blocks, with their overrides merged.
type code struct {
	blocks   []*block
	required hcl.Attributes
	problems diag.List
}

// block is a block in either syntax. In JSON, nested blocks without labels come as attributes.
type block struct {
	kind       string
	labels     []string
	at         hcl.Range
	attributes hcl.Attributes
	nested     []*block
}

// labelled holds the nested blocks that have labels, which JSON cannot be read without.
var labelled = map[string][]hcl.BlockHeaderSchema{
	"resource":   {dynamic, tfcode.ProvisionerSchema},
	"removed":    {tfcode.ProvisionerSchema},
	"check":      {{Type: "data", LabelNames: []string{"type", "name"}}},
	"terraform":  {{Type: "required_providers"}, {Type: "encryption"}},
	"encryption": {{Type: "key_provider", LabelNames: []string{"type", "name"}}, {Type: "method", LabelNames: []string{"type", "name"}}},
	"dynamic":    {{Type: "content"}},
	"provider":   {dynamic},
	"data":       {dynamic},
	"ephemeral":  {dynamic},
	"content":    {dynamic},
}

var dynamic = hcl.BlockHeaderSchema{Type: "dynamic", LabelNames: []string{"type"}}

func (g *guard) codeOf(module *tfcode.Module) *code {
	if c := g.merged[module]; c != nil {
		return c
	}
	c := &code{required: hcl.Attributes{}, problems: slices.Clone(module.Problems)}
	byAddress := map[string]*block{}
	for _, file := range module.Files {
		for _, raw := range file.Blocks {
			b := c.read(raw)
			for _, b := range append(b.all("data"), b) {
				if base := byAddress[b.address()]; base != nil && file.Override && len(b.labels) > 0 {
					base.override(b)
					continue
				}
				byAddress[b.address()] = b
				c.blocks = append(c.blocks, b)
			}
			for _, required := range b.all("required_providers") {
				c.require(required, file.Override)
			}
		}
	}
	g.merged[module] = c
	return c
}

func (c *code) require(required *block, override bool) {
	for name, entry := range required.attributes {
		if c.required[name] != nil && !override {
			// The engine refuses the second entry. It is checked all the same.
			name += "\x00" + entry.Range.String()
		}
		c.required[name] = entry
	}
}

func (c *code) read(raw *hcl.Block) *block {
	b := &block{kind: raw.Type, labels: raw.Labels, at: raw.DefRange, attributes: hcl.Attributes{}}
	var nested hcl.Blocks
	body := raw.Body
	if native, ok := body.(interface{ Range() hcl.Range }); ok {
		b.at = hcl.RangeBetween(b.at, native.Range())
	} else {
		b.at = hcl.RangeOver(b.at, body.MissingItemRange())
		content, rest, invalid := body.PartialContent(&hcl.BodySchema{Blocks: labelled[raw.Type]})
		if nested, body = content.Blocks, rest; invalid.HasErrors() {
			c.problems = append(c.problems, diag.Errorf(tfcode.Place(b.at), "a block inside this one has the wrong shape").
				WithFix("Correct the syntax; `terraform validate` shows the line."))
		}
	}
	attributes, blocks, problems := tfcode.Contents(body)
	c.problems = append(c.problems, problems...)
	maps.Copy(b.attributes, attributes)
	for _, inner := range append(nested, blocks...) {
		b.nested = append(b.nested, c.read(inner))
	}
	return b
}

func (b *block) address() string {
	address := b.kind + "." + strings.Join(b.labels, ".")
	if alias := b.attributes["alias"]; alias != nil && b.kind == "provider" {
		value, _ := tfcode.Literal(alias.Expr)
		name, _ := text(value)
		address += "." + name
	}
	return address
}

// name is the type of the blocks that this one stands for.
func (b *block) name() string {
	if b.kind == "dynamic" {
		return b.label()
	}
	return b.kind
}

// iterator is the name that a dynamic block binds.
func (b *block) iterator() string {
	if named := b.attributes["iterator"]; named != nil {
		return hcl.ExprAsKeyword(named.Expr)
	}
	return b.name()
}

func (b *block) label() string {
	if len(b.labels) == 0 {
		return ""
	}
	return b.labels[0]
}

func (b *block) all(kind string) (found []*block) {
	for _, inner := range b.nested {
		if inner.kind == kind {
			found = append(found, inner)
		}
	}
	return found
}

// override replaces each argument, and all the nested blocks of each type, that the other block has.
func (b *block) override(with *block) {
	maps.Copy(b.attributes, with.attributes)
	b.nested = slices.DeleteFunc(b.nested, func(old *block) bool {
		return slices.ContainsFunc(with.nested, func(replacement *block) bool { return replacement.name() == old.name() })
	})
	b.nested = append(b.nested, with.nested...)
}
