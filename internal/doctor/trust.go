package doctor

import (
	"context"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	awsiam "github.com/aws/aws-sdk-go-v2/service/iam"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/iam"
)

const applyIAM = "Apply the output of `rpp iam` in that account."

func (e *exam) provider(ctx context.Context, want provider, v *visit) {
	account := e.accounts.enter(e.Registry.Pipeline.Account, v)
	if account == nil {
		return
	}
	at := diag.Place{File: want.arn}
	found, err := account.iam.GetOpenIDConnectProvider(ctx, &awsiam.GetOpenIDConnectProviderInput{OpenIDConnectProviderArn: &want.arn})
	switch {
	case hasCode(err, "NoSuchEntity"):
		v.add(diag.Errorf(at, "the OIDC provider does not exist, so no job can sign in").WithFix(applyIAM))
	case err != nil:
		v.skip(at, "the OIDC provider", err, "Use credentials that have iam:GetOpenIDConnectProvider.")
	case !slices.Contains(found.ClientIDList, want.audience):
		v.add(diag.Errorf(at, "the OIDC provider does not accept the audience %s", want.audience).
			WithFix("Add it with `aws iam add-client-id-to-open-id-connect-provider`."))
	}
}

func (e *exam) trust(ctx context.Context, want role, v *visit) {
	account := e.accounts.enter(accountOf(want.arn), v)
	if account == nil {
		return
	}
	at, fix := diag.Place{File: string(want.arn)}, applyIAM
	if want.shared {
		fix = "Give the role the trust that `rpp iam` prints for it."
	}
	found, err := account.iam.GetRole(ctx, &awsiam.GetRoleInput{RoleName: new(path.Base(string(want.arn)))})
	if hasCode(err, "NoSuchEntity") {
		v.add(diag.Errorf(at, "the role does not exist").WithFix("%s", fix))
		return
	}
	var text string
	var has []rule
	if err == nil {
		text, err = url.PathUnescape(aws.ToString(found.Role.AssumeRolePolicyDocument))
	}
	if err == nil {
		has, err = parsePolicy(text)
	}
	if err != nil {
		v.skip(at, "its trust", err, "Use credentials that have iam:GetRole.")
		return
	}
	if actual := aws.ToString(found.Role.Arn); actual != string(want.arn) {
		v.add(diag.Errorf(at, "the role of that name is %s", actual).WithFix("Use that ARN in the registry, with its path and its case."))
	}
	v.add(judgeTrust(at, has, want, fix)...)
}

func judgeTrust(at diag.Place, has []rule, want role, fix string) (found diag.List) {
	if missing := beyond(want.trust, has); missing != nil {
		found = append(found, diag.Errorf(at, "its trust lacks all or part of what rpp needs, which is below").
			WithFix("%s", fix).WithSnippet(lines(missing)))
	}
	extra := beyond(has, want.trust)
	if wider := having(iam.Allow, extra); wider != nil && !want.shared {
		found = append(found, diag.Errorf(at, "its trust is wider than rpp needs: what is below lets others in").
			WithFix("Remove or narrow it. %s", fix).WithSnippet(lines(wider)))
	}
	return append(found, foreignDenials(at, extra)...)
}

func foreignDenials(at diag.Place, extra []*statement) diag.List {
	denials := having(iam.Deny, extra)
	if denials == nil {
		return nil
	}
	return diag.List{diag.Warningf(at, "its policy denies more than rpp needs").
		WithFix("See that what is below does not match rpp's jobs.").WithSnippet(lines(denials))}
}

func having(effect iam.Effect, statements []*statement) (found []*statement) {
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
