package doctor

import (
	"slices"
	"strings"

	"github.com/rpp-project/rpp/internal/iam"
)

// The first release tested the workflow twice: its whole name in any case, and its ending, with case, after a *.

func (c condition) ofWorkflow() bool {
	return strings.HasSuffix(c.key, ":job_workflow_ref") && !c.inverted && c.operator == ""
}

func (c condition) startsWithStar() bool {
	return c.ofWorkflow() && slices.ContainsFunc(c.patterns, func(p pattern) bool { return strings.HasPrefix(string(p), anyText) })
}

func hasLeadingStar(trust []rule) bool {
	return slices.ContainsFunc(trust, func(r rule) bool {
		return r.from.Effect == iam.Allow && slices.ContainsFunc(r.conditions, condition.startsWithStar)
	})
}

// withExactWorkflows writes that pair of tests as the one test of exact names that lets the same jobs in: GitHub has
// one spelling of the central repository at a time. Any other pattern stays as it is.
func withExactWorkflows(trust []rule, spelling string) []rule {
	trust = slices.Clone(trust)
	for i, r := range trust {
		star := slices.IndexFunc(r.conditions, condition.startsWithStar)
		whole := slices.IndexFunc(r.conditions, func(c condition) bool { return c.ofWorkflow() && c.anyCase })
		if star < 0 || whole < 0 || r.conditions[star].key != r.conditions[whole].key {
			continue
		}
		exact := condition{key: r.conditions[star].key}
		for _, ending := range r.conditions[star].patterns {
			exact.patterns = append(exact.patterns, pattern(spelling+strings.TrimPrefix(string(ending), anyText)))
		}
		inAnyCase := exact.set
		inAnyCase.anyCase = true
		if inAnyCase.covers(r.conditions[whole].set) {
			trust[i].conditions = append(slices.Clip(r.conditions), exact)
		}
	}
	return trust
}
