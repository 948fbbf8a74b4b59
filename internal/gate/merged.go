package gate

import (
	"fmt"
	"slices"

	"github.com/rpp-project/rpp/internal/registry"
)

// Verdicts gives the reviews that can count for a workspace, oldest first. A review after the merge never does.
// In its place comes each `rpp approve` that was written after the merge.
func Verdicts(pr PullRequest, workspace registry.WorkspaceName, reviews []Review, approvals []Command) []Review {
	if pr.Merged == nil {
		return reviews
	}
	verdicts := slices.DeleteFunc(slices.Clone(reviews), func(review Review) bool {
		// In the merge's own second, an approval may have come too late, and an objection in time.
		return review.At.After(pr.Merged.At) || review.At.Equal(pr.Merged.At) && review.Verdict != AsksChanges
	})
	for _, command := range approvals {
		if command.At.After(pr.Merged.At) && command.Covers(workspace) {
			verdicts = append(verdicts, Review{By: command.By, Verdict: Approved, At: command.At, ByComment: true})
		}
	}
	return verdicts
}

// Approve decides whether an `rpp approve` is a command here. Whether it counts is decided at the apply.
func Approve(pr PullRequest) Refusals {
	if pr.Open {
		return Refuse(BadCommand, "`rpp approve` is only for a pull request that is merged.", "Approve it with a review, under \"Files changed\".").
			WithTurn("an owner must approve with a review")
	}
	return Unusable(pr)
}

// MergeCommand is the merge, as the command of `apply: after_merge`. The merger is empty when no person is known to have merged.
func MergeCommand(merge Merge, merger registry.Login) Command {
	return Command{Verb: VerbMerge, By: merger, At: merge.At}
}

// NotMerged refuses to take a push for the merge of a pull request that GitHub does not have as merged.
func NotMerged() Refusals {
	return Refuse(AfterMerge, "The pull request is not merged into the default branch.", "Merge it once `rpp/apply` has succeeded.")
}

// awaitsMerge reports whether the workspace's command is a merge that is yet to come.
func (f ApplyFacts) awaitsMerge() bool {
	return f.Workspace.Apply == registry.AfterMerge && f.PullRequest.Merged == nil
}

// wrongMoment keeps a comment from doing the merge's work, and a merge from doing a comment's.
func (f ApplyFacts) wrongMoment() Refusals {
	isMerge := f.Command.Verb == VerbMerge
	switch {
	case !isMerge && f.awaitsMerge():
		return Refuse(AfterMerge, "The registry has this workspace applied by the merge.", "Merge the pull request once `rpp/apply` has succeeded.")
	case !isMerge:
		return nil
	case f.Workspace.Apply != registry.AfterMerge:
		return Refuse(BadCommand, "A merge applies only a workspace with `apply: after_merge`.", "Comment `rpp apply`.")
	case !f.uncommanded && !f.PullRequest.InDefaultBranch():
		return NotMerged()
	case f.uncommanded && f.Plan != nil && f.Plan.LeavesCode:
		return Refuse(AfterMerge, "The merge would destroy the workspace, and leave its code in the default branch.", "Delete its folder, and push.").WithTurn(AuthorFixes)
	case f.uncommanded && f.MergeUnheard:
		return Refuse(AfterMerge, "The repository's rpp workflow does not run on `push`, so the merge would apply nothing.",
			fmt.Sprintf("On `%s`, replace that workflow with the caller that `rpp init` writes. Then comment `rpp plan`.", f.PullRequest.DefaultBranch)).
			WithTurn(PlatformHelps)
	}
	return nil
}
