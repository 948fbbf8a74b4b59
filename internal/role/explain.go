package role

import (
	"errors"
	"fmt"
	"strings"

	"github.com/aws/smithy-go"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/registry"
)

// STS gives either code when it could not fetch GitHub's keys. Only its message tells that from a token that is wrong.
const (
	invalidToken      = "InvalidIdentityToken"
	issuerUnreachable = "IDPCommunicationError"
	keysNotFetched    = "retrieve verification key"
)

// explainEntry turns STS's refusals into diagnostics. Any other failure stays a plain error: it is not a "no".
func (e *Entry) explainEntry(err error) error {
	code, message := refusal(err)
	refused := diag.Errorf(diag.Place{}, "AWS refused to let %s assume %s: %s: %s", e.Claims.Repo, e.Role, code, message)
	switch {
	case code == "AccessDenied":
		return refused.WithFix("Check that the role exists, and that its trust policy names the repository %s, the organisation id %d "+
			"and the workflow %s. Case counts in the workflow: spell pipeline.repo that way, and apply `rpp iam` again.",
			e.Claims.Repo, e.Claims.OwnerID, e.Claims.JobWorkflowRef)
	case code == issuerUnreachable, code == invalidToken && strings.Contains(message, keysNotFetched):
		return fmt.Errorf("assuming %s: AWS could not fetch the keys of %s, however often rpp asked. That happens in passing when many jobs "+
			"start at once, so run the job again. If it lasts, check that the OIDC provider can be reached from the internet: %w", e.Role, e.Claims.Issuer, err)
	case code == invalidToken:
		return refused.WithFix("Check that the account has an IAM OIDC provider for %s with the audience %s. "+
			"`rpp iam` makes one for pipeline.issuer.", e.Claims.Issuer, audience)
	}
	return fmt.Errorf("assuming %s: %w", e.Role, err)
}

func (e *Entry) explainAssume(ws *registry.Workspace, role registry.RoleARN, err error) error {
	code, message := refusal(err)
	refused := diag.Errorf(ws.Source, "AWS refused the %s role of %s, %s: %s: %s", e.phase, ws.Name, role, code, message)
	switch code {
	case "AccessDenied":
		return refused.WithFix("Check that the role exists and trusts %s. Its trust policy and that role's own policy "+
			"must both allow sts:AssumeRole and sts:SetSourceIdentity.", e.Role)
	case "PackedPolicyTooLarge":
		return refused.WithFix("Split %s so that each part needs fewer of allow.read_state, allow.roles and profiles, "+
			"or keep the registry's states in fewer buckets.", ws.Name)
	}
	return fmt.Errorf("assuming %s: %w", role, err)
}

func refusal(err error) (code, message string) {
	if answer, ok := errors.AsType[smithy.APIError](err); ok {
		return answer.ErrorCode(), answer.ErrorMessage()
	}
	return "", ""
}
