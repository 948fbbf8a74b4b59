// Package secrets checks that each variable that a secret sets will get the secret, and keep it out of sight.
package secrets

import (
	"io/fs"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/tfcode"
)

// Name is the check's name.
const Name = "secrets"

// variable is one of the root's, and what the registry gives it.
type variable struct {
	*tfcode.Variable
	name                               string
	atPlan, atApply, ephemeral, inFile bool
}

// Check checks the root's variables that a TF_VAR_ secret names. The engine ignores a secret that names none.
func Check(fsys fs.FS, _ *registry.Registry, workspace *registry.Workspace) (found diag.List) {
	secrets := workspace.Secrets
	if len(secrets.Plan)+len(secrets.Apply) == 0 {
		return nil
	}
	// The backend check reports code that cannot be read.
	root, _ := tfcode.LoadModule(fsys, workspace.Dir, workspace.Engine)
	ephemeral, given := root.Ephemeral(), tfcode.GivenVariables(fsys, root, workspace)
	for name, declared := range root.Variables {
		v := variable{declared, name, secrets.Plan["TF_VAR_"+name] != "", secrets.Apply["TF_VAR_"+name] != "", ephemeral[name], given[name]}
		if v.atPlan || v.atApply {
			found = append(found, v.check()...)
		}
	}
	return found.Sorted()
}

func (v variable) check() (found diag.List) {
	refuse := func(rule, message, fix string) {
		finding := diag.Errorf(v.Place, "the variable %q %s", v.name, message).WithFix("%s", fix)
		finding.Rule = rule
		found = append(found, finding)
	}
	if v.inFile {
		refuse("overridden", "has a value in a var file or the registry's vars, which the engine would use in place of its secret",
			"Remove that value, or the secret.")
	}
	switch {
	case v.atApply && !v.ephemeral:
		refuse("not-ephemeral", "is an apply secret, but a saved plan freezes an ordinary variable, so the apply would never use it",
			"Add `ephemeral = true` (Terraform 1.10, OpenTofu 1.11), or name the secret after the provider's own environment variable. "+
				"If plans may read it, list it under secrets.plan alone.")
	case v.ephemeral && !v.atApply:
		refuse("not-at-apply", "is ephemeral, so the saved plan does not keep its plan secret, and the apply would lack it",
			"Ask the platform team for TF_VAR_"+v.name+" under secrets.apply too. It may be the same secret.")
	case v.ephemeral && !v.atPlan && !takesString(v.Type):
		refuse("not-at-plan", "needs a value at plan too, and rpp can only supply a string in place of its apply secret",
			"Make it a string, or ask the platform team for TF_VAR_"+v.name+" under secrets.plan too.")
	case !v.ephemeral && !v.Sensitive:
		refuse("not-sensitive", "is a secret, but is not marked, so the plan would show whatever is made from it", "Add `sensitive = true`.")
	}
	return found
}

func takesString(kind hcl.Expression) bool {
	return kind == nil || slices.Contains([]string{"string", "any"}, hcl.ExprAsKeyword(kind))
}
