package render

import (
	"fmt"
	"strings"

	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/registry"
)

// maxTitle is well inside GitHub's 256 characters.
const maxTitle = 200

const ownersReview gate.Turn = "the owners must review what was done"

// Emergency tells the owners that one person is about to apply their workspaces.
type Emergency struct {
	Command     gate.Command
	PullRequest int
	Owners      []registry.Login
	Plans       []*records.Result
	Links       Links
	Run         records.Run
}

// Title is its issue's title.
func (e Emergency) Title() string {
	var workspaces []string
	for _, plan := range e.Plans {
		workspaces = append(workspaces, string(plan.Workspace))
	}
	return clip("Emergency apply of "+strings.Join(workspaces, " and "), maxTitle)
}

// Issue is its issue's body.
func (e Emergency) Issue() string {
	return e.text("Review what was done, and then close this issue. rpp never closes it.")
}

// Comment stands for the issue in a repository that has none.
func (e Emergency) Comment() string {
	return e.text("Review what was done. This is a comment because the repository's issues are off.")
}

func (e Emergency) text(next string) string {
	start := fmt.Sprintf("%s%s is applying #%d with `rpp emergency`, which needs no approval. The reply there has the result.\n\n"+
		"For the owners: %s\n\n**Next:** %s\n\n**The reason given**\n\n%s",
		firstLine("🚨 Emergency apply", ownersReview), code(e.Command.By), e.PullRequest, mentions(e.Owners), next, block("text", e.Command.Reason))
	page := page{room: CommentLimit - len(start) - len(e.Links.foot(e.Run))}
	for i, plan := range e.Plans {
		share := page.room / (len(e.Plans) - i)
		title := fmt.Sprintf("#### %s at %s: %s\n\n", code(plan.Workspace), code(plan.Head.Short()), tally(plan.Summary, false))
		page.add(title + planText(plan, plan.Excerpt, plan.Cut, share-len(title), e.Links.Run(e.Run)))
	}
	return start + page.String() + e.Links.foot(e.Run)
}
