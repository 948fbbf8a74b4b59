package doctor

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	awsiam "github.com/aws/aws-sdk-go-v2/service/iam"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/iam"
)

const applyIAM = "Apply the output of `rpp iam` in that account."

func (c *checker) provider(ctx context.Context, want provider, t *task) {
	account := c.accounts.enter(c.Registry.Pipeline.Account, t)
	if account == nil {
		return
	}
	at := diag.Place{File: want.arn}
	found, err := account.iam.GetOpenIDConnectProvider(ctx, &awsiam.GetOpenIDConnectProviderInput{OpenIDConnectProviderArn: &want.arn})
	switch {
	case hasCode(err, "NoSuchEntity"):
		t.add(diag.Errorf(at, "the OIDC provider does not exist, so no job can sign in").WithFix(applyIAM))
	case err != nil:
		t.notChecked(at, "the OIDC provider", err, "Use credentials that have iam:GetOpenIDConnectProvider.")
	case !slices.Contains(found.ClientIDList, want.audience):
		t.add(diag.Errorf(at, "the OIDC provider does not accept the audience %s", want.audience).
			WithFix("Add it with `aws iam add-client-id-to-open-id-connect-provider`."))
	}
}

func (c *checker) trust(ctx context.Context, want role, t *task) {
	account := c.accounts.enter(accountOf(want.arn), t)
	if account == nil {
		return
	}
	at, fix := diag.Place{File: string(want.arn)}, applyIAM
	if want.shared {
		fix = "Give the role the trust that `rpp iam` prints for it."
	}
	found, err := account.iam.GetRole(ctx, &awsiam.GetRoleInput{RoleName: new(path.Base(string(want.arn)))})
	if hasCode(err, "NoSuchEntity") {
		t.add(diag.Errorf(at, "the role does not exist").WithFix("%s", fix))
		return
	}
	var has []rule
	if err == nil {
		has, err = parseEscapedPolicy(found.Role.AssumeRolePolicyDocument)
	}
	if err != nil {
		t.notChecked(at, "its trust", err, "Use credentials that have iam:GetRole.")
		return
	}
	if actual := aws.ToString(found.Role.Arn); actual != string(want.arn) {
		t.add(diag.Errorf(at, "the role of that name is %s", actual).WithFix("Use that ARN in the registry, with its path and its case."))
	}
	t.add(checkTrust(at, has, want, c.Registry.Pipeline.RepoAsSpelled(), fix)...)
}

func checkTrust(at diag.Place, has []rule, want role, central, fix string) (found diag.List) {
	if missing := uncovered(want.trust, has); missing != nil {
		found = append(found, diag.Errorf(at, "its trust lacks all or part of what rpp needs, which is below").
			WithFix("%s", fix).WithSnippet(lines(missing)))
	}
	if hasLeadingStar(has) && !want.shared {
		found = append(found, diag.Warningf(at, "its trust has a pattern for job_workflow_ref that starts with *. It works where IAM took it, but IAM is reported to refuse one").
			WithFix("See that pipeline.repo is spelled as GitHub spells it. %s", fix))
	}
	extra := uncovered(withExactWorkflows(has, central), want.trust)
	if wider := withEffect(iam.Allow, extra); wider != nil && !want.shared {
		found = append(found, diag.Errorf(at, "its trust is wider than rpp needs: what is below lets others in").
			WithFix("Remove or narrow it. %s", fix).WithSnippet(lines(wider)))
	}
	return append(found, extraDenials(at, extra)...)
}

func extraDenials(at diag.Place, extra []*statement) diag.List {
	denials := withEffect(iam.Deny, extra)
	if denials == nil {
		return nil
	}
	return diag.List{diag.Warningf(at, "its policy denies more than rpp needs").
		WithFix("See that what is below does not match rpp's jobs.").WithSnippet(lines(denials))}
}

func withEffect(effect iam.Effect, statements []*statement) (found []*statement) {
	for _, s := range statements {
		if s.Effect == effect {
			found = append(found, s)
		}
	}
	return found
}

func lines(statements []*statement) string {
	var text strings.Builder
	for _, s := range statements {
		text.WriteString(s.String() + "\n")
	}
	return text.String()
}
