package tfcode

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/rpp-project/rpp/internal/diag"
)

// add merges a file into the module. Files must come in the order of ConfigFiles.
func (m *Module) add(file *File) diag.List {
	m.Files = append(m.Files, file)
	problems := m.addSettings(file)
	m.addLanguage(file)
	for _, block := range file.Blocks {
		switch block.Type {
		case "module":
			problems = append(problems, m.addCall(block, file.Override)...)
		case "locals":
			problems = append(problems, m.addLocals(block, file.Override)...)
		case "variable":
			problems = append(problems, m.addVariable(block, file.Override)...)
		}
	}
	return problems
}

var settings = &hcl.BodySchema{
	Attributes: []hcl.AttributeSchema{{Name: "required_version"}},
	Blocks:     []hcl.BlockHeaderSchema{{Type: "backend", LabelNames: []string{"type"}}, {Type: "cloud"}, {Type: "encryption"}},
}

// addSettings reads "terraform" blocks. An override replaces the whole backend, and every version constraint.
func (m *Module) addSettings(file *File) (problems diag.List) {
	var versions []*hcl.Attribute
	for _, block := range file.Blocks.OfType("terraform") {
		content, _, invalid := block.Body.PartialContent(settings)
		problems = append(problems, syntaxErrors(invalid)...)
		versions = slices.AppendSeq(versions, maps.Values(content.Attributes))
		for _, setting := range content.Blocks {
			switch {
			case setting.Type == "encryption":
				m.Encryption = append(m.Encryption, setting)
			case m.Backend == nil, file.Override && m.Backend.DefRange.Filename != file.Path:
				m.Backend = setting
			default:
				problems = append(problems, duplicate("a backend or cloud block", setting.DefRange, Place(m.Backend.DefRange)))
			}
		}
	}
	if file.Override && len(versions) > 0 {
		m.RequiredVersions = nil
	}
	m.RequiredVersions = append(m.RequiredVersions, versions...)
	return problems
}

// addCall keeps a repeated call beside the first, so that no module goes unseen.
func (m *Module) addCall(block *hcl.Block, override bool) diag.List {
	arguments, _, problems := Contents(block.Body)
	name := block.Labels[0]
	if first := slices.IndexFunc(m.Calls, func(call *Call) bool { return call.Name == name }); first >= 0 {
		if override {
			maps.Copy(m.Calls[first].Arguments, arguments)
			return problems
		}
		problems = append(problems, duplicate("a module of this name", block.DefRange, m.Calls[first].Place))
	}
	call := &Call{Name: name, Place: Place(block.DefRange), Arguments: hcl.Attributes{}}
	maps.Copy(call.Arguments, arguments)
	m.Calls = append(m.Calls, call)
	return problems
}

func (m *Module) addLocals(block *hcl.Block, override bool) diag.List {
	locals, _, problems := Contents(block.Body)
	for name, local := range locals {
		if first := m.Locals[name]; first != nil && !override {
			problems = append(problems, duplicate("a local of this name", local.NameRange, Place(first.NameRange)))
			continue
		}
		m.Locals[name] = local
	}
	return problems
}

func (m *Module) addVariable(block *hcl.Block, override bool) diag.List {
	variable := m.Variables[block.Labels[0]]
	if variable == nil {
		variable = &Variable{Place: Place(block.DefRange)}
		m.Variables[block.Labels[0]] = variable
	} else if !override {
		return diag.List{duplicate("a variable of this name", block.DefRange, variable.Place)}
	}
	initial, problems := Attribute(block.Body, "default")
	if initial != nil {
		variable.Default = initial.Expr
	}
	if kind, _ := Attribute(block.Body, "type"); kind != nil {
		variable.Type = kind.Expr
	}
	if nullable, _ := Attribute(block.Body, "nullable"); nullable != nil {
		variable.Nullable = nullable.Expr
	}
	if constant, _ := Attribute(block.Body, "const"); constant != nil {
		value, _ := Literal(constant.Expr)
		variable.Const = !value.RawEquals(cty.False)
	}
	sensitive, more := Attribute(block.Body, "sensitive")
	if sensitive != nil {
		value, _ := Literal(sensitive.Expr)
		variable.Sensitive = !value.RawEquals(cty.False)
	}
	return append(problems, more...)
}

func duplicate(what string, at hcl.Range, first diag.Place) diag.Diagnostic {
	return diag.Errorf(Place(at), "there is already %s, at %s", what, first).WithFix("Terraform allows only one. Remove one of them.")
}
