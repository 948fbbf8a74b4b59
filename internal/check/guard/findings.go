package guard

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/tfcode"
)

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
	ruleExpiring    rule = "expiring-credential"
	ruleUnreadable  rule = "unreadable"
)

type finding struct {
	diag.Diagnostic
	// needs holds what would allow it, or is nil.
	needs *Grants
}

func (v *visit) refuse(r rule, at hcl.Range, needs *Grants, fix, format string, args ...any) {
	v.add(r, at, needs, diag.Errorf(tfcode.Place(at), format, args...).WithFix("%s", fix))
}

func (v *visit) warn(r rule, at hcl.Range, fix, format string, args ...any) {
	v.add(r, at, nil, diag.Warningf(tfcode.Place(at), format, args...).WithFix("%s", fix))
}

func (v *visit) add(r rule, at hcl.Range, needs *Grants, d diag.Diagnostic) {
	if !v.needsCheck() {
		return
	}
	if v.downloadedBy != nil {
		_, inner, _ := strings.Cut(d.Place.String(), tfcode.ModulesDir+"/")
		d.Message = fmt.Sprintf("in the downloaded module %s, at %s: %s", v.node.Key, cmp.Or(inner, d.Place.String()), d.Message)
		at = *v.downloadedBy
		d.Place = tfcode.Place(at)
	}
	d.Rule = string(r)
	if at.End.Line > at.Start.Line {
		d.EndLine = at.End.Line
	}
	v.found = append(v.found, finding{d, needs})
}

// maxRepeated is the size of the longest snippet that every refusal of one rule repeats.
const maxRepeated = 1000

// report gives the refusals of one rule all the lines that they need together, since a list in the registry is
// replaced whole. Only the first gets a long list, or the output would grow with the square of their number.
func (g *guard) report() (list diag.List) {
	for _, found := range g.found {
		found.Check = Name
		if found.needs != nil {
			found.Snippet = g.snippet(*found.needs, rule(found.Rule))
		}
		list = append(list, found.Diagnostic)
	}
	list = list.Sorted()
	first := map[string]diag.Diagnostic{}
	for i, d := range list {
		whole, seen := first[d.Rule]
		switch {
		case d.Snippet == "":
		case !seen:
			list[i].Snippet = g.snippet(g.grants, rule(d.Rule))
			first[d.Rule] = list[i]
		case len(whole.Snippet) <= maxRepeated:
			list[i].Snippet = whole.Snippet
		default:
			list[i].Snippet = "# Add this to the others. The first finding of this rule shows them all.\n" + d.Snippet
		}
	}
	return list
}
