package reads

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

// The limits on tracing. Past one, what is left of a text becomes a hole.
const (
	maxDepth          = 200
	maxPathSteps      = 20_000
	maxWorkspaceSteps = 2_000_000
	stepsPerFile      = 200
	maxTexts          = 512
	maxTextLength     = 16 << 10
)

// selector picks a part of a value. A list of them says which strings of an expression are wanted.
type selector struct {
	kind selectorKind
	name string
}

type selectorKind int

const (
	byName selectorKind = iota
	anyElement
	// anyKey is a map's key or a set's member; anyIndex is either of those, or a position in a list.
	anyKey
	anyIndex
	// everyText is each string at any depth.
	everyText
)

var unknown = []string{hole}

func then(first selector, rest []selector) []selector { return append([]selector{first}, rest...) }

func isScalar(parts []selector) bool { return len(parts) == 0 || parts[0].kind == everyText }

// step splits off the first selector. everyText goes on applying to what it finds.
func step(parts []selector) (selector, []selector) {
	if parts[0].kind == everyText {
		return parts[0], parts
	}
	return parts[0], parts[1:]
}

// start traces an expression with the count of steps reset.
func (t *Tracer) start(expr hclsyntax.Expression, in *scope, parts ...selector) []string {
	t.allSteps, t.steps = t.allSteps+t.steps, 0
	return t.texts(expr, in, parts)
}

// texts gives every text that the selected part of an expression could be. A null gives none.
func (t *Tracer) texts(expr hclsyntax.Expression, in *scope, parts []selector) []string {
	if t.steps++; t.steps > maxPathSteps || t.allSteps > maxWorkspaceSteps || t.depth > maxDepth {
		return unknown
	}
	t.depth++
	defer func() { t.depth-- }()
	switch expr := expr.(type) {
	case *hclsyntax.LiteralValueExpr:
		return t.constant(expr.Val, parts)
	case *hclsyntax.ParenthesesExpr:
		return t.texts(expr.Expression, in, parts)
	case *hclsyntax.TemplateWrapExpr:
		return t.texts(expr.Wrapped, in, parts)
	case *hclsyntax.TemplateExpr:
		texts := []string{""}
		for _, part := range expr.Parts {
			texts = t.product(texts, t.texts(part, in, nil))
		}
		return texts
	case *hclsyntax.ConditionalExpr:
		return union(t.texts(expr.TrueResult, in, parts), t.texts(expr.FalseResult, in, parts))
	case *hclsyntax.ScopeTraversalExpr:
		return t.reference(expr.Traversal.RootName(), in, append(selectors(expr.Traversal[1:]), parts...))
	case *hclsyntax.RelativeTraversalExpr:
		return t.texts(expr.Source, in, append(selectors(expr.Traversal), parts...))
	case *hclsyntax.IndexExpr:
		return t.texts(expr.Collection, in, then(t.index(expr.Key, in), parts))
	case *hclsyntax.SplatExpr:
		if each, ok := expr.Each.(*hclsyntax.RelativeTraversalExpr); ok && len(parts) > 0 && each.Source == expr.Item {
			if first, rest := step(parts); first.kind != anyIndex {
				return t.texts(expr.Source, in, then(selector{kind: anyElement}, append(selectors(each.Traversal), rest...)))
			}
		}
	case *hclsyntax.ObjectConsKeyExpr:
		if name := keyName(expr); name != "" {
			return []string{name}
		}
		return t.texts(expr.Wrapped, in, nil)
	case *hclsyntax.FunctionCallExpr:
		return t.function(expr, in, parts)
	default:
		if len(parts) > 0 {
			return t.collection(expr, in, parts)
		}
	}
	return unknown
}

func (t *Tracer) collection(expr hclsyntax.Expression, in *scope, parts []selector) (texts []string) {
	first, rest := step(parts)
	wantsKeys := first.kind == anyKey || first.kind == anyIndex
	switch expr := expr.(type) {
	case *hclsyntax.TupleConsExpr:
		if first.kind == anyIndex {
			return unknown
		}
		for _, item := range expr.Exprs {
			texts = union(texts, t.texts(item, in, rest))
		}
		return texts
	case *hclsyntax.ObjectConsExpr:
		for _, item := range expr.Items {
			if name := keyName(item.KeyExpr); wantsKeys {
				texts = union(texts, t.texts(item.KeyExpr, in, nil))
			} else if first.kind != byName || name == "" || name == first.name {
				texts = union(texts, t.texts(item.ValueExpr, in, rest))
			}
		}
		return texts
	case *hclsyntax.ForExpr:
		if wantsKeys && expr.KeyExpr != nil {
			return t.texts(expr.KeyExpr, in.loop(expr), nil)
		}
		if first.kind != anyIndex && !expr.Group {
			return t.texts(expr.ValExpr, in.loop(expr), rest)
		}
	}
	return unknown
}

func (t *Tracer) index(key hclsyntax.Expression, in *scope) selector {
	if keys := t.texts(key, in, nil); len(keys) == 1 && !strings.Contains(keys[0], hole) {
		return selector{name: keys[0]}
	}
	return selector{kind: anyElement}
}

func selectors(traversal hcl.Traversal) (parts []selector) {
	for _, traverser := range traversal {
		if attribute, ok := traverser.(hcl.TraverseAttr); ok {
			parts = append(parts, selector{name: attribute.Name})
		} else if index, ok := traverser.(hcl.TraverseIndex); ok && isText(index.Key) {
			parts = append(parts, selector{name: index.Key.AsString()})
		} else {
			parts = append(parts, selector{kind: anyElement})
		}
	}
	return parts
}

func (t *Tracer) constant(value cty.Value, parts []selector) (texts []string) {
	t.steps++
	switch {
	case !value.IsKnown():
		return unknown
	case value.IsNull():
		return nil
	case value.Type() == cty.Number && value.AsBigFloat().MantExp(nil)/64 != 0: // It would take long to write out.
		return unknown
	case !value.CanIterateElements():
		if text, err := convert.Convert(value, cty.String); err == nil && isScalar(parts) {
			return []string{text.AsString()}
		}
		return unknown
	case len(parts) == 0:
		return unknown
	}
	first, rest := step(parts)
	if kind := value.Type(); first.kind == byName && kind.IsObjectType() {
		if _, has := kind.AttributeTypes()[first.name]; !has {
			return nil
		}
		return t.constant(value.GetAttr(first.name), rest)
	}
	for key, element := range value.Elements() {
		switch {
		case isText(key) && (first.kind == anyKey || first.kind == anyIndex):
			texts = union(texts, []string{key.AsString()})
		case first.kind == anyIndex:
			return unknown
		case first.kind != byName || !isText(key) || key.AsString() == first.name:
			texts = union(texts, t.constant(element, rest))
		}
	}
	return texts
}

// product joins each text to each ending.
func (t *Tracer) product(starts, endings []string) (texts []string) {
	if len(starts)*len(endings) > maxTexts {
		endings = []string{commonStart(endings)}
	}
	t.steps += len(starts) * len(endings) / 16
	for _, start := range starts {
		for _, ending := range endings {
			text := start + ending
			if len(text) > maxTextLength {
				text = text[:maxTextLength] + hole
			}
			texts = append(texts, text)
		}
	}
	return union(texts, nil)
}

func union(a, b []string) []string {
	if len(a) == 0 && len(b) <= 1 || len(a) == 1 && len(b) == 1 && a[0] == b[0] {
		return b
	}
	texts := slices.Concat(a, b)
	slices.Sort(texts)
	if texts = slices.Compact(texts); len(texts) > maxTexts {
		return []string{commonStart(texts)}
	}
	return texts
}

// commonStart stands for all of the texts at once.
func commonStart(texts []string) string {
	first, last := slices.Min(texts), slices.Max(texts)
	length := 0
	for length < len(first) && first[length] == last[length] {
		length++
	}
	// Part of ".." would name the wrong folder.
	return strings.TrimRight(first[:length], ".") + hole
}
