package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/plaintext"
	"github.com/rpp-project/rpp/internal/progress"
	"github.com/rpp-project/rpp/internal/records"
)

const (
	// A section smaller than this would show nothing worth reading.
	minSection = 1500
	// shortPlan is the number of lines that a lone plan may have and still be shown unfolded.
	shortPlan = 40
	// foldOverhead is room for the tags and the title around a folded text.
	foldOverhead = 300
)

// fitSections shares the room among the workspaces: a short section gets all it needs, and the long ones equal parts
// of the rest. It reports whether any workspace had to be left out.
func fitSections(pr PullRequestStatus, room int) (string, bool) {
	workspaces := slices.DeleteFunc(slices.Clone(pr.Workspaces), func(s WorkspaceStatus) bool { return !hasSection(s) })
	alone := len(workspaces) == 1
	var sections []string
	least := 0
	for _, workspace := range workspaces {
		whole := section(workspace, pr.Links, room, alone)
		if least += min(len(whole), minSection); least > room {
			break
		}
		sections = append(sections, whole)
	}
	order := make([]int, len(sections))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(len(sections[a]), len(sections[b])) })
	for done, i := range order {
		if share := room / (len(order) - done); len(sections[i]) > share {
			sections[i] = section(workspaces[i], pr.Links, share, alone)
		}
		room -= len(sections[i])
	}
	return strings.Join(sections, ""), len(sections) < len(workspaces)
}

func hasSection(s WorkspaceStatus) bool {
	return s.FailedApply != nil || len(s.Refusals) > 0 ||
		s.Result != nil && (len(s.findings()) > 0 || s.Result.Failure != "" || !s.Result.Summary.Empty())
}

// findings leaves out what an apply has made untrue.
func (s WorkspaceStatus) findings() diag.List {
	return slices.DeleteFunc(slices.Clone(s.Result.Findings), func(d diag.Diagnostic) bool {
		return d.Rule == diag.RuleNoState && (s.Stage == progress.Applied || s.FailedApply != nil)
	})
}

// section shows one workspace in at most size bytes: what went wrong, the findings, then the plan.
func section(s WorkspaceStatus, links Links, size int, alone bool) string {
	page := page{room: size}
	page.add(fmt.Sprintf("#### %s in %s\n\n", code(s.Workspace.Name), code(s.Workspace.Dir)))
	if s.FailedApply != nil {
		page.add(failedApply(s.FailedApply, s.Workspace, links))
	}
	page.add(refusalList(s.Refusals))
	if s.Result == nil {
		return page.String()
	}
	link := links.Run(s.Result.Run)
	page.add(findings(s.findings(), page.room/2, link))
	if s.Result.Failure != "" {
		page.add(failure(s.Result.Failure, page.room, link))
	}
	if !s.Result.Summary.Empty() {
		why := ""
		if len(s.Reasons) > 0 {
			why = fmt.Sprintf("<sub>Why: %s · [run](%s)</sub>\n\n", prose(s.Reasons[0]), link)
		}
		title := "Plan: " + tally(s.Result.Summary, false)
		if s.Stage == progress.Applied {
			title = "The plan that was applied"
		}
		plan := planText(s.Result, s.Result.Excerpt, s.Result.Cut, page.room-foldOverhead-len(why), link)
		open := alone && (s.Stage == progress.Unapplied || s.Stage == progress.Cleared) && strings.Count(plan, "\n") <= shortPlan
		page.add(folded(title, plan+why, open))
	}
	return page.String()
}

// planText shows a whole plan or, when it does not fit, an outline of every change: the start of a long plan would show a
// few resources and hide the rest.
func planText(result *records.Result, text string, cut bool, size int, link string) string {
	// A text far too long is not worth converting.
	if !cut && len(text) <= 2*size+foldOverhead {
		if whole := block("diff", asDiff(text)); len(whole) <= size {
			return whole
		}
	}
	return fitted("diff", outline(result.Summary, size-foldOverhead-len(link)), size, link, wholeLines)
}

// findings lists errors and then warnings, in at most size bytes.
func findings(found diag.List, size int, link string) string {
	found = slices.Clone(found)
	slices.SortStableFunc(found, func(a, b diag.Diagnostic) int { return cmp.Compare(a.Severity, b.Severity) })
	const notice = "… and %d more, in [the run's summary](%s).\n\n"
	page := page{room: size - len(notice) - len(link)}
	for i, one := range found {
		if !page.add(finding(one)) {
			return page.String() + fmt.Sprintf(notice, len(found)-i, link)
		}
	}
	return page.String()
}

func finding(d diag.Diagnostic) string {
	text := "⚠️ "
	if d.Severity == diag.Error {
		text = "❌ "
	}
	if d.File != "" {
		text += code(d.Place.String()) + ": "
	}
	text += prose(d.Message)
	if d.Rule != "" {
		text += " (" + code(d.Rule) + ")"
	}
	if d.Fix != "" {
		text += "\\\n**Fix:** " + prose(d.Fix)
	}
	text += "\n\n"
	if d.Snippet != "" {
		text += block("yaml", plaintext.Ends(d.Snippet, maxProse))
	}
	return text
}

// page collects whole pieces of Markdown while they fit. A piece is never cut, so no fence or tag is left open.
type page struct {
	strings.Builder
	room int
}

func (p *page) add(piece string) bool {
	if len(piece) > p.room {
		return false
	}
	p.room -= len(piece)
	p.WriteString(piece)
	return true
}

// PlanSummary shows one plan in its job's summary, in at most size bytes. Unlike a comment, nobody can edit that.
func PlanSummary(result *records.Result, text string, size int, link string) string {
	page := page{room: size}
	title := tally(result.Summary, false)
	switch result.Outcome {
	case records.PlanFailed:
		title = "no good plan"
	case records.Retired:
		title = "removed, and its state is empty"
	case records.Deferred:
		title = "`waiting` for an apply of another workspace"
	}
	page.add(fmt.Sprintf("### %s at %s: %s\n\n", code(result.Workspace), code(result.Head.Short()), title))
	if result.Request != nil {
		page.add(whoAsked(result) + "\n\n")
	}
	page.add(findings(result.Findings, page.room/2, link))
	if result.Failure != "" {
		page.add(failure(result.Failure, page.room, link))
	}
	if text != "" {
		page.add(planText(result, text, false, page.room, link))
	}
	return page.String()
}
