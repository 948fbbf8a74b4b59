package gate

import (
	"slices"

	"github.com/rpp-project/rpp/internal/registry"
)

// Verdicts gives the reviews that can count for a workspace, oldest first. A review after the merge never does.
// In its place comes each `rpp approve` that was written after the merge.
func Verdicts(pr PullRequest, workspace registry.WorkspaceName, reviews []Review, approvals []Command) []Review {
	if pr.Merged == nil {
		return reviews
	}
	verdicts := slices.DeleteFunc(slices.Clone(reviews), func(review Review) bool { return !review.At.Before(pr.Merged.At) })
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
		return Refuse(BadCommand, "`rpp approve` is only for a pull request that is merged.", "Approve it with a review, under \"Files changed\".")
	}
	return Unusable(pr)
}
