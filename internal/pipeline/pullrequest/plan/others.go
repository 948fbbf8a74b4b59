package plan

import (
	"context"
	"fmt"
	"strings"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/git"
	"github.com/rpp-project/rpp/internal/progress"
	"github.com/rpp-project/rpp/internal/records"
)

// othersWork says whose work, beside this pull request's, a plan with changes touches.
func (p *planning) othersWork(ctx context.Context) (diag.List, error) {
	live, err := p.pr.Live(ctx, p.workspace)
	if err != nil {
		return nil, err
	}
	comparison, err := p.job.Records.Comparison(ctx, p.workspace.State)
	if err != nil {
		return nil, err
	}
	var notes diag.List
	note := func(format string, args ...any) {
		finding := diag.Warningf(diag.Place{}, format, args...)
		finding.Check = "live"
		notes = append(notes, finding)
	}
	state := records.StateOf(live, comparison)
	if undoes, err := p.undoes(ctx, live, state); err != nil {
		return nil, err
	} else if undoes {
		note("This undoes what #%d applied.", live.PullRequest)
	}
	var included []string
	for _, number := range comparison.Unapplied {
		if state == progress.Behind && number != p.pr.Number {
			included = append(included, fmt.Sprint("#", number))
		}
	}
	if len(included) == 0 {
		return notes, nil
	}
	// A branch that is behind does not have their changes yet.
	missing, err := p.pr.BaseChanges(ctx, p.workspace)
	if len(missing) == 0 {
		note("This includes %s, which %s merged unapplied.", strings.Join(included, " and "), map[bool]string{true: "was", false: "were"}[len(included) == 1])
	}
	return notes, err
}

// undoes reports whether the last apply was of another pull request's code, which neither the default branch nor this head has.
func (p *planning) undoes(ctx context.Context, live records.Live, state progress.State) (bool, error) {
	if !live.Exists() || live.Merged || live.PullRequest == p.pr.Number || state == progress.Current {
		return false, nil
	}
	if builtOn, err := p.job.Git.IsAncestor(ctx, git.Hash(live.Commit), p.pr.HeadCommit); err != nil || builtOn {
		return false, err
	}
	applier, err := p.pr.Other(ctx, live.PullRequest)
	return applier.Merged == nil, err
}
