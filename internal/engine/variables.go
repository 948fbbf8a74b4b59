package engine

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"github.com/hashicorp/go-version"
	"github.com/hashicorp/terraform-exec/tfexec"
	"github.com/zclconf/go-cty/cty"

	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/tfcode"
)

// planPlaceholder is what a plan gets in place of a secret that only the apply may read.
const planPlaceholder = "rpp-plan-placeholder"

// firstTofuToCompare is the first OpenTofu that compares a saved plan's variables with those that it finds at apply.
var firstTofuToCompare = version.Must(version.NewVersion("1.11.0"))

// standIns gives a value to each ephemeral variable that has only an apply secret: its default, if that is a string.
// Terraform refuses to set such a variable at apply unless it was set at plan.
func (s *Session) standIns() map[string]string {
	env := map[string]string{}
	if len(s.workspace.Secrets.Apply) == 0 {
		return env
	}
	root, _ := tfcode.LoadModule(s.Code(), s.workspace.Dir, s.workspace.Engine)
	ephemeral := root.Ephemeral()
	for variable := range s.workspace.Secrets.Apply {
		name, isVariable := strings.CutPrefix(variable, "TF_VAR_")
		if !isVariable || !ephemeral[name] || s.workspace.Secrets.Plan[variable] != "" {
			continue
		}
		env[variable] = planPlaceholder
		if initial := root.Variables[name].Default; initial != nil {
			if value, known := tfcode.Literal(initial); known && !value.IsNull() && value.Type() == cty.String {
				env[variable] = value.AsString()
			}
		}
	}
	return env
}

// varFilesAgain gives an apply the plan's var files, if it needs them. Older engines refuse any.
func (s *Session) varFilesAgain() (options []tfexec.ApplyOption, err error) {
	if len(s.workspace.VarFiles)+len(s.workspace.Vars) == 0 || !s.readsVariablesAtApply() {
		return nil, nil
	}
	for _, name := range s.workspace.VarFiles {
		options = append(options, tfexec.VarFile(name))
	}
	if len(s.workspace.Vars) == 0 {
		return options, nil
	}
	vars, err := json.Marshal(s.workspace.Vars)
	if err != nil {
		return nil, fmt.Errorf("the registry's vars: %w", err)
	}
	return append(options, tfexec.VarFile(s.inRoot(varsFile))), os.WriteFile(s.inRoot(varsFile), vars, 0o600)
}

// readsVariablesAtApply holds for ephemeral variables, which no plan keeps. It holds for a newer OpenTofu too, which
// would refuse a plan whose var files replaced a value of terraform.tfvars.
func (s *Session) readsVariablesAtApply() bool {
	if v, err := version.NewVersion(s.binary.Version); err == nil && s.binary.Engine == registry.OpenTofu {
		return v.Core().GreaterThanOrEqual(firstTofuToCompare)
	}
	root, _ := tfcode.LoadModule(s.Code(), s.workspace.Dir, s.workspace.Engine)
	return len(root.Ephemeral()) > 0
}
