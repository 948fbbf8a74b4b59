package tgcode

import (
	"maps"
	"path"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/tfcode"
)

func (u *Unit) place(keys ...string) diag.Place { return tfcode.Place(u.rangeOf(keys...)) }

// rangeOf finds where a setting is written, or else the nearest thing around it.
func (u *Unit) rangeOf(keys ...string) hcl.Range {
	at, deepest := hcl.Range{Filename: path.Join(u.Workspace.Dir, tfcode.UnitFile), Start: hcl.InitialPos, End: hcl.InitialPos}, 1
	for _, body := range u.bodies {
		if found, depth := findInBody(body, keys); depth >= deepest {
			at, deepest = found, depth
		}
	}
	return at
}

func findInBody(body *hclsyntax.Body, keys []string) (at hcl.Range, depth int) {
	if len(keys) == 0 {
		return at, 0
	}
	deeper := func(own hcl.Range, steps int, inner hcl.Range, more int) (hcl.Range, int) {
		if more > 0 {
			return inner, steps + more
		}
		return own, steps
	}
	if attribute := body.Attributes[keys[0]]; attribute != nil {
		inner, more := findInObject(attribute.Expr, keys[1:])
		return deeper(attribute.SrcRange, 1, inner, more)
	}
	for _, block := range body.Blocks {
		header := append([]string{block.Type}, block.Labels...)
		if shared := min(len(header), len(keys)); slices.Equal(header[:shared], keys[:shared]) {
			inner, more := findInBody(block.Body, keys[shared:])
			return deeper(block.Range(), shared, inner, more)
		}
	}
	return at, 0
}

func findInObject(expr hclsyntax.Expression, keys []string) (at hcl.Range, depth int) {
	object, is := expr.(*hclsyntax.ObjectConsExpr)
	if !is || len(keys) == 0 {
		return at, 0
	}
	for _, item := range object.Items {
		if key, whole := tfcode.KnownPrefix(item.KeyExpr); whole && key == keys[0] {
			if inner, more := findInObject(item.ValueExpr, keys[1:]); more > 0 {
				return inner, 1 + more
			}
			return item.KeyExpr.Range(), 1
		}
	}
	return at, 0
}

// labels lists the blocks of one kind in the terraform block, in the order in which Terragrunt takes them. Its JSON has none.
func (u *Unit) labels(kind string) (labels []string) {
	blocks := get(u.config, "terraform", kind)
	if !isObject(blocks) {
		return nil
	}
	present := fields(blocks)
	for _, body := range u.bodies {
		for _, outer := range body.Blocks {
			for _, block := range outer.Body.Blocks {
				if _, is := present[label(block)]; is && outer.Type == "terraform" && block.Type == kind {
					labels = append(labels, label(block))
					delete(present, label(block))
				}
			}
		}
	}
	return append(labels, slices.Sorted(maps.Keys(present))...)
}
