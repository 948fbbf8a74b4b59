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
	"github.com/rpp-project/rpp/internal/plaintext"
	"github.com/rpp-project/rpp/internal/progress"
	"github.com/rpp-project/rpp/internal/registry"
)

// CommentLimit is the most that GitHub takes in a comment. It counts characters, so as many bytes always fit.
const CommentLimit = 65_536

// Marker starts the plan comment. Nothing else that rpp writes starts with it.
const Marker = "<!-- rpp:plan -->\n"

// Comment writes the plan comment in at most limit bytes. It reports whether anything was left out.
func Comment(pr PullRequestStatus, limit int, overflow string) (text string, cut bool) {
	pr.Workspaces = slices.Clone(pr.Workspaces)
	slices.SortStableFunc(pr.Workspaces, func(a, b WorkspaceStatus) int {
		return cmp.Or(cmp.Compare(slices.Index(byUrgency, a.Stage), slices.Index(byUrgency, b.Stage)), cmp.Compare(lossCount(b), lossCount(a)))
	})
	// Each list's length grows with the room, so that the top of the page never takes more than about half of it.
	scale := limit / CommentLimit
	rows := max(1, scale) * 64
	top := Marker + firstLine(headline(pr), pr.Turn()) + table(pr.Workspaces, rows) + stageLines(pr) + requests(pr.Workspaces) + caution(pr, max(1, scale)*15) +
		nextSteps(pr.Workspaces) + unregistered(pr)
	foot := fmt.Sprintf("<sub>rpp · commit %s · %s</sub>\n", code(pr.Head.Short()), pr.Links.guide())
	more := fmt.Sprintf("Not every workspace fits here. [The run's summary](%s) has the rest.\n\n", overflow)

	top, cut = plaintext.Head(top, limit-len(foot)-len(more))
	sections, dropped := fitSections(pr, limit-len(top)-len(foot)-len(more))
	if cut = cut || dropped || len(pr.Workspaces) > rows; cut {
		sections += more
	}
	return top + sections + foot, cut
}

func lossCount(workspaces ...WorkspaceStatus) (lost int) {
	for _, workspace := range workspaces {
		counts := workspace.summary().Counts()
		lost += counts.Destroy + counts.Replace
	}
	return lost
}

func headline(pr PullRequestStatus) string {
	total := len(pr.Workspaces)
	of := func(workspaces []WorkspaceStatus) string {
		if len(workspaces) == 1 {
			return code(workspaces[0].Workspace.Name)
		}
		return fmt.Sprintf("%d of %d workspaces", len(workspaces), total)
	}
	failedApplies, failedPlans := pr.At(progress.ApplyUnknown, progress.ApplyFailed), pr.At(progress.ChecksFailed, progress.PlanFailed, progress.PlanRefused)
	unapplied, applied := pr.At(progress.Unapplied, progress.Cleared, progress.Applying), pr.At(progress.Applied)
	unplanned := pr.At(progress.AwaitsOwner, progress.AwaitsUpstream, progress.Unplanned, progress.Planning)
	switch {
	case len(failedApplies) > 0:
		return "❌ The apply failed in " + of(failedApplies)
	case len(failedPlans) > 0:
		return "❌ No good plan for " + of(failedPlans)
	case len(pr.Unregistered) > 0:
		return "❌ " + plaintext.Count(len(pr.Unregistered), "folder") + " not in the registry"
	case len(pr.At(progress.Outdated)) > 0:
		return "⚠️ The plan is out of date for " + of(pr.At(progress.Outdated))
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

func table(workspaces []WorkspaceStatus, rows int) string {
	if len(workspaces) == 0 {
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
	for _, s := range workspaces[:min(len(workspaces), rows)] {
		counts := s.summary().Counts()
		fmt.Fprintf(&table, "| %s | %s | %s | %s | %s | %s | %s |\n", code(s.Workspace.Name), code(s.Workspace.Team),
			cell(counts.Destroy, "**"), cell(counts.Replace, "**"), cell(counts.Add, ""), cell(counts.Change, ""), status(s))
	}
	if more := len(workspaces) - rows; more > 0 {
		fmt.Fprintf(&table, "| … and %d more | | | | | | |\n", more)
	}
	return table.String() + "\n"
}

// status also counts the actions and the changes to the state alone, which are too rare for columns of their own.
func status(s WorkspaceStatus) string {
	counts := s.summary().Counts()
	rare := change.Counts{Import: counts.Import, Move: counts.Move, Forget: counts.Forget}
	if only := words(rare, len(s.summary().Invocations), s.Stage == progress.Applied); only != "" {
		return stageLabels[s.Stage] + ": " + only
	}
	return stageLabels[s.Stage]
}

func caution(pr PullRequestStatus, limit int) string {
	pending := pr.At(progress.Unapplied, progress.Cleared, progress.Applying)
	lost := losses(pending, limit)
	if len(lost) == 0 {
		return ""
	}
	return "> [!CAUTION]\n> Applying this deletes " + plaintext.Count(lossCount(pending...), "resource") + ":\n" + bullets("> ", lost, len(lost)) + "\n"
}

// nextSteps says what to do, once for all the workspaces that need the same.
func nextSteps(workspaces []WorkspaceStatus) string {
	var steps []string
	needs := map[string][]registry.WorkspaceName{}
	for _, workspace := range workspaces {
		step := strings.Join(workspace.Next, " ")
		if step == "" {
			continue
		}
		if needs[step] == nil {
			steps = append(steps, step)
		}
		needs[step] = append(needs[step], workspace.Workspace.Name)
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

func unregistered(pr PullRequestStatus) string {
	const shown = 10
	var refused []string
	for _, problem := range pr.Refused {
		refused = append(refused, code(problem.File)+": "+prose(problem.Message+". "+problem.Fix))
		pr.Unregistered = slices.DeleteFunc(slices.Clone(pr.Unregistered), func(dir string) bool { return dir == problem.File })
	}
	if len(refused) > 0 {
		pr.Refused = nil
		return "#### Folders that cannot be workspaces\n\n" + bullets("", refused, shown) + "\n" + unregistered(pr)
	} else if len(pr.Unregistered) == 0 {
		return ""
	}
	entries := "workspaces:\n"
	for _, dir := range pr.Unregistered[:min(len(pr.Unregistered), shown)] {
		name := strings.Trim(notInName.ReplaceAllString(strings.ToLower(path.Join(pr.Repo.Name(), dir)), "-"), "-")
		entries += fmt.Sprintf("  %s:\n    repo: %s\n    dir: %s\n    team: YOUR-TEAM\n", clip(name, 60), pr.Repo, yamlText(clip(dir, maxCode)))
		if slices.Contains(pr.Units, dir) {
			entries += "    terragrunt: true\n"
		}
	}
	return fmt.Sprintf("#### Not in the registry: %s\n\nrpp plans only registered roots. Add this to the registry, with `state` and `roles` "+
		"unless its defaults give them, and comment `rpp plan`. To have rpp leave a root alone, list it under `repos: %s: ignore`.\n\n%s",
		names(pr.Unregistered), pr.Repo, block("yaml", entries))
}

var plainYAML = regexp.MustCompile(`^[A-Za-z_.][\w./-]*$`)

func yamlText(text string) string {
	if plainYAML.MatchString(text) {
		return text
	}
	return strconv.Quote(text)
}
