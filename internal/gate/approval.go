package gate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rpp-project/rpp/internal/change"
	"github.com/rpp-project/rpp/internal/registry"
)

// LatestReviews gives each reviewer's latest review, if its verdict is the one asked for. A dismissed review revives no
// earlier one.
func LatestReviews(reviews []Review, verdict Verdict) []Review {
	latest := map[registry.Login]Review{}
	for _, review := range reviews {
		latest[review.By] = review
	}
	maps.DeleteFunc(latest, func(_ registry.Login, review Review) bool { return review.Verdict != verdict })
	return slices.SortedFunc(maps.Values(latest), func(a, b Review) int { return cmp.Compare(a.By, b.By) })
}

// Escalations names the other teams that must approve these changes.
func Escalations(workspace *registry.Workspace, summary change.Summary) []registry.TeamName {
	var teams []registry.TeamName
	for _, rule := range workspace.Escalate {
		if summary.Matches(rule) && !slices.Contains(teams, rule.Team) {
			teams = append(teams, rule.Team)
		}
	}
	return teams
}

// hasSay reports whether a person's verdict matters to this apply.
func (f ApplyFacts) hasSay(login registry.Login) bool {
	return f.Owners.Has(login) || slices.ContainsFunc(f.Escalated, func(team Team) bool { return team.Has(login) })
}

// objections refuses while someone with a say asks for changes. A push does not clear that.
func (f ApplyFacts) objections() Refusals {
	var objectors []registry.Login
	for _, review := range LatestReviews(f.Reviews, AsksChanges) {
		if f.hasSay(review.By) {
			objectors = append(objectors, review.By)
		}
	}
	if len(objectors) == 0 {
		return nil
	}
	names := listed(objectors, "and")
	return Refuse(ChangesRequested, names+" asked for changes.", fmt.Sprintf("Settle the changes that %s asked for, and get their approval.", names))
}

// approval gives the people whose approvals count, and what is still missing.
func (f ApplyFacts) approval() ([]registry.Login, Refusals) {
	needed := max(f.Workspace.Approvals, 1)
	if f.Workspace.NoApprovals {
		if needed = 0; len(f.Escalated) == 0 {
			return nil, nil
		}
	}
	people, gap := contributors(f.PullRequest, f.Pushes)
	if gap != nil {
		return nil, gap
	}
	var approvers []registry.Login
	var discounted []string
	for _, review := range LatestReviews(f.Reviews, Approved) {
		if why := f.discounts(review, people); why != "" {
			discounted = append(discounted, fmt.Sprintf("The approval of `%s` does not count: %s.", review.By, why))
		} else {
			approvers = append(approvers, review.By)
		}
	}
	for _, review := range LatestReviews(f.Reviews, WasDismissed) {
		discounted = append(discounted, fmt.Sprintf("The review of `%s` was dismissed.", review.By))
	}

	missing := shortfall(f.Owners, needed, "", approvers, people)
	for _, team := range f.Escalated {
		missing = append(missing, shortfall(team, 1, ", by an `escalate` rule", approvers, people)...)
	}
	if len(missing) > 0 {
		switch {
		case len(f.Upstreams) > 0:
			missing[0].Next = "Wait for its plan, since no earlier approval counts. " + missing[0].Next
		case f.PullRequest.Merged != nil:
			missing[0].Next += " After the merge, an approval is the comment `rpp approve`."
			missing[0].Turn = Turn(strings.Replace(string(missing[0].Turn), "must approve", "must comment `rpp approve`", 1))
		case len(f.BaseChanges) > 0:
			missing[0].Next = "Update the branch first, since no earlier approval counts. " + missing[0].Next
		}
		missing[0].Details = discounted
		return approvers, missing
	}
	return approvers, f.secondPerson(approvers, people)
}

// discounts says why an approval does not count. It gives nothing when it does.
func (f ApplyFacts) discounts(review Review, contributors []registry.Login) string {
	seen := f.Comment.At(review.At, f.Workspace.Name)
	switch {
	case !f.hasSay(review.By):
		return fmt.Sprintf("they are not in team `%s`", f.Owners.Name)
	case slices.Contains(contributors, review.By):
		return "they opened the pull request or pushed to it"
	case !f.beforeCommand(review.At):
		return "it did not come before the command"
	case review.ByComment && review.By == f.Command.By:
		return "an `rpp approve` never counts for the same person's `rpp apply`"
	case f.Plan == nil:
		return "there is no plan for it to approve"
	case seen.Plan.Digest == "":
		return "no plan of this workspace was on show when it was given"
	case seen.Plan.Digest != f.Plan.Digest:
		return "the code or the changes are no longer those that were on show when it was given"
	case seen.Altered:
		return "someone edited or deleted the comment that showed the plan"
	case !review.ByComment && !f.Inputs.same(review.Commit, f.PullRequest.Head):
		return fmt.Sprintf("it was given on `%s`, where this workspace's files differ", review.Commit.Short())
	}
	return ""
}

// maxInTurn keeps a comment's first line short.
const maxInTurn = 3

// shortfall refuses when too few of a team have approved, and names those who still can.
func shortfall(team Team, needed int, because string, approvers, contributors []registry.Login) Refusals {
	var eligible []registry.Login
	given := 0
	members := team.people()
	for _, member := range members {
		switch {
		case slices.Contains(approvers, member):
			given++
		case !slices.Contains(contributors, member):
			eligible = append(eligible, member)
		}
	}
	more := needed - given
	if more <= 0 {
		return nil
	}
	next := fmt.Sprintf("Get an approval from %s (team `%s`).", listed(eligible, "or"), team.Name)
	turn := PlatformHelps
	switch {
	case len(eligible) < more:
	case more > 1:
		turn = Turn(fmt.Sprintf("%d members of team `%s` must approve", more, team.Name))
	case len(eligible) > maxInTurn:
		turn = Turn(fmt.Sprintf("a member of team `%s` must approve", team.Name))
	default:
		turn = Turn(listed(eligible, "or") + " must approve")
	}
	switch {
	case len(members) < needed:
		next = fmt.Sprintf("Team `%s` has too few members for that. Ask the platform team to add members, or to ask for fewer approvals.", team.Name)
	case len(eligible) < more && len(members) == needed:
		next = fmt.Sprintf("Every member of team `%s` must approve, and a contributor cannot. Have someone outside the team push the change "+
			"to a new branch and open a new pull request, or ask the platform team to add a member.", team.Name)
	case len(eligible) < more:
		turn = "one person must open a new pull request"
		next = fmt.Sprintf("Too few members of team `%s` can approve, since a contributor cannot. "+
			"Have one person push the change to a new branch and open a new pull request.", team.Name)
	case more > 1:
		next = fmt.Sprintf("Get approvals from %d of %s (team `%s`).", more, listed(eligible, "and"), team.Name)
	}
	reason := fmt.Sprintf("The plan needs an approval from team `%s`%s.", team.Name, because)
	if needed > 1 {
		reason = fmt.Sprintf("The plan needs %d approvals from team `%s`, and has %d.", needed, team.Name, given)
	}
	return Refuse(ApprovalMissing, reason, next).WithTurn(turn)
}

// secondPerson keeps one person from making a change through a bot, a nameless push or someone else's pull request,
// and then approving and applying it alone.
func (f ApplyFacts) secondPerson(approvers, contributors []registry.Login) Refusals {
	if len(approvers) != 1 {
		return nil
	}
	person, merger := approvers[0], f.Command.By
	byNobody := f.Command.Verb == VerbMerge && (merger == "" || merger.IsBot())
	if person != f.Command.By && !byNobody {
		return nil
	}
	var cause string
	switch {
	case slices.ContainsFunc(contributors, registry.Login.IsBot):
		cause = "A bot contributed"
	case slices.Contains(contributors, UnknownPusher):
		cause = "GitHub does not say who made one of the pushes, and it may have been the approver"
	case f.Plan.Request != nil && f.Plan.Request.By == person:
		cause = fmt.Sprintf("`%s` asked for this plan with `rpp %s`", person, f.Plan.Request.Verb)
	case f.Borrowed && !slices.ContainsFunc(f.Requests, func(request Command) bool { return f.seconds(request, person) }):
		cause = "The pull request does not change this workspace, and nobody else brought it in"
	default:
		return nil
	}
	second := anotherApplies
	reason, step := "%s, so `%s` cannot both approve and write the command.", "Have %s write the command."
	if f.Command.Verb == VerbMerge {
		reason = "%s, so `%s` cannot both approve and merge. A bot or a merge queue is no second person."
		if f.uncommanded {
			step, second = "Get a second approval, from %s.", "a second owner must approve"
		} else {
			step = "Have %s comment `rpp apply`."
		}
	}
	next := "Have a person outside the team make the change in a new pull request, or ask the platform team to add a member."
	turn := PlatformHelps
	if others := slices.DeleteFunc(f.Owners.people(), func(owner registry.Login) bool { return owner == person }); len(others) > 0 {
		next, turn = fmt.Sprintf(step, listed(others, "or")), second
	}
	return Refuse(SecondPerson, fmt.Sprintf(reason, cause, person), next).WithTurn(turn)
}

// seconds reports whether another owner than the approver had asked for this workspace by name.
func (f ApplyFacts) seconds(request Command, approver registry.Login) bool {
	return request.By != approver && f.Owners.Has(request.By) && request.Mentions(f.Workspace.Name) && f.beforeCommand(request.At)
}
