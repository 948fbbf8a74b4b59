package tgcode

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/tfcode"
)

// topLevel lists what a file of Terragrunt's may set.
var topLevel = strings.Fields(`catalog dependencies dependency download_dir engine errors exclude feature generate iam_assume_role_duration
	iam_assume_role_session_name iam_role iam_web_identity_token inputs locals prevent_destroy remote_state terraform terraform_binary
	terraform_version_constraint terragrunt_version_constraint`)

var unsupportedSettings = []struct {
	keys        []string
	reason, fix string
}{
	{[]string{"engine"}, "runs another program in the engine's place", "Remove it. The registry's engine chooses Terraform or OpenTofu."},
	{[]string{"errors"}, "repeats a command or hides its errors, and rpp applies a plan once", "Remove it. After a failure, comment `rpp plan` and apply again."},
	{[]string{"iam_web_identity_token"}, "takes credentials from a source that rpp cannot check", "Remove it: the pipeline supplies the workspace's role."},
	{[]string{"remote_state", "encryption"}, "changes who can read the state and the plan", "Decrypt the state and remove it. rpp encrypts the state with the registry's state.kms_key."},
}

// The commands for which rpp stands in.
var (
	applying = []string{"apply", "destroy"}
	planning = []string{"init", "plan"}
	// copying are the steps before the module has its files.
	copying = []string{"terragrunt-read-config", "init-from-module"}
)

func isSet(value cty.Value) bool {
	word, isText := text(value)
	return !value.IsNull() && (!isText || word != "")
}

// unsupported refuses what rpp would otherwise pass over. What is unknown waits for the real Terragrunt.
func (u *Unit) unsupported() (found diag.List) {
	refuse := func(keys []string, fix, format string, args ...any) {
		found = append(found, diag.Errorf(u.place(keys...), format, args...).WithFix("%s", fix))
	}
	for _, key := range slices.Sorted(maps.Keys(fields(u.config))) {
		if !slices.Contains(topLevel, key) && isSet(get(u.config, key)) {
			refuse([]string{key}, "Correct its spelling, or remove it. rpp follows Terragrunt 1.0.", "rpp does not know the setting %.80q, so cannot tell what it does", key)
		}
	}
	for _, setting := range unsupportedSettings {
		if value := get(u.config, setting.keys...); value.IsKnown() && isSet(value) {
			refuse(setting.keys, setting.fix, "%s %s", setting.keys[len(setting.keys)-1], setting.reason)
		}
	}
	if binary, _ := text(get(u.config, "terraform_binary")); binary != "" && EngineNamed(binary) != u.Workspace.Engine {
		refuse([]string{"terraform_binary"}, "Remove it, or have the registry's engine say the same.", "terraform_binary is %.80q, and the registry's engine is %s", binary, u.Workspace.Engine)
	}
	if u.Excludes("plan", "apply", "all", "all_except_output") {
		refuse([]string{"exclude"}, "Remove the block. To stop applies, have the workspace paused in the registry.", "the unit excludes itself from plans or applies")
	}
	_, hooks := u.hooks()
	_, arguments := u.arguments()
	return slices.Concat(found, hooks, arguments)
}

// Excludes reports whether the unit's exclude block holds, for any of some actions.
func (u *Unit) Excludes(actions ...string) bool {
	listed, _ := texts(get(u.config, "exclude", "actions"))
	holds, _ := flag(get(u.config, "exclude", "if"), false)
	return holds && anyOf(listed, actions)
}

// Cautions warns of what a run by hand would do otherwise.
func (u *Unit) Cautions() (found diag.List) {
	region := u.Workspace.State.Region
	for _, name := range []string{"AWS_REGION", "AWS_DEFAULT_REGION"} {
		if use := u.Env[name]; use.Default != "" && use.Default != region && region != "" {
			found = append(found, diag.Warningf(use.At, "get_env gives %s for %s, which is the state's region, and not the default %.40q", region, name, use.Default).
				WithFix("If the resources are in another region, write that out, or read a variable of your own from the registry's env."))
		}
	}
	for _, key := range []string{"iam_assume_role_session_name", "iam_assume_role_duration"} {
		if isSet(get(u.config, key)) {
			found = append(found, diag.Warningf(u.place(key), "%s is not used: rpp names each session, and renews it", key).
				WithFix("See that the role's trust asks for no particular name."))
		}
	}
	return found
}

// EngineNamed gives the engine whose program has a name, or none.
func EngineNamed(program string) registry.Engine {
	return map[string]registry.Engine{"terraform": registry.Terraform, "tofu": registry.OpenTofu}[program]
}

func anyOf(commands []string, groups ...[]string) bool {
	return slices.ContainsFunc(slices.Concat(groups...), func(command string) bool { return slices.Contains(commands, command) })
}

// Setting is one of a unit's texts. Text is empty if it is not set, or not known.
type Setting struct {
	Text  string
	Known bool
	At    hcl.Range
}

// Setting gives the text at some keys, such as "iam_role".
func (u *Unit) Setting(keys ...string) Setting {
	value, known := text(get(u.config, keys...))
	return Setting{value, known, u.rangeOf(keys...)}
}

// OrderedAfter lists the folders under `dependencies`, which are applied first and give no outputs.
func (u *Unit) OrderedAfter() (dirs []string) {
	paths, _ := texts(get(u.config, "dependencies", "paths"))
	for _, written := range paths {
		if dir, inside := u.inRepo(u.Workspace.Dir, written); inside {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// Moment is when a hook runs.
type Moment int

// The moments, in order.
const (
	BeforeCopy Moment = iota
	// BeforeInit is also that of a hook before the plan, so that the guard sees what it makes.
	BeforeInit
	AfterPlan
)

// Hook is one that runs during a plan.
type Hook struct {
	Command
	Name string
	When Moment
	// Execute is the whole command, and WorkingDir may be empty. Both are as Terragrunt gave them.
	Execute    []string
	WorkingDir string
	Quiet      bool
}

// Hooks lists those that a plan runs, in order.
func (u *Unit) Hooks() []Hook {
	hooks, _ := u.hooks()
	return hooks
}

func (u *Unit) hooks() (hooks []Hook, refused diag.List) {
	for _, kind := range []string{"before_hook", "after_hook", "error_hook"} {
		for _, name := range u.labels(kind) {
			settings, at := get(u.config, "terraform", kind, name), u.rangeOf("terraform", kind, name)
			commands, whole := texts(get(settings, "commands"))
			if on, known := flag(get(settings, "if"), true); known && !on || whole && !anyOf(commands, applying, planning, copying) {
				continue
			}
			hook := Hook{Name: name, When: BeforeInit}
			hook.Execute, _ = texts(get(settings, "execute"))
			hook.WorkingDir, _ = text(get(settings, "working_dir"))
			hook.Quiet, _ = flag(get(settings, "suppress_stdout"), false)
			hook.Command = u.command("the "+kind+" "+name, at, hook.Execute)
			refuse := func(reason, fix string) {
				refused = append(refused, diag.Errorf(tfcode.Place(at), "%s %s", hook.What, reason).WithFix("%s", fix))
			}
			switch {
			case anyOf(commands, applying):
				refuse("runs at apply, where rpp runs only the saved plan", "Take apply and destroy out of its commands. Work that an apply needs can be a terraform_data with a provisioner.")
				continue
			case kind == "error_hook", kind == "after_hook" && slices.Contains(commands, "init"):
				refuse("runs at a step that rpp does not have", `Remove it, or make it a before_hook or an after_hook of "plan".`)
				continue
			case anyOf(commands, copying):
				hook.When = BeforeCopy
			case kind == "after_hook":
				hook.When = AfterPlan
			}
			hooks = append(hooks, hook)
		}
	}
	return hooks, refused
}

// argument is a var file, or a variable's value, that extra_arguments adds.
type argument struct {
	file        string
	optional    bool
	name, value string
	// inEnv says that the name is of an environment variable.
	inEnv bool
	at    diag.Place
}

const argumentsFix = "Remove it. Only -var, -var-file and TF_VAR_* are allowed: rpp chooses the engine's other options."

// arguments gives one with no file and no name for what is not known.
func (u *Unit) arguments() (all []argument, refused diag.List) {
	for _, name := range u.labels("extra_arguments") {
		settings, at := get(u.config, "terraform", "extra_arguments", name), u.place("terraform", "extra_arguments", name)
		commands, whole := texts(get(settings, "commands"))
		if whole && !anyOf(commands, applying, planning) {
			continue
		}
		own, other := argumentsOf(settings, at)
		for _, word := range other {
			refused = append(refused, diag.Errorf(at, "extra_arguments %q gives the engine %.80q", name, word).WithFix(argumentsFix))
		}
		switch {
		case slices.Contains(commands, "plan"):
			all = append(all, own...)
		case !whole:
			all = append(all, argument{at: at})
		case len(own) > 0 && anyOf(commands, applying):
			refused = append(refused, diag.Errorf(at, "extra_arguments %q sets variables at apply alone, and an apply takes those of its plan", name).
				WithFix(`Add "plan" to its commands.`))
		}
	}
	return all, refused
}

// argumentsOf also names the options and variables that are not allowed, without their values.
func argumentsOf(settings cty.Value, at diag.Place) (all []argument, other []string) {
	words, whole := texts(get(settings, "arguments"))
	for i := 0; i < len(words); i++ {
		option, value, joined := strings.Cut(words[i], "=")
		if option = "-" + strings.TrimLeft(option, "-"); option != "-var" && option != "-var-file" {
			other = append(other, option)
			break
		}
		if !joined && i+1 < len(words) {
			i, value = i+1, words[i+1]
		}
		if name, given, isPair := strings.Cut(value, "="); option == "-var" && isPair {
			all = append(all, argument{name: name, value: given, at: at})
		} else if option == "-var-file" && value != "" {
			all = append(all, argument{file: value, at: at})
		} else if whole {
			other = append(other, option)
		}
	}
	for _, key := range []string{"required_var_files", "optional_var_files"} {
		files, known := texts(get(settings, key))
		for _, file := range files {
			all = append(all, argument{file: file, optional: key == "optional_var_files", at: at})
		}
		whole = whole && known
	}
	variables := fields(get(settings, "env_vars"))
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		if !strings.HasPrefix(name, tfcode.EnvPrefix) {
			other = append(other, name)
		} else if value, known := text(variables[name]); known {
			all = append(all, argument{name: name, value: value, inEnv: true, at: at})
		} else {
			all = append(all, argument{name: name, value: tfcode.Unknown, inEnv: true, at: at})
		}
	}
	if !whole || !get(settings, "env_vars").IsKnown() {
		all = append(all, argument{at: at})
	}
	return all, other
}

// Source is where a unit's module comes from.
type Source struct {
	Setting
	// Package and Version are what to download, as a module block has them. Package is empty for a folder of the repository.
	Package, Version string
	// Subdir is what follows "//".
	Subdir string
}

var remoteStarts = []string{"github.com/", "gitlab.com/", "bitbucket.org/", "git@"}

// Source gives the unit's. Its Text is empty if the unit's own folder is the module.
func (u *Unit) Source() Source {
	source := Source{Setting: u.Setting("terraform", "source")}
	address, query, _ := strings.Cut(source.Text, "?")
	scheme, rest, hasScheme := strings.Cut(address, "://")
	if !hasScheme {
		scheme, rest = "", address
	}
	place, subdir, _ := strings.Cut(rest, "//")
	source.Subdir = strings.TrimLeft(subdir, "/")
	host, _, _ := strings.Cut(place, "/")
	switch {
	case scheme == "tfr":
		source.Package, source.Version = strings.TrimPrefix(place, "/"), strings.TrimPrefix(query, "version=")
	case hasScheme, strings.Contains(place, "::"), strings.HasSuffix(host, ".amazonaws.com"),
		slices.ContainsFunc(remoteStarts, func(start string) bool { return strings.HasPrefix(place, start) }):
		source.Package = strings.TrimSuffix(address[:len(address)-len(rest)]+place+"?"+query, "?")
	}
	return source
}

// Address is a remote source as a module block would have it, with its folder.
func (s Source) Address() string {
	place, query, _ := strings.Cut(s.Package, "?")
	return strings.TrimSuffix(strings.TrimSuffix(place+"//"+s.Subdir, "//")+"?"+query, "?")
}

// localSource gives the folder that Terragrunt would copy, and the module in it.
func (u *Unit) localSource(source Source) (copied, module string, inside bool) {
	address, _, _ := strings.Cut(source.Text, "?")
	place, _, _ := strings.Cut(address, "//")
	copied, inside = u.inRepo(u.Workspace.Dir, cmp.Or(place, "."))
	return copied, path.Join(copied, source.Subdir), inside
}
