package pipeline

import (
	"context"
	"slices"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/git"
)

// passes adds findings to the result, and reports whether the plan may go on.
func (p *planning) passes(found diag.List) bool {
	p.result.Findings = append(p.result.Findings, found...)
	return !found.HasErrors()
}

// newsworthy leaves out warnings about code that the pull request does not touch. Shown on every pull request, they
// would teach reviewers to skip the ones that matter. The log keeps them.
func (p *pull) newsworthy(ctx context.Context, found diag.List) diag.List {
	return slices.DeleteFunc(found, func(finding diag.Diagnostic) bool {
		if finding.Severity == diag.Error || finding.File == "" {
			return false
		}
		// Without the diff, every warning is shown.
		added, err := p.addedLines(ctx)
		if err != nil || touches(added[finding.File], finding) {
			return false
		}
		p.log.Printf("%s", finding.Error())
		return true
	})
}

func (p *pull) addedLines(ctx context.Context) (map[string][]git.LineRange, error) {
	return p.added.get(func() (map[string][]git.LineRange, error) {
		fork, err := p.git.MergeBase(ctx, p.base, p.head)
		if err != nil {
			return nil, err
		}
		return p.git.AddedLines(ctx, fork, p.head)
	})
}

// unformatted judges only what the pull request changes: an old file is not its author's to mend.
func (p *planning) unformatted(ctx context.Context, work *workdir) ([]string, error) {
	// What the base is behind by is what the head has changed.
	changed, err := p.analysis.Behind(ctx, p.head, p.base, p.workspace)
	if err != nil {
		return nil, err
	}
	return work.UnformattedAmong(ctx, changed)
}

func touches(added []git.LineRange, finding diag.Diagnostic) bool {
	return slices.ContainsFunc(added, func(lines git.LineRange) bool {
		return finding.Line == 0 || lines.First <= max(finding.Line, finding.EndLine) && finding.Line <= lines.Last
	})
}

// checksPass refuses an apply whose code has an error by the checks as they are now.
func checksPass(found diag.List) error {
	if !found.HasErrors() {
		return nil
	}
	refusals := gate.Refuse(gate.ChecksFailed, "A check of this workspace has an error.", "Comment `rpp plan` to see how to fix it.")
	for _, finding := range found {
		if finding.Severity == diag.Error {
			refusals[0].Details = append(refusals[0].Details, finding.Place.String()+" "+finding.Message)
		}
	}
	return refusals
}
