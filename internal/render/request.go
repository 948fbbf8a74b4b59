package render

import (
	"fmt"
	"slices"

	"github.com/rpp-project/rpp/internal/progress"
	"github.com/rpp-project/rpp/internal/records"
)

// requests says who asked for each plan that the code alone would not give. A reviewer cannot see that in the diff.
func requests(workspaces []WorkspaceStatus) string {
	var lines []string
	for _, s := range workspaces {
		if s.Result == nil || s.Result.Request == nil {
			continue
		}
		line := whoAsked(s.Result)
		if !slices.Contains([]progress.Stage{progress.Applied, progress.Applying, progress.Retired}, s.Stage) {
			if s.Result.LeavesCode() {
				line += " Its code is still here, so the pull request cannot be merged on this plan."
			}
			line += fmt.Sprintf(" %s takes that back.", code("rpp plan "+s.Workspace.Name))
		}
		lines = append(lines, line)
	}
	if len(lines) == 0 {
		return ""
	}
	return "> [!IMPORTANT]\n" + bullets("> ", lines, 5) + "\n"
}

func whoAsked(result *records.Result) string {
	request := result.Request
	if !request.Destroys() {
		return fmt.Sprintf("%s asked to replace %s in %s.", code(request.By), names(request.Addresses), code(result.Workspace))
	}
	with := ""
	if result.Seal.Code != "" {
		with = ", with the code of " + code(result.Seal.Code.Short())
	}
	return fmt.Sprintf("%s asked to destroy everything in %s%s.", code(request.By), code(result.Workspace), with)
}
