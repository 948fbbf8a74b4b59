package render

import (
	"fmt"
	"strings"

	"github.com/rpp-project/rpp/internal/change"
	"github.com/rpp-project/rpp/internal/registry"
)

// Totals says what the workspaces' plans would do together, as in "2 to add, 1 to destroy".
func Totals(workspaces []WorkspaceStatus) string { return tally(sum(workspaces), false) }

func sum(workspaces []WorkspaceStatus) change.Summary {
	var all change.Summary
	for _, workspace := range workspaces {
		summary := workspace.summary()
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

// losses lists what the plans destroy, and then what they replace, in at most limit lines and one for the rest.
func losses(workspaces []WorkspaceStatus, limit int) []string {
	type loss struct {
		group
		verb      string
		workspace registry.WorkspaceName
	}
	var all []loss
	for _, by := range []grouping{byAddress, byBlock, byType} {
		all = all[:0]
		for _, kind := range []struct {
			action registry.Action
			verb   string
		}{{registry.Delete, "Destroy"}, {registry.Replace, "Replace"}} {
			for _, workspace := range workspaces {
				for _, lost := range groupsOf(workspace.summary(), kind.action, by) {
					all = append(all, loss{lost, kind.verb, workspace.Workspace.Name})
				}
			}
		}
		if len(all) <= limit {
			break
		}
	}
	var lines []string
	more := 0
	for _, lost := range all {
		if len(lines) == limit {
			more += lost.count
			continue
		}
		lines = append(lines, fmt.Sprintf("**%s** %s%s in %s", lost.verb, lost.times(), code(lost.name), code(lost.workspace)))
	}
	if more > 0 {
		lines = append(lines, fmt.Sprintf("… and %d more", more))
	}
	return lines
}

// invoke stands for an `action` block in an outline.
const invoke registry.Action = "invoke"

var actionSigns = map[registry.Action]string{
	registry.Delete: "- destroy", registry.Replace: "- replace", registry.Forget: "! forget ", registry.Update: "! change ",
	registry.Create: "+ add    ", registry.Import: "+ import ", registry.Move: "! move   ", invoke: "! invoke ",
}

// outline lists every change, losses first, in as much detail as fits in size bytes. It stands in for a plan's text
// when that does not fit. Losses keep their detail the longest.
func outline(summary change.Summary, size int) (text string) {
	for _, by := range []struct{ losses, others grouping }{
		{byAddress, byAddress}, {byAddress, byBlock}, {byAddress, byType}, {byBlock, byBlock}, {byBlock, byType}, {byType, byType},
	} {
		text = outlineOf(summary, by.losses, registry.Delete, registry.Replace) + invocationsOf(summary, by.others) +
			outlineOf(summary, by.others, registry.Forget, registry.Update, registry.Import, registry.Move, registry.Create)
		if len(text) <= size {
			break
		}
	}
	return text
}

// invocationsOf lists the actions that would run, grouped as resources are.
func invocationsOf(summary change.Summary, by grouping) string {
	var invoked change.Summary
	for _, address := range summary.Invocations {
		invoked.Resources = append(invoked.Resources, change.Resource{Address: address, Type: "action", Action: invoke})
	}
	return outlineOf(invoked, by, invoke)
}

func outlineOf(summary change.Summary, by grouping, actions ...registry.Action) string {
	var lines strings.Builder
	for _, action := range actions {
		for _, changed := range groupsOf(summary, action, by) {
			lines.WriteString(actionSigns[action] + " " + changed.times() + strings.ReplaceAll(changed.name, "\n", " ") + "\n")
		}
	}
	return lines.String()
}
