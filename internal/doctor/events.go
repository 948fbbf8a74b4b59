package doctor

import (
	"maps"
	"slices"
	"strings"

	"github.com/rpp-project/rpp/internal/actions"
	"github.com/rpp-project/rpp/internal/caller"
	"github.com/rpp-project/rpp/internal/diag"
)

// trigger is an event, or some of its types, that the pipeline runs on.
type trigger struct {
	event actions.EventName
	types []string
	// without says what is lost without it. A trigger that has no such text is required.
	without string
	// needed makes it an error to lack one that has such a text.
	needed bool
}

var (
	triggers = []trigger{
		{event: actions.PullRequest, types: []string{"opened", "synchronize", "reopened", "edited", "ready_for_review"}},
		{event: actions.PullRequest, types: []string{"closed"}, without: "a pull request that is closed unmerged is not told that its apply is live"},
		{event: actions.PullRequestReview, types: []string{"submitted", "dismissed"}, without: "the comment and the statuses lag behind the reviews"},
		{event: actions.Push, without: "a merge takes no false success back, and what it leaves unapplied waits for a drift run"},
		{event: actions.IssueComment, types: []string{"created"}},
		{event: actions.MergeGroup, without: "a merge queue would wait for ever"},
		{event: actions.Schedule, without: "drift goes unseen"},
	}
	// defaultTypes are GitHub's when a workflow gives none. Any other event then has all of its types.
	defaultTypes = map[actions.EventName][]string{actions.PullRequest: {"opened", "synchronize", "reopened"}}
)

// centralFirst is there because an earlier release's jobs fail on an event that they do not know.
const centralFirst = "If the central repository is of an earlier release, upgrade it first."

func checkEvents(at diag.Place, events map[actions.EventName]caller.Filters, defaultBranch string, afterMerge []string) (found diag.List) {
	for _, t := range triggers {
		if t.event == actions.Push && len(afterMerge) > 0 {
			t.needed, t.without = true, "no merge applies what has apply: after_merge: "+firstFew(afterMerge)
		}
		has, ok := events[t.event]
		if has.Types == nil {
			has.Types = defaultTypes[t.event]
		}
		missing := slices.DeleteFunc(slices.Clone(t.types), func(kind string) bool { return ok && (has.Types == nil || slices.Contains(has.Types, kind)) })
		switch types := strings.Join(missing, ", "); {
		case !ok && missing == nil:
			found = append(found, t.lacking(at, "it does not run on "+string(t.event), "Add "+string(t.event)+" under `on`."))
		case !ok:
			found = append(found, t.lacking(at, "it does not run on "+string(t.event), "Add "+string(t.event)+" under `on`, with the types "+types+"."))
		case len(missing) > 0:
			found = append(found, t.lacking(at, string(t.event)+" lacks the types "+types, "Add them to its types."))
		case t.event == actions.Push:
			found = append(found, checkPush(at, has, t, defaultBranch)...)
		}
	}
	for _, event := range []actions.EventName{actions.PullRequest, actions.IssueComment, actions.MergeGroup} {
		for _, filter := range slices.Sorted(maps.Keys(events[event].Others)) {
			report := diag.Errorf
			if strings.HasPrefix(filter, "branches") {
				report = diag.Warningf
			}
			found = append(found, report(at, "%s has the filter %s, and a pull request that it leaves out gets no statuses", event, filter).
				WithFix("Remove the filter: rpp works out what a change affects."))
		}
	}
	return found
}

func (t trigger) lacking(at diag.Place, fault, fix string) diag.Diagnostic {
	if t.without == "" {
		return diag.Errorf(at, "%s", fault).WithFix("%s", fix)
	}
	return t.report(at, "%s, so %s", fault, t.without).WithFix("%s %s", fix, centralFirst)
}

func (t trigger) report(at diag.Place, format string, args ...any) diag.Diagnostic {
	if t.needed {
		return diag.Errorf(at, format, args...)
	}
	return diag.Warningf(at, format, args...)
}

// checkPush finds the filters that leave out some push to the default branch.
func checkPush(at diag.Place, f caller.Filters, t trigger, branch string) (found diag.List) {
	if !f.Selects(branch) {
		found = append(found, t.report(at, "the filters of push leave out the default branch, %s, so %s", branch, t.without).
			WithFix("Give push `branches: [%q]` as its only filter.", branch))
	}
	for _, filter := range f.OfPaths() {
		found = append(found, t.report(at, "push has the filter %s, and where that leaves a push out, %s", filter, t.without).
			WithFix("Remove the filter: rpp works out what a change affects."))
	}
	return found
}
