package guard

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/rpp-project/rpp/internal/registry"
)

// Grants are the registry's values that let code past the guard.
type Grants struct {
	Allow    registry.Allow
	Profiles map[string]registry.ByPhase[registry.RoleARN]
}

// need records a grant that a refusal asks for, and gives that grant alone. It gives nil if the registry would not take it.
func (g *guard) need(add func(*Grants) bool) *Grants {
	alone := &Grants{}
	if !add(alone) {
		return nil
	}
	add(&g.grants)
	return alone
}

// snippet gives the registry's lines for the grants of one rule.
func (g *guard) snippet(grants Grants, r rule) string {
	return fmt.Sprintf("workspaces:\n  %s:\n    %s\n", g.workspace.Name, strings.Join(grants.lines(r), "\n    "))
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
		if roles := g.Profiles[name]; roles.Apply == roles.Plan {
			lines = append(lines, fmt.Sprintf("  %q: {plan: %q}", name, roles.Plan))
		} else {
			lines = append(lines, fmt.Sprintf("  %q: {plan: %q, apply: %q}", name, roles.Plan, roles.Apply))
		}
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
