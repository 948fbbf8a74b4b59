package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/plaintext"
	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/registry"
)

// Help answers `rpp help`.
func Help(links Links, run records.Run) string {
	return firstLine("rpp", "an owner can comment any of these") +
		"| Comment | What happens |\n|---|---|\n" +
		"| `rpp plan` | Plans every workspace that this pull request affects. |\n" +
		"| `rpp plan NAME` | Plans that workspace, even if none of its files changed. |\n" +
		"| `rpp replace NAME ADDRESS...` | Plans to replace those resources. `rpp plan NAME` takes that back. |\n" +
		"| `rpp destroy NAME` | Plans to delete all that the workspace holds, also when this pull request deletes its folder. |\n" +
		"| `rpp apply` | Applies the plans on show, once an owner who did not contribute has approved them. |\n" +
		"| `rpp apply NAME` | Applies only that workspace. |\n" +
		"| `rpp approve` | After the merge, stands for a review of the plans on show. |\n" +
		"| `rpp emergency NAME` | With a reason on the next line: applies at once, for the emergency team that the registry names. |\n" +
		"| `rpp unlock NAME` | Frees a workspace that a pull request applied and still holds. |\n\n" +
		"A command is the first line of a new comment, by a member of the workspace's team. All but `rpp replace` and `rpp destroy` may name several workspaces.\n\n" +
		links.foot(run)
}

// Reply is the answer to one command.
type Reply struct {
	Verb     gate.Verb
	Attempts []records.Attempt
	// Planned counts the workspaces of an `rpp plan` that went to a job. The plan comment shows those.
	Planned int
	// NotLive are the workspaces that a merge has left to apply.
	NotLive []registry.WorkspaceName
	// Issue is the one that told the owners of an emergency, or zero.
	Issue int
	// Unknown is set when the run cannot tell what its jobs did.
	Unknown bool
	// Turn is the whole pull request's, if that is known.
	Turn gate.Turn
	// Registry may be nil when no attempt names a workspace.
	Registry *registry.Registry
	Run      records.Run
	Links    Links
}

var outcomeOrder = []records.Outcome{
	records.Started, records.ApplyFailed, records.Refused, records.Applied, records.Unlocked, records.Skipped,
}

// Text writes the reply in at most limit bytes. It reports whether anything was left out.
func (r Reply) Text(limit int) (text string, cut bool) {
	attempts := slices.Clone(r.Attempts)
	slices.SortStableFunc(attempts, func(a, b records.Attempt) int {
		return cmp.Compare(slices.Index(outcomeOrder, a.Outcome), slices.Index(outcomeOrder, b.Outcome))
	})
	// Workspaces that met the same end share one entry.
	var bodies []string
	alike := map[string][]registry.WorkspaceName{}
	for _, attempt := range attempts {
		body := r.entry(attempt)
		if alike[body] == nil {
			bodies = append(bodies, body)
		}
		alike[body] = append(alike[body], attempt.Workspace)
	}

	link, foot := r.Links.Run(r.Run), r.Links.foot(r.Run)
	more := fmt.Sprintf("Not every workspace fits here. [The run's summary](%s) has the rest.\n\n", link)
	page := page{room: limit - len(more) - len(foot)}
	page.add(firstLine(r.headline(), r.turn()))
	if len(r.NotLive) > 0 {
		page.add(finishMerged(r.NotLive))
	}
	if r.Issue != 0 {
		page.add(fmt.Sprintf("The owners were told in #%d.\n\n", r.Issue))
	}
	for _, body := range bodies {
		title := ""
		if alike[body][0] != "" {
			title = "**" + names(alike[body]) + "**: "
		}
		if cut = !page.add(title + body); cut {
			page.WriteString(more)
			break
		}
	}
	return page.String() + foot, cut
}

func (r Reply) headline() string {
	counts := map[records.Outcome]int{}
	for _, attempt := range r.Attempts {
		counts[attempt.Outcome]++
	}
	command := "The command"
	if r.Verb == gate.VerbMerge {
		command = "The merge's apply"
	} else if r.Verb != "" {
		command = "`rpp " + string(r.Verb) + "`"
	}
	refused := counts[records.Refused]
	switch {
	case r.Unknown:
		return "❓ rpp could not report the result"
	case r.Planned > 0:
		return fmt.Sprintf("⚠️ %s planned, %d not", plaintext.Count(r.Planned, "workspace"), len(r.Attempts))
	case counts[records.Started]+counts[records.ApplyFailed] > 0:
		return "❌ The apply failed"
	case len(r.NotLive) > 0:
		return "⚠️ Merged, and not live in " + names(r.NotLive)
	case refused > 0 && counts[records.Applied] > 0:
		return fmt.Sprintf("⚠️ %s applied, %d refused", plaintext.Count(counts[records.Applied], "workspace"), refused)
	case refused > 0:
		return "🚫 " + command + " was refused"
	case counts[records.Applied] > 0:
		return "✅ Applied"
	case r.lockStays():
		return "🔒 Terraform's own lock stays"
	case counts[records.Unlocked] > 0:
		return "🔓 Unlocked"
	}
	if r.Verb == gate.VerbApprove {
		return "👍 Noted"
	}
	if r.Verb.Plans() {
		return "✋ Nothing was planned"
	}
	if r.Verb.Applies() {
		return "✅ Nothing to apply by this command"
	}
	return "✅ Nothing to " + string(r.Verb)
}

// maxFailure leaves room in one reply for several workspaces' errors.
const maxFailure = 8000

func (r Reply) entry(attempt records.Attempt) string {
	switch attempt.Outcome {
	case records.Refused:
		if attempt.Workspace == "" {
			return refusalList(attempt.Refusals)
		}
		return "refused. Nothing was changed.\n\n" + refusalList(attempt.Refusals)
	case records.Applied:
		holds := " This pull request holds the workspace until it is merged or closed."
		if attempt.Merged {
			holds = ""
		}
		return fmt.Sprintf("%s. %s%s\n\n", tally(attempt.Summary, true), authority(attempt), holds)
	case records.Started, records.ApplyFailed:
		text := "not fully applied.\n\n"
		if attempt.Failure != "" {
			text += failure(attempt.Failure, maxFailure, r.Links.Run(attempt.Run))
		}
		return text + failedApply(&attempt, r.Registry.Workspace(attempt.Workspace), r.Links)
	}
	return prose(attempt.Note) + "\n\n"
}

// authority says what let an apply run.
func authority(attempt records.Attempt) string {
	switch {
	case attempt.Exception == gate.Emergency:
		return "Applied as an emergency."
	case len(attempt.Approvers) == 0:
		return "The registry asks for no approval here."
	}
	return "Approved by " + names(attempt.Approvers) + "."
}

func refusalList(refusals gate.Refusals) string {
	if len(refusals) == 0 {
		return ""
	}
	var list strings.Builder
	for _, refusal := range refusals {
		fmt.Fprintf(&list, "- %s: %s **Next:** %s\n", code(refusal.Code), prose(refusal.Reason), prose(refusal.Next))
		details := make([]string, len(refusal.Details))
		for i, detail := range refusal.Details {
			details[i] = prose(detail)
		}
		list.WriteString(bullets("  ", details, 10))
	}
	return list.String() + "\n"
}
