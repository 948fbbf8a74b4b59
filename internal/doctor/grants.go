package doctor

import (
	"context"
	"path"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	awsiam "github.com/aws/aws-sdk-go-v2/service/iam"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/iam"
)

// grants compares what a role may do with the policy that `rpp iam` gives it.
func (c *checker) grants(ctx context.Context, want role, t *task) {
	account := c.accounts.enter(accountOf(want.arn), t)
	if account == nil {
		return
	}
	at, name := diag.Place{File: string(want.arn)}, path.Base(string(want.arn))
	own, err := inlinePolicy(ctx, account, name, iam.PolicyName)
	var others []rule
	// A workspace's role has its team's policies too. They matter only if rpp's grants were put among them.
	if hasCode(err, "NoSuchEntity") || err == nil && (!want.ofWorkspace || uncovered(want.policy, own) != nil) {
		others, err = c.otherPolicies(ctx, account, name)
	}
	switch {
	case hasCode(err, "NoSuchEntity"):
		t.add(diag.Errorf(at, "the role does not exist, and so has no policy").WithFix(applyIAM))
	case err != nil:
		t.notChecked(at, "its policies", err, "Use credentials that have iam:GetRolePolicy, iam:ListRolePolicies, "+
			"iam:ListAttachedRolePolicies, iam:GetPolicy and iam:GetPolicyVersion.")
	default:
		t.add(checkGrants(at, own, others, want)...)
	}
}

func checkGrants(at diag.Place, own, others []rule, want role) (found diag.List) {
	all := slices.Concat(own, others)
	if missing := uncovered(want.policy, all); missing != nil {
		found = append(found, diag.Errorf(at, "its policies lack all or part of what rpp needs, which is below").
			WithFix("%s For a role under --skip, give it the policy in adopt/roles/.", applyIAM).WithSnippet(lines(missing)))
	}
	if want.ofWorkspace {
		all = own
	}
	extra := uncovered(all, want.policy)
	if wider := withEffect(iam.Allow, extra); wider != nil {
		found = append(found, diag.Warningf(at, "it is granted what is below, which is more than this registry needs").
			WithFix("%s If that leaves it, remove it by hand.", applyIAM).WithSnippet(lines(wider)))
	}
	return append(found, extraDenials(at, extra)...)
}

func inlinePolicy(ctx context.Context, account *account, roleName, policyName string) ([]rule, error) {
	found, err := account.iam.GetRolePolicy(ctx, &awsiam.GetRolePolicyInput{RoleName: &roleName, PolicyName: &policyName})
	if err != nil {
		return nil, err
	}
	return parseEscapedPolicy(found.PolicyDocument)
}

// otherPolicies reads all of a role's policies but rpp's.
func (c *checker) otherPolicies(ctx context.Context, account *account, roleName string) ([]rule, error) {
	var readers []func() ([]rule, error)
	for pages := awsiam.NewListRolePoliciesPaginator(account.iam, &awsiam.ListRolePoliciesInput{RoleName: &roleName}); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		for _, name := range page.PolicyNames {
			if name != iam.PolicyName {
				readers = append(readers, func() ([]rule, error) { return inlinePolicy(ctx, account, roleName, name) })
			}
		}
	}
	for pages := awsiam.NewListAttachedRolePoliciesPaginator(account.iam, &awsiam.ListAttachedRolePoliciesInput{RoleName: &roleName}); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		for _, policy := range page.AttachedPolicies {
			readers = append(readers, func() ([]rule, error) { return c.managedPolicy(ctx, account.id, aws.ToString(policy.PolicyArn)) })
		}
	}
	var all []rule
	for _, read := range readers {
		rules, err := read()
		if err != nil {
			return nil, err
		}
		all = append(all, rules...)
	}
	return all, nil
}
