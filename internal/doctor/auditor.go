package doctor

import (
	"context"
	"fmt"

	awsiam "github.com/aws/aws-sdk-go-v2/service/iam"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/iam"
)

// auditor only warns: no job needs this policy, and credentials that served an earlier doctor may not read it.
func (c *checker) auditor(ctx context.Context, needed []rule, t *task) {
	const fix = "Apply the output of `rpp iam` in the pipeline's account, and replace any copy of adopt/auditor-policy.json."
	pipeline := c.Registry.Pipeline
	at := diag.Place{File: fmt.Sprintf("arn:%s:iam::%s:policy/%s", iam.PartitionOf(pipeline.Region), pipeline.Account, iam.AuditorPolicy)}
	has, err := c.managedPolicy(ctx, pipeline.Account, at.File)
	if hasCode(err, "NoSuchEntity") {
		t.add(diag.Warningf(at, "the policy for `rpp audit` and `rpp status` does not exist").WithFix(fix))
		return
	} else if err != nil {
		t.notChecked(at, "the auditor's policy", err, "Use credentials for that account that have iam:GetPolicy and iam:GetPolicyVersion.")
		t.found[len(t.found)-1].Severity = diag.Warning
		return
	}
	if missing := uncovered(needed, has); missing != nil {
		t.add(diag.Warningf(at, "it lacks all or part of what is below, so `rpp status` or `rpp audit` cannot read its records").
			WithFix(fix).WithSnippet(lines(missing)))
	}
	if wider := withEffect(iam.Allow, uncovered(has, needed)); wider != nil {
		t.add(diag.Warningf(at, "it grants more than rpp needs").
			WithFix("Remove what is below, unless it is meant and reads no plan: plans hold secrets.").WithSnippet(lines(wider)))
	}
}

func (c *checker) managedPolicy(ctx context.Context, accountID, arn string) ([]rule, error) {
	account, err := c.accounts.get(accountID)
	if err != nil {
		return nil, err
	}
	policy, err := account.iam.GetPolicy(ctx, &awsiam.GetPolicyInput{PolicyArn: &arn})
	if err != nil {
		return nil, err
	}
	version, err := account.iam.GetPolicyVersion(ctx, &awsiam.GetPolicyVersionInput{PolicyArn: &arn, VersionId: policy.Policy.DefaultVersionId})
	if err != nil {
		return nil, err
	}
	return parseEscapedPolicy(version.PolicyVersion.Document)
}
