package render

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rpp-project/rpp/internal/change"
	"github.com/rpp-project/rpp/internal/registry"
)

// CommentLimit is the most that GitHub takes in a comment. It counts characters, so as many bytes always fit.
const CommentLimit = 65_536

// Marker starts the plan comment. Nothing else that rpp writes starts with it.
const Marker = "<!-- rpp:plan -->\n"

// Comment writes the plan comment in at most limit bytes. It reports whether anything was left out.
func Comment(board Board, limit int, overflow string) (text string, cut bool) {
	board.Workspaces = slices.Clone(board.Workspaces)
	slices.SortStableFunc(board.Workspaces, func(a, b Standing) int {
		return cmp.Or(cmp.Compare(a.Stage, b.Stage), cmp.Compare(lossCount(b), lossCount(a)))
	})
	// Each list's length grows with the room, so that the top of the page never takes more than about half of it.
	scale := limit / CommentLimit
	rows := max(1, scale) * 64
	top := Marker + "### " + headline(board) + "\n\n" + table(board.Workspaces, rows) + caution(board, max(1, scale)*15) +
		nextSteps(board.Workspaces) + unregistered(board)
	foot := fmt.Sprintf("<sub>rpp · commit %s · comment `rpp help` for the commands</sub>\n", code(board.Head.Short()))
	more := fmt.Sprintf("Not every workspace fits here. [The run's summary](%s) has the rest.\n\n", overflow)

	top, cut = Head(top, limit-len(foot)-len(more))
	sections, dropped := fitSections(board, limit-len(top)-len(foot)-len(more))
	if cut = cut || dropped || len(board.Workspaces) > rows; cut {
		sections += more
	}
	return top + sections + foot, cut
}

func lossCount(standings ...Standing) (lost int) {
	for _, standing := range standings {
		counts := standing.summary().Counts()
		lost += counts.Destroy + counts.Replace
	}
	return lost
}

func headline(board Board) string {
	total := len(board.Workspaces)
	of := func(standings []Standing) string {
		if len(standings) == 1 {
			return code(standings[0].Workspace.Name)
		}
		return fmt.Sprintf("%d of %d workspaces", len(standings), total)
	}
	failedApplies, failedPlans := board.At(ApplyUnknown, ApplyFailed), board.At(ChecksFailed, PlanFailed, PlanRefused)
	unapplied, applied := board.At(Unapplied, Applying), board.At(Applied)
	unplanned := board.At(AwaitsOwner, AwaitsUpstream, Unplanned, Planning)
	switch {
	case len(failedApplies) > 0:
		return "❌ The apply failed in " + of(failedApplies)
	case len(failedPlans) > 0:
		return "❌ No good plan for " + of(failedPlans)
	case len(board.Unregistered) > 0:
		return "❌ " + Count(len(board.Unregistered), "folder") + " not in the registry"
	case lossCount(unapplied...) > 0:
		return "⚠️ Plan: " + Totals(unapplied)
	case len(unapplied) > 0:
		return "📋 Plan: " + Totals(unapplied)
	case len(unplanned) > 0:
		return "⏳ No plan yet for " + of(unplanned)
	case len(applied) > 0:
		return "✅ Applied: " + tally(sum(applied), true)
	case total == 0:
		return "✅ This pull request no longer affects any workspace"
	}
	return "✅ No changes"
}

func table(standings []Standing, rows int) string {
	if len(standings) == 0 {
		return ""
	}
	cell := func(count int, style string) string {
		if count == 0 {
			return ""
		}
		return style + strconv.Itoa(count) + style
	}
	var table strings.Builder
	table.WriteString("| Workspace | Team | Destroy | Replace | Add | Change | Status |\n|---|---|--:|--:|--:|--:|---|\n")
	for _, s := range standings[:min(len(standings), rows)] {
		counts := s.summary().Counts()
		fmt.Fprintf(&table, "| %s | %s | %s | %s | %s | %s | %s |\n", code(s.Workspace.Name), code(s.Workspace.Team),
			cell(counts.Destroy, "**"), cell(counts.Replace, "**"), cell(counts.Add, ""), cell(counts.Change, ""), status(s))
	}
	if more := len(standings) - rows; more > 0 {
		fmt.Fprintf(&table, "| … and %d more | | | | | | |\n", more)
	}
	return table.String() + "\n"
}

// status also counts the actions and the changes to the state alone, which are too rare for columns of their own.
func status(s Standing) string {
	counts := s.summary().Counts()
	rare := change.Counts{Import: counts.Import, Move: counts.Move, Forget: counts.Forget}
	if only := words(rare, len(s.summary().Invocations), s.Stage == Applied); only != "" {
		return stageLabels[s.Stage] + ": " + only
	}
	return stageLabels[s.Stage]
}

func caution(board Board, limit int) string {
	pending := board.At(Unapplied, Applying)
	lost := losses(pending, limit)
	if len(lost) == 0 {
		return ""
	}
	return "> [!CAUTION]\n> Applying this deletes " + Count(lossCount(pending...), "resource") + ":\n" + bullets("> ", lost, len(lost)) + "\n"
}

// nextSteps says what to do, once for all the workspaces that need the same.
func nextSteps(standings []Standing) string {
	var steps []string
	needs := map[string][]registry.WorkspaceName{}
	for _, standing := range standings {
		step := strings.Join(standing.Next, " ")
		if step == "" {
			continue
		}
		if needs[step] == nil {
			steps = append(steps, step)
		}
		needs[step] = append(needs[step], standing.Workspace.Name)
	}
	switch {
	case len(steps) == 0:
		return ""
	case len(steps) == 1:
		return "**Next:** " + prose(steps[0]) + "\n\n"
	}
	for i, step := range steps {
		steps[i] = names(needs[step]) + ": " + prose(step)
	}
	return "**Next**\n" + bullets("", steps, 10) + "\n"
}

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

func unregistered(board Board) string {
	const shown = 10
	if len(board.Unregistered) == 0 {
		return ""
	}
	entries := "workspaces:\n"
	for _, dir := range board.Unregistered[:min(len(board.Unregistered), shown)] {
		name := strings.Trim(notInName.ReplaceAllString(strings.ToLower(path.Join(board.Repo.Name(), dir)), "-"), "-")
		entries += fmt.Sprintf("  %s:\n    repo: %s\n    dir: %s\n    team: YOUR-TEAM\n", clip(name, 60), board.Repo, yamlText(clip(dir, maxCode)))
	}
	return fmt.Sprintf("#### Not in the registry: %s\n\nrpp plans only registered roots. Add this to the registry, with `state` and `roles` "+
		"unless its defaults give them, and comment `rpp plan`. To have rpp leave a root alone, list it under `repos: %s: ignore`.\n\n%s",
		names(board.Unregistered), board.Repo, block("yaml", entries))
}

var plainYAML = regexp.MustCompile(`^[A-Za-z_.][\w./-]*$`)

func yamlText(text string) string {
	if plainYAML.MatchString(text) {
		return text
	}
	return strconv.Quote(text)
}
