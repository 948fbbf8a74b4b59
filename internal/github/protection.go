package github

import (
	"context"
	"errors"
	"slices"
	"strings"

	api "github.com/google/go-github/v93/github"
)

// Protection is what a branch asks of a merge.
type Protection struct {
	Statuses   []Context
	Approvals  int
	CodeOwners bool
	// FreshReviews means that an approval does not outlast a push.
	FreshReviews bool
}

// Requires reports whether a merge needs the status. GitHub ignores a status's case.
func (p Protection) Requires(status Context) bool {
	return slices.ContainsFunc(p.Statuses, func(c Context) bool { return strings.EqualFold(string(c), string(status)) })
}

// With adds up two sets of rules as GitHub does: the stricter wins.
func (p Protection) With(other Protection) Protection {
	return Protection{
		Statuses: slices.Concat(p.Statuses, other.Statuses), Approvals: max(p.Approvals, other.Approvals),
		CodeOwners: p.CodeOwners || other.CodeOwners, FreshReviews: p.FreshReviews || other.FreshReviews,
	}
}

// ClassicProtection reads a branch protection rule. GitHub shows it only to those who may read the repository's
// administration, and answers others with a plain 404, which is an error here.
func (c *Client) ClassicProtection(ctx context.Context, branch string) (Protection, error) {
	rule, _, err := c.api.Repositories.GetBranchProtection(ctx, c.owner, c.name, branch)
	if errors.Is(err, api.ErrBranchNotProtected) {
		return Protection{}, nil
	} else if err != nil {
		return Protection{}, failed("read the protection of "+branch, err)
	}
	var p Protection
	if reviews := rule.RequiredPullRequestReviews; reviews != nil {
		p = Protection{
			Approvals: reviews.RequiredApprovingReviewCount, CodeOwners: reviews.RequireCodeOwnerReviews,
			FreshReviews: reviews.DismissStaleReviews || reviews.RequireLastPushApproval,
		}
	}
	for _, name := range rule.GetRequiredStatusChecks().GetContexts() {
		p.Statuses = append(p.Statuses, Context(name))
	}
	for _, check := range rule.GetRequiredStatusChecks().GetChecks() {
		p.Statuses = append(p.Statuses, Context(check.Context))
	}
	return p, nil
}

// RulesetProtection adds up the active rulesets of a branch, the organisation's included.
func (c *Client) RulesetProtection(ctx context.Context, branch string) (Protection, error) {
	rules, err := collect("read the rules of "+branch,
		c.api.Repositories.ListRulesForBranchIter(ctx, c.owner, c.name, branch, &api.ListOptions{PerPage: pageSize}))
	var p Protection
	for _, rule := range rules {
		switch rule := rule.(type) {
		case *api.PullRequestBranchRule:
			asks := rule.Parameters
			p = p.With(Protection{
				Approvals: asks.RequiredApprovingReviewCount, CodeOwners: asks.RequireCodeOwnerReview,
				FreshReviews: asks.DismissStaleReviewsOnPush || asks.RequireLastPushApproval,
			})
		case *api.RequiredStatusChecksBranchRule:
			for _, check := range rule.Parameters.RequiredStatusChecks {
				p.Statuses = append(p.Statuses, Context(check.Context))
			}
		}
	}
	return p, err
}
