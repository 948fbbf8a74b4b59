package render

import (
	"strings"

	"github.com/rpp-project/rpp/internal/registry"
)

// stageLines shows each promotion as a line of progress.
func stageLines(pr PullRequestStatus) string {
	const shown = 10
	marks := map[registry.WorkspaceName]string{}
	for _, workspace := range pr.Workspaces {
		marks[workspace.Workspace.Name], _, _ = strings.Cut(stageLabels[workspace.Stage], " ")
	}
	var lines []string
	for _, promotion := range pr.Promotions {
		var waves []string
		for _, wave := range promotion {
			var stages []string
			for _, name := range wave[:min(len(wave), shown)] {
				stages = append(stages, marks[name]+" "+code(name))
			}
			if len(wave) > shown {
				stages = append(stages, "…")
			}
			waves = append(waves, strings.Join(stages, ", "))
		}
		lines = append(lines, strings.Join(waves, " → "))
	}
	switch len(lines) {
	case 0:
		return ""
	case 1:
		return "**Stages:** " + lines[0] + "\n\n"
	}
	return "**Stages**\n" + bullets("", lines, shown) + "\n"
}
