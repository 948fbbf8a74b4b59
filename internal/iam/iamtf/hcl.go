package iamtf

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/rpp-project/rpp/internal/iam"
)

func block(root *hclwrite.Body, kind string, labels ...string) *hclwrite.Body {
	root.AppendNewline()
	return root.AppendNewBlock(kind, labels).Body()
}

func nested(body *hclwrite.Body, kinds ...string) *hclwrite.Body {
	for _, kind := range kinds {
		body = body.AppendNewBlock(kind, nil).Body()
	}
	return body
}

func set(body *hclwrite.Body, name, text string) { body.SetAttributeValue(name, cty.StringVal(text)) }

func list(text string) cty.Value { return cty.ListVal([]cty.Value{cty.StringVal(text)}) }

func reference(root string, attributes ...string) hclwrite.Tokens {
	traversal := hcl.Traversal{hcl.TraverseRoot{Name: root}}
	for _, name := range attributes {
		traversal = append(traversal, hcl.TraverseAttr{Name: name})
	}
	return hclwrite.TokensForTraversal(traversal)
}

var (
	identifier   = regexp.MustCompile(`^[A-Za-z][\w-]*$`)
	outsideLabel = regexp.MustCompile(`[^\w-]`)
)

// label depends on the role's name alone, so that adding a role never moves another.
func label(name string) string {
	if identifier.MatchString(name) {
		return name
	}
	sum := sha256.Sum256([]byte(name))
	return fmt.Sprintf("_%s_%x", outsideLabel.ReplaceAllString(name, "_"), sum[:4])
}

// encoded writes a policy as a call of jsonencode.
func encoded(policy iam.Policy) hclwrite.Tokens {
	var statements []hclwrite.Tokens
	for _, s := range policy.Statement {
		var sid hclwrite.Tokens
		if s.Sid != "" {
			sid = quoted(s.Sid)
		}
		statements = append(statements, object(
			field{"Sid", sid}, field{"Effect", quoted(s.Effect)}, field{"Principal", mapping(s.Principal, texts)},
			field{"Action", texts(s.Action)}, field{"NotAction", texts(s.NotAction)},
			field{"Resource", texts(s.Resource)}, field{"NotResource", texts(s.NotResource)},
			field{"Condition", mapping(s.Condition, func(tests iam.Tests) hclwrite.Tokens { return mapping(tests, texts) })},
		))
	}
	return hclwrite.TokensForFunctionCall("jsonencode", object(field{"Version", quoted(policy.Version)}, field{"Statement", lines(statements)}))
}

// field is left out of its object when it has no value.
type field struct {
	name  string
	value hclwrite.Tokens
}

func object(fields ...field) hclwrite.Tokens {
	var attributes []hclwrite.ObjectAttrTokens
	for _, f := range fields {
		name := quoted(f.name)
		if identifier.MatchString(f.name) {
			name = reference(f.name)
		}
		if f.value != nil {
			attributes = append(attributes, hclwrite.ObjectAttrTokens{Name: name, Value: f.value})
		}
	}
	if attributes == nil {
		return nil
	}
	return hclwrite.TokensForObject(attributes)
}

func mapping[V any](values map[string]V, write func(V) hclwrite.Tokens) hclwrite.Tokens {
	var fields []field
	for _, name := range slices.Sorted(maps.Keys(values)) {
		fields = append(fields, field{name, write(values[name])})
	}
	return object(fields...)
}

func quoted[T ~string](text T) hclwrite.Tokens {
	return hclwrite.TokensForValue(cty.StringVal(string(text)))
}

func texts[T ~string](values []T) hclwrite.Tokens {
	var items []hclwrite.Tokens
	for _, value := range values {
		items = append(items, quoted(value))
	}
	switch len(items) {
	case 0:
		return nil
	case 1:
		return hclwrite.TokensForTuple(items)
	}
	return lines(items)
}

// lines gives each item of a list a line, so that a change to the registry makes a small diff.
func lines(items []hclwrite.Tokens) hclwrite.Tokens {
	mark := func(kind hclsyntax.TokenType, text string) *hclwrite.Token {
		return &hclwrite.Token{Type: kind, Bytes: []byte(text)}
	}
	tokens := hclwrite.Tokens{mark(hclsyntax.TokenOBrack, "["), mark(hclsyntax.TokenNewline, "\n")}
	for _, item := range items {
		tokens = append(append(tokens, item...), mark(hclsyntax.TokenComma, ","), mark(hclsyntax.TokenNewline, "\n"))
	}
	return append(tokens, mark(hclsyntax.TokenCBrack, "]"))
}
