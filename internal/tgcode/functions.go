package tgcode

import (
	"errors"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/ext/customdecode"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/tfcode"
)

const runCmd = "run_cmd"

// commandLists are what Terragrunt's functions of these names give.
var commandLists = map[string]string{
	"get_terraform_commands_that_need_vars":        "apply console destroy import plan push refresh",
	"get_terraform_commands_that_need_locking":     "apply destroy import plan refresh taint untaint",
	"get_terraform_commands_that_need_input":       "apply import init plan refresh",
	"get_terraform_commands_that_need_parallelism": "apply plan destroy",
}

const byPhaseFix = "Remove it. To choose a role by phase, use terraform.applying in the provider's block."

var unsupportedFunctions = map[string]struct{ reason, fix string }{
	"get_terraform_command":  {"differs between a plan and its apply, and a unit is read once for both", byPhaseFix},
	"get_terraform_cli_args": {"differs between a plan and its apply, and a unit is read once for both", byPhaseFix},
	"get_working_dir":        {"names Terragrunt's cache, which rpp does not use", "Use a relative path: hooks and the engine run in the module's folder."},
	"sops_decrypt_file":      {"gives secrets that rpp cannot mask", "Keep them in Secrets Manager, and list them under secrets or secret_files in the registry."},
}

// callWith evaluates a call's arguments, and makes it.
func (s *scope) callWith(c call, closures []*customdecode.ExpressionClosure) (cty.Value, error) {
	if s.budget -= callCost; s.budget < 0 {
		return cty.DynamicVal, nil
	}
	args, failures := make([]cty.Value, len(closures)), make([]error, len(closures))
	for i, closure := range closures {
		value, problems := closure.Value()
		if args[i], failures[i] = value, problemsAsError(problems); failures[i] != nil {
			args[i] = cty.DynamicVal
		}
	}
	if c.name == "try" || c.name == "can" {
		return attempt(c.name, args, failures)
	}
	err := errors.Join(failures...)
	if failed, certain := errors.AsType[failure](err); certain {
		return cty.DynamicVal, failed
	}
	// Any other error may be rpp's own, so what the call could read or run still counts.
	value, failed := s.call(c, args)
	if err != nil || failed != nil {
		return cty.DynamicVal, errors.Join(failed, err)
	}
	size := tfcode.Size(value, maxValueSize)
	if s.budget -= size; size > maxValueSize {
		return cty.DynamicVal, nil
	}
	return value, nil
}

// attempt is try() or can(), with every argument evaluated, since the real one may get further than rpp can see.
func attempt(name string, args []cty.Value, failures []error) (cty.Value, error) {
	i := slices.Index(failures, nil)
	switch {
	case i >= 0 && !args[i].IsWhollyKnown():
		return cty.DynamicVal, nil
	case name == "can":
		return cty.BoolVal(i >= 0), nil
	case i < 0:
		return cty.DynamicVal, errors.Join(append(failures, errors.New("no expression succeeded"))...)
	}
	return args[i], nil
}

func (s *scope) call(c call, args []cty.Value) (cty.Value, error) {
	at := tfcode.Place(c.node.Range())
	if value, known, err := s.fileFunction(c.name, at, args); known {
		return value, err
	}
	if !s.inTemplate {
		if value, known, err := s.ownFunction(c, at, args); known {
			return value, err
		}
	}
	value, err := pure(c.name, args)
	if c.name == "merge" && (err != nil || !value.IsKnown()) {
		s.inputParts = append(s.inputParts, args...)
	}
	return value, err
}

// ownFunction is one of Terragrunt's own.
func (s *scope) ownFunction(c call, at diag.Place, args []cty.Value) (_ cty.Value, known bool, err error) {
	if refused, is := unsupportedFunctions[c.name]; is {
		s.refuse(at, refused.fix, "%s() %s", c.name, refused.reason)
		return cty.DynamicVal, true, nil
	}
	if commands, is := commandLists[c.name]; is {
		return list(strings.Fields(commands)...), true, nil
	}
	words, whole := texts(cty.TupleVal(args))
	value := cty.DynamicVal
	switch c.name {
	case runCmd:
		s.runs(c, words)
	case "get_aws_account_id", "get_aws_account_alias", "get_aws_caller_identity_arn", "get_aws_caller_identity_user_id":
		s.NeedsSession, value = true, cty.UnknownVal(cty.String)
	case "get_env":
		value, err = s.getEnv(at, args)
	case "read_terragrunt_config":
		value, err = s.readConfig(at, args)
	case "read_tfvars_file":
		value, err = s.readVariables(at, args)
	case "find_in_parent_folders":
		if !whole && len(words) == 0 {
			s.look(Path{At: at})
		} else {
			value, err = s.findAbove(at, append(words, "")[0], args[min(1, len(args)):])
		}
	case "mark_as_read", "mark_glob_as_read":
		value = s.mark(c.name, at, args)
	default:
		folder, is := s.folder(c.name, words)
		if !is {
			return value, false, nil
		} else if whole && folder != "" {
			value = cty.StringVal(folder)
		}
	}
	return value, true, err
}

func (s *scope) runs(c call, words []string) {
	for len(words) > 0 && strings.HasPrefix(words[0], "--terragrunt-") {
		words = words[1:]
	}
	command := s.command(runCmd, c.node.Range(), words)
	if !slices.ContainsFunc(s.Commands, func(other Command) bool { return other.At == command.At && slices.Equal(other.Words, command.Words) }) {
		s.Commands = append(s.Commands, command)
	}
	for _, word := range words {
		if name, inside := s.inRepo(path.Dir(s.config.name), word); inside && s.isFile(name) {
			s.look(Path{Name: name, At: tfcode.Place(command.At)})
		}
	}
}

// folder gives what one of the functions for folders does, or nothing if Terragrunt would fail.
func (s *scope) folder(name string, args []string) (_ string, known bool) {
	own, parent := path.Dir(s.config.name), s.parentDir(args)
	relative := func(from, to string) string {
		// Both start at the top of the repository.
		if between, _ := filepath.Rel(from, to); parent != "" {
			return between
		}
		return ""
	}
	switch name {
	case "get_repo_root":
		return s.Top, true
	case "get_terragrunt_dir":
		return path.Join(s.Top, own), true
	case "get_original_terragrunt_dir":
		return path.Join(s.Top, s.dir), true
	case "get_path_from_repo_root":
		return own, true
	case "get_path_to_repo_root":
		up, _ := filepath.Rel(own, ".")
		return up, true
	case "path_relative_to_include":
		return relative(parent, own), true
	case "path_relative_from_include":
		return relative(own, parent), true
	case "get_parent_terragrunt_dir":
		if parent == "" {
			return "", true
		}
		return path.Join(s.Top, parent), true
	}
	return "", false
}

// parentDir is the folder of the included file that is meant, or empty.
func (s *scope) parentDir(args []string) string {
	switch includes := s.config.includes; {
	case s.included != nil:
		return path.Dir(s.included.name)
	case len(includes) == 0:
		return path.Dir(s.config.name)
	}
	for _, included := range s.config.includes {
		if len(s.config.includes) == 1 || slices.Equal(args, []string{included.label}) {
			return path.Dir(included.name)
		}
	}
	return ""
}

func (s *scope) getEnv(at diag.Place, args []cty.Value) (cty.Value, error) {
	name, known := text(append(args, cty.DynamicVal)[0])
	if !known {
		s.NeedsSession = s.NeedsSession || len(s.Workspace.Secrets.Plan) > 0
		return cty.UnknownVal(cty.String), nil
	}
	if _, seen := s.Env[name]; !seen {
		fallback, _ := text(append(args, cty.DynamicVal)[1])
		s.Env[name] = EnvUse{At: at, HasDefault: len(args) > 1, Default: fallback}
	}
	switch value, set := s.Workspace.Env[name]; {
	case set && value != tfcode.Unknown:
		return cty.StringVal(value), nil
	case s.Workspace.Secrets.Plan[name] != "":
		s.NeedsSession = true
		return cty.UnknownVal(cty.String), nil
	case set, registry.IsReservedVariable(name):
		return cty.UnknownVal(cty.String), nil
	case len(args) > 1:
		return args[1], nil
	}
	missing := diag.Errorf(at, "get_env asks for %.80q, which %s does not have", name, s.Workspace.Name).
		WithFix("Give it a default, or ask the platform team for it under env. A secret goes under secrets.plan.")
	if hclsyntax.ValidIdentifier(name) {
		missing.Snippet = "workspaces:\n  " + string(s.Workspace.Name) + ":\n    env:\n      " + name + ": VALUE\n"
	}
	return cty.DynamicVal, failure{Diagnostic: missing, env: name}
}
