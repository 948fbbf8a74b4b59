package audit

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/registry"
)

// unresolvedDrift gives each workspace's last drift check, unless that was clean. A skipped check is ignored,
// and so is what a plan job found for that workspace in the same run.
func unresolvedDrift(oldestFirst []Entry) []Entry {
	type workspace struct {
		repo registry.Repo
		name registry.WorkspaceName
	}
	type check struct {
		workspace
		run records.Run
	}
	checkOf := func(e Entry) check {
		return check{workspace{e.Repo, e.Workspace}, records.Run{ID: e.RunID, Attempt: e.RunAttempt}}
	}
	skipped := map[check]bool{}
	for _, entry := range oldestFirst {
		if entry.Kind == records.DriftEvent && entry.Outcome == string(records.DriftSkipped) {
			skipped[checkOf(entry)] = true
		}
	}
	last := map[workspace]Entry{}
	for _, entry := range oldestFirst {
		key := checkOf(entry).workspace
		switch {
		case entry.Kind != records.DriftEvent, skipped[checkOf(entry)]:
		case entry.Outcome == string(records.NoDrift):
			delete(last, key)
		default:
			last[key] = entry
		}
	}
	unresolved := slices.AppendSeq([]Entry{}, maps.Values(last))
	slices.SortFunc(unresolved, func(a, b Entry) int {
		return cmp.Or(cmp.Compare(a.Repo, b.Repo), cmp.Compare(a.Workspace, b.Workspace))
	})
	return unresolved
}

func (r Report) driftSummary() string {
	drifted := 0
	for _, entry := range r.Drift {
		if entry.Outcome == string(records.Drifted) {
			drifted++
		}
	}
	return fmt.Sprintf("Workspaces that had drifted when last checked: %d. Whose last check failed: %d.", drifted, len(r.Drift)-drifted)
}
