package render

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/rpp-project/rpp/internal/change"
	"github.com/rpp-project/rpp/internal/registry"
)

// Totals says what the workspaces' plans would do together, as in "2 to add, 1 to destroy".
func Totals(standings []Standing) string { return tally(sum(standings), false) }

func sum(standings []Standing) change.Summary {
	var all change.Summary
	for _, standing := range standings {
		summary := standing.summary()
		all.Resources = append(all.Resources, summary.Resources...)
		all.Outputs = append(all.Outputs, summary.Outputs...)
		all.Invocations = append(all.Invocations, summary.Invocations...)
	}
	return all
}

// tally counts a plan's changes in words, with what cannot be undone first.
func tally(summary change.Summary, done bool) string {
	switch text := words(summary.Counts(), len(summary.Invocations), done); {
	case text != "":
		return text
	case len(summary.Outputs) > 0:
		return "only outputs change"
	}
	return "no changes"
}

func words(counts change.Counts, invocations int, done bool) string {
	var parts []string
	for _, kind := range []struct {
		count        int
		future, past string
	}{
		{counts.Destroy, "to destroy", "destroyed"},
		{counts.Replace, "to replace", "replaced"},
		{counts.Add, "to add", "added"},
		{counts.Change, "to change", "changed"},
		{counts.Import, "to import", "imported"},
		{counts.Move, "to move", "moved"},
		{counts.Forget, "to forget", "forgotten"},
		{invocations, "to invoke", "invoked"},
	} {
		verb := kind.future
		if done {
			verb = kind.past
		}
		if kind.count > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", kind.count, verb))
		}
	}
	return strings.Join(parts, ", ")
}

// losses lists what the plans destroy, and then what they replace.
func losses(standings []Standing) []string {
	var lines []string
	for _, loss := range []struct {
		action registry.Action
		verb   string
	}{{registry.Delete, "Destroy"}, {registry.Replace, "Replace"}} {
		for _, standing := range standings {
			for _, resource := range standing.summary().Resources {
				if resource.Action == loss.action {
					lines = append(lines, fmt.Sprintf("**%s** %s in %s", loss.verb, code(resource.Address), code(standing.Workspace.Name)))
				}
			}
		}
	}
	return lines
}

var actionSigns = map[registry.Action]string{
	registry.Delete: "- destroy", registry.Replace: "- replace", registry.Forget: "! forget ", registry.Update: "! change ",
	registry.Create: "+ add    ", registry.Import: "+ import ", registry.Move: "! move   ",
}

// outline gives one line for each change, losses first. It stands in for a plan's text when that does not fit.
func outline(summary change.Summary) string {
	var lines strings.Builder
	for _, action := range []registry.Action{
		registry.Delete, registry.Replace, registry.Forget, registry.Update, registry.Import, registry.Move, registry.Create,
	} {
		for _, resource := range summary.Resources {
			if resource.Action == action {
				fmt.Fprintf(&lines, "%s %s\n", actionSigns[action], strings.ReplaceAll(resource.Address, "\n", " "))
			}
		}
	}
	return lines.String()
}

var (
	legend     = regexp.MustCompile(`\A\s*(?:Terraform|OpenTofu) used the selected providers(?:.+\n)+\n(?:(?:Terraform|OpenTofu) will perform the following actions:\n)?`)
	changeSign = regexp.MustCompile(`(?m)^( +)([-+~]) `)
	heredoc    = regexp.MustCompile(`<<-EOT$`)
)

// asDiff moves each line's sign to the margin, where GitHub colours it, and drops the legend. The lines of a
// multi-line string stay as they are: a YAML list's dashes are not deletions.
func asDiff(plan string) string {
	var diff strings.Builder
	inString := false
	for line := range strings.Lines(legend.ReplaceAllString(plan, "")) {
		bare := strings.TrimSpace(line)
		if match := changeSign.FindStringSubmatch(line); match != nil && !inString {
			line = strings.Replace(match[2], "~", "!", 1) + match[1] + line[len(match[0])-1:]
		}
		inString = heredoc.MatchString(bare) || inString && !strings.HasPrefix(bare, "EOT")
		diff.WriteString(line)
	}
	return diff.String()
}
