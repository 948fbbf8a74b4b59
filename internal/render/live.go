package render

import (
	"fmt"

	"github.com/rpp-project/rpp/internal/registry"
)

// Abandoned tells a pull request that was closed unmerged that its apply is still live.
func Abandoned(workspaces []registry.WorkspaceName, branch, link string) string {
	return fmt.Sprintf("### ⚠️ What this applied is still live in %[1]s\n\n"+
		"The pull request is closed, and %[2]s does not have its change. An owner must do one of these:\n\n"+
		"- **Keep the change:** reopen this pull request, and merge it.\n"+
		"- **Take it back:** apply %[2]s. Open a pull request with an empty commit, and comment %[3]s there.\n\n",
		names(workspaces), code(branch), code("rpp plan "+workspaces[0])) + replyFoot(link)
}

// MergedUnapplied tells a pull request that its merge has left changes to apply.
func MergedUnapplied(workspaces []registry.WorkspaceName, branch, link string) string {
	return fmt.Sprintf("### ⚠️ Merged, and not live in %s\n\n"+
		"The plan comment now has the plan of %s, and what it still needs. Finish the change here: "+
		"an owner who did not contribute comments `rpp approve`, and another owner comments `rpp apply`.\n\n",
		names(workspaces), code(branch)) + replyFoot(link)
}

// Undone tells a pull request that another has applied over its apply.
func Undone(workspaces []registry.WorkspaceName, by int, stillOpen bool, link string) string {
	next := ""
	if stillOpen {
		next = " Before you merge, comment `rpp plan` and apply again."
	}
	return fmt.Sprintf("### ⚠️ #%d has applied %s\n\nWhat this pull request applied there may no longer be live.%s\n\n", by, names(workspaces), next) + replyFoot(link)
}
