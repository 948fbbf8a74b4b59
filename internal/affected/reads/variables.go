package reads

import (
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/rpp-project/rpp/internal/tfcode"
)

func (t *Tracer) variable(dir, name string, parts []selector) (texts []string) {
	module := t.Load(dir)
	if module.Variables[name] == nil {
		return unknown
	}
	texts = t.optionalDefaults(dir, name, parts)
	if dir == t.Root {
		if t.variables == nil {
			t.variables, _ = tfcode.RootVariables(t.FS, module, t.Workspace) // The checks report a bad var file.
		}
		value, ok := t.variables[name]
		if !ok {
			return unknown
		}
		return union(texts, t.constant(value, parts))
	}
	for _, caller := range t.Callers[dir] {
		for _, call := range t.Load(caller).Calls {
			if !slices.Contains(t.callees(caller, call), dir) {
				continue
			}
			var given []string
			if argument := call.Arguments[name]; argument != nil {
				in := &scope{dir: caller}
				if each := call.Arguments["for_each"]; each != nil {
					in = in.with("each", binding{expr: native(each.Expr), in: in, pair: true})
				}
				given = t.texts(native(argument.Expr), in, parts)
			}
			// A null can give way to the default.
			if variable := module.Variables[name]; len(given) == 0 && variable.Default != nil {
				given = t.texts(native(variable.Default), &scope{dir: dir}, parts)
			}
			texts = union(texts, given)
		}
	}
	return texts
}

// optionalDefaults gives the defaults that a variable's type holds for the selected attribute.
func (t *Tracer) optionalDefaults(dir, name string, parts []selector) (texts []string) {
	if len(parts) == 0 {
		return nil
	}
	for _, file := range t.Load(dir).Files {
		for _, block := range file.Blocks {
			if block.Type != "variable" || block.Labels[0] != name {
				continue
			}
			if declared, _ := tfcode.Attribute(block.Body, "type"); declared != nil {
				texts = union(texts, t.typeDefaults(declared.Expr, parts))
			}
		}
	}
	return texts
}

func (t *Tracer) typeDefaults(declared hcl.Expression, parts []selector) (texts []string) {
	call, invalid := hcl.ExprCall(declared)
	if invalid.HasErrors() || len(call.Arguments) == 0 {
		return nil
	}
	if call.Name == "optional" {
		if len(call.Arguments) == 2 {
			value, _ := tfcode.Literal(call.Arguments[1])
			texts = t.constant(value, parts)
		}
		return union(texts, t.typeDefaults(call.Arguments[0], parts))
	}
	if len(parts) == 0 {
		return nil
	}
	first, rest := step(parts)
	if call.Name != "object" {
		return t.typeDefaults(call.Arguments[0], rest)
	}
	attributes, _ := hcl.ExprMap(call.Arguments[0])
	for _, attribute := range attributes {
		if first.kind != byName || hcl.ExprAsKeyword(attribute.Key) == first.name {
			texts = union(texts, t.typeDefaults(attribute.Value, rest))
		}
	}
	return texts
}
