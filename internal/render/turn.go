package render

import (
	"cmp"
	"slices"

	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/progress"
	"github.com/rpp-project/rpp/internal/records"
)

// firstLine says how things stand, and who must act. A notification may show nothing else.
func firstLine(headline string, turn gate.Turn) string {
	return "### " + headline + " · " + prose(string(turn)) + "\n\n"
}

// Turn follows the order of the headline, so that both speak of the same thing.
func (b PullRequestStatus) Turn() gate.Turn {
	failedApplies, refused := b.At(progress.ApplyUnknown, progress.ApplyFailed), b.At(progress.PlanRefused)
	blocked, unplanned := b.At(progress.Outdated), b.At(progress.Unplanned)
	if len(blocked) == 0 {
		blocked = b.At(progress.Unapplied)
	}
	switch {
	case len(failedApplies) > 0 && failedApplies[0].FailedApply != nil:
		return recoveryTurn(failedApplies[0].FailedApply)
	case len(failedApplies) > 0:
		return gate.OwnerPlans
	case len(b.At(progress.ChecksFailed, progress.PlanFailed)) > 0 && b.Merged:
		return "the author must fix it in a new pull request"
	case len(b.At(progress.ChecksFailed, progress.PlanFailed)) > 0:
		return gate.AuthorFixes
	case len(refused) > 0 && len(refused[0].Refusals) > 0:
		return refused[0].Refusals.First().WhoseTurn()
	case len(b.Refused) > 0:
		return gate.AuthorFixes
	case len(b.Unregistered) > 0:
		return "the author must ask the platform team for an entry"
	case len(b.At(progress.Applying)) > 0:
		return "rpp is applying, and will reply here"
	case len(blocked) > 0:
		first := slices.MinFunc(blocked, func(a, b WorkspaceStatus) int { return gate.Sooner(a.Obstacle, b.Obstacle) })
		return cmp.Or(first.Obstacle.WhoseTurn(), gate.OwnerApplies)
	case len(b.At(progress.AwaitsOwner)) > 0:
		return "an owner must read the change and comment `rpp plan`"
	case len(unplanned) > 0:
		return cmp.Or(unplanned[0].Obstacle.WhoseTurn(), gate.OwnerPlans)
	case len(b.At(progress.Planning)) > 0:
		return "rpp is planning, and will show the result here"
	case !b.Green():
		return gate.OwnerPlans
	case len(b.At(progress.Cleared)) > 0 && b.Merged:
		return "the merge's run applies it"
	case len(b.At(progress.Cleared)) > 0:
		return "the author can merge, which applies it"
	case b.Merged:
		return "nothing is left to do"
	}
	return "the author can merge"
}

// IsGoodNews reports whether the reply tells only of what was done or needed no doing, and of no plan.
func (r Reply) IsGoodNews() bool {
	return !r.Verb.Plans() && !slices.ContainsFunc(r.Attempts, func(attempt records.Attempt) bool {
		return !slices.Contains([]records.Outcome{records.Applied, records.Unlocked, records.Skipped}, attempt.Outcome)
	})
}

func (r Reply) turn() gate.Turn {
	var firsts gate.Refusals
	for _, attempt := range r.Attempts {
		switch {
		case attempt.Outcome == records.Started || attempt.Outcome == records.ApplyFailed:
			return recoveryTurn(&attempt)
		case len(attempt.Refusals) > 0:
			firsts = append(firsts, attempt.Refusals.First())
		}
	}
	switch {
	case r.Unknown:
		return "an owner must read the run's log, and comment `rpp plan`"
	case len(r.NotLive) > 0:
		return cmp.Or(r.Turn, "an owner must finish the change here")
	case len(firsts) > 0:
		return slices.MinFunc(firsts, gate.Sooner).WhoseTurn()
	case r.lockStays():
		return "whoever took it must end their run, or force it open"
	case r.Verb == gate.VerbEmergency && r.Issue != 0:
		return ownersReview
	}
	return cmp.Or(r.Turn, "the plan comment says whether anyone must act")
}

func (r Reply) lockStays() bool {
	return slices.ContainsFunc(r.Attempts, func(attempt records.Attempt) bool { return attempt.LockStays })
}
