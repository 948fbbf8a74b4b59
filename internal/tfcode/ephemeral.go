package tfcode

import (
	"io/fs"

	"github.com/zclconf/go-cty/cty"

	"github.com/rpp-project/rpp/internal/registry"
)

// Ephemeral gives the set of the variables that a saved plan does not keep.
func (m *Module) Ephemeral() map[string]bool {
	names := map[string]bool{}
	for _, file := range m.Files {
		for _, block := range file.Blocks.OfType("variable") {
			stated, _ := Attribute(block.Body, "ephemeral")
			if stated == nil {
				continue
			}
			if value, _ := Literal(stated.Expr); value.RawEquals(cty.True) || value.RawEquals(cty.StringVal("true")) {
				names[block.Labels[0]] = true
			} else {
				delete(names, block.Labels[0])
			}
		}
	}
	return names
}

// GivenVariables gives the set of the names that have a value in the workspace's var files or vars.
func GivenVariables(fsys fs.FS, root *Module, workspace *registry.Workspace) map[string]bool {
	values, _ := givenValues(fsys, root.Dir, workspace)
	names := map[string]bool{}
	for name := range values {
		names[name] = true
	}
	return names
}
