package backend

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/tfcode"
)

// argument is one setting of the block. A nested block comes as an object.
type argument struct {
	name  string
	value cty.Value
	at    diag.Place
}

// evaluator gives an expression's value, or an unknown one.
type evaluator func(hcl.Expression) (cty.Value, bool)

func readArguments(tree *tfcode.Tree, workspace *registry.Workspace) ([]argument, diag.List) {
	root := tree.Root
	if workspace.Engine != registry.OpenTofu {
		return argumentsOf(root.Backend.Body, tfcode.Literal)
	}
	variables, unread := tree.RootVariables()
	if unread.HasErrors() {
		variables = nil
	}
	scope := tree.RootNode(registry.Plan, variables).Scope
	arguments, found := argumentsOf(root.Backend.Body, func(expr hcl.Expression) (cty.Value, bool) {
		if value := scope.Value(expr); value.IsWhollyKnown() {
			return value, true
		}
		return cty.DynamicVal, false
	})
	// A var file's faults matter here only when they may be why a value is unknown.
	for _, argument := range arguments {
		if !argument.value.IsWhollyKnown() {
			return arguments, append(found, unread...)
		}
	}
	return arguments, found
}

func argumentsOf(body hcl.Body, evaluate evaluator) ([]argument, diag.List) {
	attributes, blocks, found := tfcode.Contents(body)
	var arguments []argument
	for name, attribute := range attributes {
		value, _ := evaluate(attribute.Expr)
		arguments = append(arguments, argument{name, value, tfcode.Place(attribute.NameRange)})
	}
	for _, block := range blocks {
		nested, problems := argumentsOf(block.Body, evaluate)
		fields := map[string]cty.Value{}
		for _, field := range nested {
			fields[field.name] = field.value
		}
		arguments = append(arguments, argument{block.Type, cty.ObjectVal(fields), tfcode.Place(block.DefRange)})
		found = append(found, problems...)
	}
	return arguments, found
}

// text converts the value as the engine does, so that true and "true" are the same. It fails on a list or an object.
func (a argument) text() (string, bool) {
	text, err := convert.Convert(a.value, cty.String)
	if err != nil || text.IsNull() || !text.IsKnown() {
		return "", false
	}
	return text.AsString(), true
}

// isBlank reports whether the value is as good as absent. A partial configuration often holds empty strings.
func (a argument) isBlank() bool {
	if !a.value.IsKnown() {
		return false
	}
	return a.value.IsNull() || a.value.RawEquals(cty.StringVal("")) || a.value.CanIterateElements() && a.value.LengthInt() == 0
}

func (a argument) is(want cty.Value) bool {
	value, err := convert.Convert(a.value, want.Type())
	return err == nil && value.RawEquals(want)
}

func (a argument) refuse(fix, format string, args ...any) diag.List {
	return diag.List{diag.Errorf(a.at, format, args...).WithFix("%s", fix)}
}
