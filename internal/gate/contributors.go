package gate

import (
	"slices"
	"time"

	"github.com/rpp-project/rpp/internal/registry"
)

// Lineage gives the pushes that lead from the branch's creation to the head, newest first. It gives nil when the
// record has a gap: anyone could have made the missing push.
func Lineage(head Commit, pushes []Push) []Push {
	want := head
	for i, push := range pushes {
		if push.After != want || push.By == "" {
			return nil
		}
		if push.Before == "" {
			return pushes[:i+1]
		}
		want = push.Before
	}
	return nil
}

// contributors lists who opened the pull request or pushed to its branch. Names inside commits prove nothing.
func contributors(pr PullRequest, pushes []Push) ([]registry.Login, Refusals) {
	lineage := Lineage(pr.BranchHead(), pushes)
	if lineage == nil {
		return nil, Refuse(Unverifiable,
			"GitHub's activity record does not run unbroken from the branch's creation to its head, so rpp cannot tell who pushed.",
			"Write the command again in a minute. If the gap stays, push the commits to a new branch and open a new pull request.")
	}
	people := []registry.Login{pr.Author}
	for _, push := range lineage {
		if !push.FollowsBase && !slices.Contains(people, push.By) {
			people = append(people, push.By)
		}
	}
	return people, nil
}

// HeadsAt lists the commits that may have been the head at a time: more than one when a push fell in that second.
// It gives nil when the branch may not have existed yet.
func HeadsAt(lineage []Push, at time.Time) []Commit {
	var heads []Commit
	for _, push := range lineage {
		if push.At.After(at) {
			continue
		}
		heads = append(heads, push.After)
		if push.At.Before(at) {
			return heads
		}
	}
	return nil
}
