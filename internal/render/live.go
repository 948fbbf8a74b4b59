package render

import (
	"fmt"

	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/registry"
)

// Abandoned tells a pull request that was closed unmerged that its apply is still live.
func Abandoned(workspaces []registry.WorkspaceName, branch string, links Links, run records.Run) string {
	return firstLine("⚠️ What this applied is still live in "+names(workspaces), "an owner must keep it or take it back") +
		fmt.Sprintf("The pull request is closed, and %[1]s does not have its change.\n\n"+
			"- **Keep the change:** reopen this pull request, and merge it.\n"+
			"- **Take it back:** apply %[1]s. Open a pull request with an empty commit, and comment %[2]s there.\n\n",
			code(branch), code("rpp plan "+workspaces[0])) + links.foot(run)
}

// finishMerged tells a pull request how to apply what its merge has left.
func finishMerged(workspaces []registry.WorkspaceName) string {
	return fmt.Sprintf("**Next:** Finish the change here. The plan comment now says what %s still needs. "+
		"If that is an approval, one owner comments `rpp approve`, and another `rpp apply`.\n\n", names(workspaces))
}

// LostMerge tells a pull request that the run of its merge failed before it could apply or plan anything.
func LostMerge(reason string, links Links, run records.Run) string {
	return firstLine("⚠️ rpp could not follow up the merge, and applied nothing", "whoever merged must start the run again") + prose(reason) +
		fmt.Sprintf("\n\n**Next:** re-run all jobs of [the run](%s), or comment `rpp plan` to see whether anything is left to apply.\n\n", links.Run(run)) +
		links.foot(run)
}

// Undone tells a pull request that another has applied over its apply.
func Undone(workspaces []registry.WorkspaceName, by int, stillOpen bool, links Links, run records.Run) string {
	next, turn := "", gate.Turn("nothing is left to do here")
	if stillOpen {
		next, turn = " Before you merge, comment `rpp plan` and apply again.", gate.OwnerPlans
	}
	return firstLine(fmt.Sprintf("⚠️ #%d has applied %s", by, names(workspaces)), turn) +
		"What this pull request applied there may no longer be live." + next + "\n\n" + links.foot(run)
}
