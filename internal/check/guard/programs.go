package guard

import (
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
)

// resource judges the resources, data sources and actions that do more than a plan shows.
func (v *visit) resource(b *block) {
	kind, atPlan := b.label(), b.kind == "data" || b.kind == "ephemeral"
	what := b.kind + " " + strings.Join(b.labels, ".")
	each := func(judge func(setting)) {
		for _, scope := range v.instances(b) {
			judge(settingsOf(b, scope))
		}
	}
	switch {
	case b.kind == "action":
		v.runsPrograms = v.runsPrograms || kind == "local_command"
		v.warn(ruleProvisioner, b.at, "Review it as you would a script.", "%s runs during the apply, and the plan does not show what it does", what)
	case kind == "external", v.providerType(v.providerName(b)) == "external":
		each(func(s setting) { v.program(b.at, what, words(s.get("program"))) })
	case kind == "local_command":
		each(func(s setting) { v.program(b.at, what, words(s.get("command"), s.get("arguments"))) })
	case kind == "shell_script", kind == "shell_sensitive_script":
		v.program(b.at, what, nil)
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
		switch {
		case field.isEmpty(), field.name == "default_tags", field.name == "tags":
		case field.name == "exec":
			command := words(field.get("command"), field.get("args"))
			if slices.ContainsFunc(field.fields, changesTheProgram) {
				command, where = nil, where+", whose env can change what is run,"
			}
			v.program(field.at, where, command)
		case field.name == "postrender":
			v.program(field.at, where, words(field.get("binary_path"), field.get("args")))
		case field.name == "credential_process":
			v.program(field.at, where, nil)
		case field.name == "config_path", field.name == "config_paths", field.name == "kubernetes" && !field.value.IsKnown():
			if s.name == "kubernetes" || field.name == "kubernetes" || slices.Contains(kubeconfigReaders, s.name) {
				v.program(field.at, where+", which can name an exec plugin,", nil)
			}
		default:
			v.commandsIn(field, what)
		}
	}
}

var (
	kubeconfigReaders = []string{"kubernetes", "kubectl", "helm", "flux"}
	loaderVariable    = regexp.MustCompile(`^(PATH|HOME|ENV|BASH_ENV|KUBECONFIG|AWS_PAGER|(LD_|PYTHON|NODE_|PERL|RUBY).*|AWS_.*(_FILE|_PATH))$`)
)

func changesTheProgram(s setting) bool {
	return s.name == "env" && (!s.value.IsKnown() || slices.ContainsFunc(s.fields, func(field setting) bool { return loaderVariable.MatchString(field.name) }))
}

func (v *visit) encryption() {
	for _, settings := range v.blocks {
		for _, encryption := range settings.all("encryption") {
			for _, b := range encryption.nested {
				if b.label() != "external" {
					continue
				}
				for _, field := range settingsOf(b, v.scope).fields {
					if strings.HasSuffix(field.name, "command") {
						v.program(b.at, "the external "+b.kind+" of state encryption", words(field.value))
					}
				}
			}
		}
	}
}

func (v *visit) provisioners(b *block, unused bool) {
	for _, p := range b.all("provisioner") {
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
	const fix = "Remove it, or ask the registry's keepers for it under allow.programs. A plan runs before any review."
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
