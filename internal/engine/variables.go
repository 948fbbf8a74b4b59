package engine

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-exec/tfexec"
	"github.com/zclconf/go-cty/cty"

	"github.com/rpp-project/rpp/internal/engine/layout"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/tfcode"
)

// Placeholder is what a run gets in place of a secret that it may not read.
const Placeholder = "rpp-plan-placeholder"

const (
	// firstTofuToCompare is the first OpenTofu that compares a saved plan's variables with those that it finds at apply.
	firstTofuToCompare = "1.11.0"
	// firstTofuToReadEarly is the first whose module sources and backend may hold variables.
	firstTofuToReadEarly = "1.8.0"
	firstWithConst       = "1.15.0"
)

// secretPlaceholders gives a value to each ephemeral variable that has only an apply secret: its default, if that is a string.
// Terraform refuses to set such a variable at apply unless it was set at plan.
func (s *Session) secretPlaceholders() map[string]string {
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
		env[variable] = Placeholder
		if initial := root.Variables[name].Default; initial != nil {
			if value, known := tfcode.Literal(initial); known && !value.IsNull() && value.Type() == cty.String {
				env[variable] = value.AsString()
			}
		}
	}
	return env
}

// applyVarFiles gives an apply the plan's var files, if it needs them. Older engines refuse any.
func (s *Session) applyVarFiles() (options []tfexec.ApplyOption, err error) {
	if len(s.workspace.VarFiles)+len(s.workspace.Vars) == 0 || !s.readsVariablesAtApply() {
		return nil, nil
	}
	names, err := s.varFiles()
	for _, name := range names {
		options = append(options, tfexec.VarFile(name))
	}
	return options, err
}

// varFiles writes the registry's vars, and names them after the workspace's var files, since the last file wins.
func (s *Session) varFiles() ([]string, error) {
	if len(s.workspace.Vars) == 0 {
		return s.workspace.VarFiles, nil
	}
	vars, err := json.Marshal(s.workspace.Vars)
	if err != nil {
		return nil, fmt.Errorf("the registry's vars: %w", err)
	}
	return append(slices.Clone(s.workspace.VarFiles), s.paths.InRoot(layout.VarsFile)), os.WriteFile(s.paths.InRoot(layout.VarsFile), vars, 0o600)
}

// prepareEarlyVariables gives init's and get's options for the var files, if the engine reads variables before it
// loads the modules. Older engines refuse them. It sets them for Terraform's show too, which ignores the plan's values.
func (s *Session) prepareEarlyVariables() (options []string, err error) {
	if len(s.workspace.VarFiles)+len(s.workspace.Vars) == 0 || !s.readsVariablesEarly() {
		return nil, nil
	}
	names, err := s.varFiles()
	var quoted []string
	for _, name := range names {
		options = append(options, "-var-file="+name)
		quoted = append(quoted, "'-var-file="+strings.ReplaceAll(name, "'", `'"'"'`)+"'")
	}
	if s.binary.Engine != registry.OpenTofu {
		s.env["TF_CLI_ARGS_show"] = strings.Join(quoted, " ")
	}
	return options, err
}

func (s *Session) readsVariablesEarly() bool {
	if s.binary.Engine == registry.OpenTofu {
		return s.binary.AtLeast(firstTofuToReadEarly)
	}
	if !s.binary.AtLeast(firstWithConst) {
		return false
	}
	root, _ := tfcode.LoadModule(s.Code(), s.workspace.Dir, s.workspace.Engine)
	return slices.ContainsFunc(slices.Collect(maps.Values(root.Variables)), func(v *tfcode.Variable) bool { return v.Const })
}

// readsVariablesAtApply holds for ephemeral variables, which no plan keeps. It holds for a newer OpenTofu too, which
// would refuse a plan whose var files replaced a value of terraform.tfvars.
func (s *Session) readsVariablesAtApply() bool {
	if s.binary.Engine == registry.OpenTofu {
		return s.binary.AtLeast(firstTofuToCompare)
	}
	root, _ := tfcode.LoadModule(s.Code(), s.workspace.Dir, s.workspace.Engine)
	return len(root.Ephemeral()) > 0
}
