package guard

import (
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/rpp-project/rpp/internal/tfcode"
)

// resource checks the resources, data sources and actions that do more than a plan shows.
func (v *visit) resource(b *block) {
	kind, atPlan := b.label(), b.kind == "data" || b.kind == "ephemeral"
	what := b.kind + " " + strings.Join(b.labels, ".")
	each := func(check func(setting)) {
		for _, scope := range v.instances(b) {
			check(settingsOf(b, scope))
		}
	}
	effect, isProgram := tfcode.EffectOf(tfcode.ResourceType, kind)
	switch {
	case b.kind == "action":
		v.runsPrograms = v.runsPrograms || isProgram
		v.warn(ruleProvisioner, b.at, "Review it as you would a script.", "%s runs during the apply, and the plan does not show what it does", what)
	case v.code.providerType(v.code.providerName(b)) == tfcode.External.Name:
		each(func(s setting) { v.program(b.at, what, s.command(tfcode.External)) })
	case isProgram && effect.Command == nil:
		v.program(b.at, what, nil)
	case isProgram:
		each(func(s setting) { v.program(b.at, what, s.command(effect)) })
	case kind == "helm_release", kind == "helm_template":
		each(func(s setting) { v.commandsIn(s, what) })
	case atPlan && (kind == "http" || kind == "aws_lambda_invocation"):
		v.warn(ruleRequest, b.at, "Check where the request goes, and what it holds.", "%s makes a request during the plan, which can carry data out", what)
	case b.kind == "data" && expiring[kind] != expiry{}:
		v.expiringCredential(b, what)
	case atPlan && kind == "terraform_remote_state":
		each(v.remoteState)
	case atPlan && (kind == "aws_s3_object" || kind == "aws_s3_bucket_object"):
		each(v.stateObject)
	case fileArguments[kind] != nil && (atPlan || kind == "archive_file"):
		each(func(s setting) { v.fileArguments(s, fileArguments[kind], v.mayBeSkipped(b)) })
	}
}

// commandsIn finds the commands in a provider's settings, at any depth.
func (v *visit) commandsIn(s setting, what string) {
	for _, field := range s.fields {
		where := field.name + " in " + what
		effect, isProgram := tfcode.EffectOf(tfcode.Setting, field.name)
		switch {
		case field.isEmpty(), field.name == "default_tags", field.name == "tags":
		case effect.Kubeconfig, field.name == "kubernetes" && !field.value.IsKnown():
			if field.name == "kubernetes" || slices.Contains(kubeconfigReaders, s.name) {
				v.program(field.at, where+", which can name an exec plugin,", nil)
			}
		case isProgram && field.changesProgram(effect):
			v.program(field.at, where+", whose env can change what is run,", nil)
		case isProgram:
			v.program(field.at, where, field.command(effect))
		default:
			v.commandsIn(field, what)
		}
	}
}

var (
	kubeconfigReaders = []string{"kubernetes", "kubectl", "helm", "flux"}
	loaderVariable    = regexp.MustCompile(`^(PATH|HOME|ENV|BASH_ENV|KUBECONFIG|AWS_PAGER|(LD_|PYTHON|NODE_|PERL|RUBY).*|AWS_.*(_FILE|_PATH))$`)
)

// changesProgram reports whether an effect's environment can make its command load or run something else.
func (s setting) changesProgram(effect tfcode.Effect) bool {
	isLoaderVariable := func(variable setting) bool { return loaderVariable.MatchString(variable.name) }
	return effect.Env != "" && slices.ContainsFunc(s.fields, func(env setting) bool {
		return env.name == effect.Env && (!env.value.IsKnown() || slices.ContainsFunc(env.fields, isLoaderVariable))
	})
}

// command gives the start of an effect's command, as far as it is known.
func (s setting) command(effect tfcode.Effect) []string {
	var parts []cty.Value
	for _, argument := range effect.Command {
		parts = append(parts, s.get(argument))
	}
	return words(parts...)
}

func (v *visit) encryption() {
	for _, settings := range v.code.blocks {
		for _, encryption := range settings.all("encryption") {
			for _, b := range encryption.nested {
				if b.label() != tfcode.External.Name {
					continue
				}
				for _, field := range settingsOf(b, v.node.Scope).fields {
					if strings.HasSuffix(field.name, "command") {
						v.program(b.at, "the external "+b.kind+" of state encryption", words(field.value))
					}
				}
			}
		}
	}
}

func (v *visit) provisioners(b *block, unused bool) {
	for _, p := range b.all(tfcode.Provisioner.Name) {
		// A provisioner for destruction runs just when the count falls to zero.
		if when := p.attributes["when"]; unused && (when == nil || hcl.ExprAsKeyword(when.Expr) == "create") {
			continue
		}
		v.runsPrograms = true
		v.warn(ruleProvisioner, p.at, "Review it as you would a script: it runs with the apply role.",
			"the %.40q provisioner runs during the apply, and the plan does not show it", p.label())
	}
}

// words gives the start of a command, as far as it is known.
func words(parts ...cty.Value) (known []string) {
	for _, part := range parts {
		if part.IsNull() {
			continue
		}
		items := []cty.Value{part}
		if part.IsKnown() && part.CanIterateElements() {
			items = part.AsValueSlice()
		}
		for _, item := range items {
			word, ok := text(item)
			if !ok {
				return known
			}
			known = append(known, word)
		}
	}
	return known
}

func (v *visit) program(at hcl.Range, what string, command []string) {
	v.runsPrograms = true
	allowed := v.workspace.Allow.Programs
	if allowed.Any || slices.ContainsFunc(allowed.Commands, func(listed string) bool {
		start := strings.Fields(listed)
		return len(start) <= len(command) && slices.Equal(start, command[:len(start)])
	}) {
		return
	}
	const fix = "Remove it, or ask the platform team for it under allow.programs. A plan runs before any review."
	start := firstWords(command)
	if needs := v.need(func(to *Grants) bool { return grant(&to.Allow.Programs.Commands, start) }); needs != nil {
		v.refuse(ruleProgram, at, needs, fix, "%s runs %q during the plan", what, start)
		return
	}
	needs := v.need(func(to *Grants) bool { to.Allow.Programs.Any = true; return true })
	v.refuse(ruleProgram, at, needs, fix, "%s can run a program during the plan, and rpp cannot tell which", what)
}

// firstWords names a command and leaves out its arguments, which vary and may be secret.
func firstWords(command []string) string {
	const most = 3
	var start []string
	for i, word := range command[:min(len(command), most)] {
		isOption := strings.HasPrefix(word, "-")
		if strings.Contains(word, " ") || !isPlain("x"+word) || word == "" || isOption && (i > 1 || strings.Contains(word, "=")) {
			break
		}
		start = append(start, word)
		isScript := strings.Contains(word[strings.LastIndex(word, "/")+1:], ".")
		if isOption || isScript {
			break
		}
	}
	// "sh -c" would allow anything, while seeming not to.
	if len(start) == 2 && slices.Contains([]string{"-c", "-e"}, start[1]) {
		return ""
	}
	return strings.Join(start, " ")
}
