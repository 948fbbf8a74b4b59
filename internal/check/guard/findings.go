package guard

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/tfcode"
)

// Grants are the registry's values that let code past the guard.
type Grants struct {
	Allow    registry.Allow
	Profiles map[string]registry.ByPhase[registry.RoleARN]
}

// rule names a kind of finding.
type rule string

const (
	ruleProgram     rule = "program"
	ruleProvider    rule = "provider"
	ruleModule      rule = "module-source"
	ruleState       rule = "remote-state"
	ruleRole        rule = "role"
	ruleProfile     rule = "profile"
	rulePlugins     rule = "committed-plugins"
	ruleOutside     rule = "outside-repository"
	ruleEndpoint    rule = "endpoint"
	ruleCredentials rule = "credentials"
	ruleProvisioner rule = "provisioner"
	ruleRequest     rule = "request"
	ruleUnpinned    rule = "unpinned-module"
	ruleUnreadable  rule = "unreadable"
)

type finding struct {
	diag.Diagnostic
	// granted says that the guard's grants now hold what would allow it.
	granted bool
}

func (v *visit) refuse(r rule, at hcl.Range, granted bool, fix, format string, args ...any) {
	v.add(r, at, granted, diag.Errorf(tfcode.Place(at), format, args...).WithFix("%s", fix))
}

func (v *visit) warn(r rule, at hcl.Range, fix, format string, args ...any) {
	v.add(r, at, false, diag.Warningf(tfcode.Place(at), format, args...).WithFix("%s", fix))
}

func (v *visit) add(r rule, at hcl.Range, granted bool, d diag.Diagnostic) {
	if !v.isJudged() {
		return
	}
	if v.entry != nil {
		_, inner, _ := strings.Cut(d.Place.String(), modulesDir+"/")
		d.Message = fmt.Sprintf("in the downloaded module %s, at %s: %s", v.key, cmp.Or(inner, d.Place.String()), d.Message)
		at = *v.entry
		d.Place = tfcode.Place(at)
	}
	d.Rule = string(r)
	if at.End.Line > at.Start.Line {
		d.EndLine = at.End.Line
	}
	v.found = append(v.found, finding{d, granted})
}

// report gives every refusal of one kind the same lines, since a list in the registry is replaced whole.
func (g *guard) report() (list diag.List) {
	for _, found := range g.found {
		found.Check = Name
		if found.granted {
			found.Snippet = fmt.Sprintf("workspaces:\n  %s:\n    %s\n", g.workspace.Name, strings.Join(g.grants.lines(rule(found.Rule)), "\n    "))
		}
		list = append(list, found.Diagnostic)
	}
	return list.Sorted()
}

func (g Grants) lines(r rule) []string {
	allow, lines := g.Allow, []string{"allow:"}
	switch r {
	case ruleProgram:
		if allow.Programs.Any {
			return append(lines, "  programs: true")
		}
		return append(lines, yamlList("  programs", allow.Programs.Commands)...)
	case ruleProvider:
		return append(lines, yamlList("  providers", allow.Providers)...)
	case ruleModule:
		return append(lines, yamlList("  modules", allow.Modules)...)
	case ruleState:
		return append(lines, yamlList("  read_state", allow.ReadState)...)
	case ruleRole:
		return slices.Concat(lines, []string{"  roles:"}, yamlList("    plan", allow.Roles.Plan), yamlList("    apply", allow.Roles.Apply))
	}
	lines = []string{"profiles:"}
	for _, name := range slices.Sorted(maps.Keys(g.Profiles)) {
		lines = append(lines, fmt.Sprintf("  %q: {plan: %q, apply: %q}", name, g.Profiles[name].Plan, g.Profiles[name].Apply))
	}
	return lines
}

func yamlList[T ~string](key string, items []T) (lines []string) {
	if len(items) == 0 {
		return nil
	}
	indent := key[:len(key)-len(strings.TrimLeft(key, " "))]
	lines = []string{key + ":"}
	for _, item := range items {
		lines = append(lines, fmt.Sprintf("%s  - %q", indent, item))
	}
	return lines
}

var plainShape = regexp.MustCompile(`^[\w./][\w ./:=@,+~-]*$`)

// isPlain keeps the length out of the pattern, where it would cost every start of rpp some milliseconds.
func isPlain(text string) bool { return len(text) <= 1000 && plainShape.MatchString(text) }

// grant adds a value to a list, unless it holds text that the registry would not take.
func grant[T ~string](list *[]T, value T) bool {
	if !isPlain(string(value)) {
		return false
	}
	if !slices.Contains(*list, value) {
		*list = append(slices.Clone(*list), value)
	}
	return true
}
