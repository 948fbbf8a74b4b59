package render

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/registry"
)

// maxMentions keeps an issue from calling a whole department.
const maxMentions = 30

// Drift is a workspace that has drifted, or whose plan failed.
type Drift struct {
	Workspace *registry.Workspace
	Result    *records.DriftResult
	// Public holds back all but the counts: what drifted may be a hole that is still open.
	Public bool
	Links  Links
}

func (d Drift) failed() bool { return d.Result.Outcome == records.DriftFailed }

// Title is its issue's title.
func (d Drift) Title() string {
	if d.failed() {
		return "Drift check failed for " + string(d.Workspace.Name)
	}
	return "Drift in " + string(d.Workspace.Name)
}

// Headline says in a sentence what the run found.
func (d Drift) Headline() string {
	name, commit := code(d.Workspace.Name), code(d.Result.Commit.Short())
	if d.failed() {
		return fmt.Sprintf("The plan of %s failed at %s, so whether it has drifted is not known.", name, commit)
	}
	return fmt.Sprintf("%s differs from the default branch at %s: **%s**.", name, commit, tally(d.Result.Summary, false))
}

func (d Drift) firstLine() string {
	step := "correct it, or change the code"
	if d.failed() {
		step = "fix the plan"
	}
	return fmt.Sprintf("%s Team %s must %s.", d.Headline(), code(d.Workspace.Team), step)
}

// Issue is its issue's body, in at most size bytes.
func (d Drift) Issue(owners []registry.Login, size int) string {
	command := code("rpp plan " + d.Workspace.Name)
	steps := "**To correct it,** open a pull request with an empty commit (`git commit --allow-empty`), and have an owner comment " +
		command + ". Approve and apply it as usual. To keep what is live, change the code to match.\n\n"
	if d.failed() {
		steps = "**To try again,** open a pull request with the fix or an empty commit, and have an owner comment " + command + ".\n\n"
	}
	if d.Workspace.Paused != "" {
		steps += "The registry pauses this workspace, so nothing can be applied until the platform team removes `paused`.\n\n"
	}
	start := fmt.Sprintf("%s\n\nFor the owners of %s: %s\n\n%s", d.firstLine(), code(d.Workspace.Dir), mentions(owners), steps)
	end := fmt.Sprintf("<sub>From [this run](%s). rpp rewrites this issue when the result changes, and closes it when a plan has no changes.</sub>\n",
		d.Links.Run(d.Result.Run))
	return start + d.details(d.Result.Excerpt, d.Result.Cut, size-len(start)-len(end)) + end
}

// UpdateComment is the comment that tells an issue's readers of a change.
func (d Drift) UpdateComment() string {
	return fmt.Sprintf("%s The description has the result of [this run](%s).\n", d.firstLine(), d.Links.Run(d.Result.Run))
}

// Summary shows the whole plan in its job's summary, in at most size bytes.
func (d Drift) Summary(text string, size int) string {
	page := page{room: size}
	page.add(d.Headline() + "\n\n")
	page.add(d.details(text, false, page.room))
	return page.String()
}

func (d Drift) details(text string, cut bool, size int) string {
	if d.Public {
		return "The details are held back, because this repository is public.\n\n"
	}
	result, link := d.Result, d.Links.Run(d.Result.Run)
	page := page{room: size}
	page.add(findings(result.Findings, page.room/2, link))
	if result.Failure != "" {
		page.add(failure(result.Failure, page.room, link))
	}
	if !result.Summary.Empty() {
		page.add(planText(&records.Result{Summary: result.Summary}, text, cut, page.room, link))
	}
	return page.String()
}

var mentionable = regexp.MustCompile(`^[A-Za-z0-9][\w-]{0,38}$`)

// mentions names people one by one: a job's token cannot see a GitHub team, so its mention of one notifies nobody.
func mentions(people []registry.Login) string {
	var words []string
	for _, login := range people[:min(len(people), maxMentions)] {
		if mentionable.MatchString(string(login)) {
			words = append(words, "@"+string(login))
		} else {
			words = append(words, code(login))
		}
	}
	if more := len(people) - maxMentions; more > 0 {
		words = append(words, fmt.Sprintf("and %d more", more))
	}
	if len(words) == 0 {
		return "its members could not be listed."
	}
	return strings.Join(words, " ")
}

// DriftClosed is the body of an issue that is no longer needed.
func DriftClosed(name registry.WorkspaceName, why, link string) string {
	return fmt.Sprintf("%s %s\n\n<sub>Closed by [this run](%s). The description's history has what was reported.</sub>\n", code(name), prose(why), link)
}

// DriftRow is one workspace in a drift run's summary.
type DriftRow struct {
	Workspace registry.WorkspaceName
	Outcome   records.DriftOutcome
	// Note says why there is no verdict, and Issue what became of its issue.
	Note, Issue string
}

// DriftTotals counts a run's outcomes in a sentence.
func DriftTotals(rows []DriftRow) string {
	counts := map[records.DriftOutcome]int{}
	for _, row := range rows {
		counts[row.Outcome]++
	}
	return fmt.Sprintf("%d drifted, %d failed, %d skipped, %d clean.",
		counts[records.Drifted], counts[records.DriftFailed], counts[records.DriftSkipped], counts[records.NoDrift])
}

// DriftReport is a drift run's summary. It lists every workspace of which there is something to say.
func DriftReport(rows []DriftRow) string {
	var lines []string
	for _, row := range rows {
		if row.Outcome != records.NoDrift || row.Issue != "" {
			said := strings.Fields(fmt.Sprintf("%s %s %s", row.Outcome, row.Note, row.Issue))
			if row.Outcome != "" {
				said[0] += "."
			}
			lines = append(lines, code(row.Workspace)+": "+prose(strings.Join(said, " ")))
		}
	}
	return "### Drift\n\n" + DriftTotals(rows) + "\n\n" + bullets("", lines, len(lines))
}
