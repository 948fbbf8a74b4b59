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

// finishMerged tells a pull request how to apply what its merge has left.
func finishMerged(workspaces []registry.WorkspaceName) string {
	return fmt.Sprintf("**Next:** finish the change here. The plan comment now says what %s still needs. "+
		"After the merge, an approval is the comment `rpp approve`, and another owner then comments `rpp apply`.\n\n", names(workspaces))
}

// LostMerge tells a pull request that the run of its merge failed before it could apply or plan anything.
func LostMerge(reason, link string) string {
	return fmt.Sprintf("### ⚠️ rpp could not follow up the merge, and applied nothing\n\n%s\n\n"+
		"**Next:** re-run all jobs of [the run](%s), or comment `rpp plan` to see whether anything is left to apply.\n\n", prose(reason), link) + replyFoot(link)
}

// Undone tells a pull request that another has applied over its apply.
func Undone(workspaces []registry.WorkspaceName, by int, stillOpen bool, link string) string {
	next := ""
	if stillOpen {
		next = " Before you merge, comment `rpp plan` and apply again."
	}
	return fmt.Sprintf("### ⚠️ #%d has applied %s\n\nWhat this pull request applied there may no longer be live.%s\n\n", by, names(workspaces), next) + replyFoot(link)
}
