package scaffold

import (
	"slices"
	"strings"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/registry"
)

// scanners are the checks whose rules init writes and whose programs the jobs install, with the starter's modes.
var scanners = []struct {
	name    string
	starter registry.CheckMode
	mode    func(registry.Checks) registry.CheckMode
}{
	{"policy", registry.Block, func(c registry.Checks) registry.CheckMode { return c.Policy }},
	{"semgrep", registry.Block, func(c registry.Checks) registry.CheckMode { return c.Semgrep }},
}

func checksInUse(reg *registry.Registry) (names []string) {
	for _, scanner := range scanners {
		if slices.ContainsFunc(reg.Declared(), func(ws *registry.Workspace) bool { return scanner.mode(ws.Checks) != registry.Off }) {
			names = append(names, scanner.name)
		}
	}
	return names
}

// checksOff warns that init is writing rules that no workspace uses.
func checksOff(reg *registry.Registry) diag.List {
	inUse := checksInUse(reg)
	var names, settings []string
	for _, scanner := range scanners {
		if !slices.Contains(inUse, scanner.name) {
			names, settings = append(names, scanner.name), append(settings, scanner.name+": "+string(scanner.starter))
		}
	}
	if len(names) == 0 || len(reg.Declared()) == 0 {
		return nil
	}
	return diag.List{diag.Warningf(reg.Source, "no workspace has the %s check on", strings.Join(names, " or the ")).
		WithFix("Add `checks: {%s}` under defaults in the central repository's registry, then run `rpp init` on that folder again.",
			strings.Join(settings, ", "))}
}
