package awssim

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/golang-jwt/jwt/v5"
)

// WebTrust names the claims that an OIDC token must have, with their case.
type WebTrust struct {
	Repository, OwnerID string
	Workflows           []string

	// written stands in place of the rest for a trust that was read from a policy.
	written *trustStatement
}

type trustStatement struct {
	Effect    Effect
	Principal struct{ Federated Values }
	Condition Condition
}

// NewWebTrust reads a trust policy as IAM does when it is given one.
func NewWebTrust(policy string) (*WebTrust, error) {
	if err := checkTrust(policy); err != nil {
		return nil, err
	}
	return ExistingWebTrust(policy)
}

// ExistingWebTrust reads a trust policy that a role has already. IAM does not judge those again.
func ExistingWebTrust(policy string) (*WebTrust, error) {
	statements, err := trustStatements(policy)
	if err != nil {
		return nil, err
	}
	if len(statements) != 1 || statements[0].Effect != Allow {
		return nil, errors.New("the lab judges only a trust policy of one statement that allows")
	}
	return &WebTrust{written: &statements[0]}, statements[0].Condition.validate()
}

func trustStatements(policy string) (statements []trustStatement, _ error) {
	var document struct{ Statement json.RawMessage }
	if err := json.Unmarshal([]byte(policy), &document); err != nil {
		return nil, err
	}
	err := json.Unmarshal(asList(document.Statement), &statements)
	return statements, err
}

// checkTrust refuses what IAM is reported to: a pattern for GitHub's workflow that starts with *, whatever else is tested.
func checkTrust(policy string) error {
	statements, _ := trustStatements(policy) // What is of another shape is no trust in GitHub.
	startsWild := func(pattern string) bool { return strings.HasPrefix(pattern, "*") }
	for _, statement := range statements {
		for operator, tests := range statement.Condition {
			for key, patterns := range tests {
				if strings.Contains(operator, "StringLike") && strings.HasSuffix(strings.ToLower(key), ":job_workflow_ref") && slices.ContainsFunc(patterns, startsWild) {
					return fmt.Errorf("the trust policy must evaluate %s with a value that is not scoped to all", key)
				}
			}
		}
	}
	return nil
}

// issuerName is what IAM calls an issuer, in its provider's ARN and in condition keys.
func issuerName(claims jwt.MapClaims) string {
	return strings.TrimPrefix(fmt.Sprint(claims["iss"]), "https://")
}

func claimKeys(claims jwt.MapClaims) map[string]string {
	keys := map[string]string{}
	for name, value := range claims {
		keys[strings.ToLower(issuerName(claims))+":"+name] = fmt.Sprint(value)
	}
	return keys
}

func (w *WebTrust) accepts(claims jwt.MapClaims) bool {
	switch {
	case w == nil:
		return false
	case w.written != nil:
		isIssuer := func(provider string) bool { return strings.HasSuffix(provider, ":oidc-provider/"+issuerName(claims)) }
		return slices.ContainsFunc(w.written.Principal.Federated, isIssuer) && w.written.Condition.holds(claimKeys(claims))
	}
	return w.Repository == claims["repository"] && w.OwnerID == claims["repository_owner_id"] &&
		slices.Contains(w.Workflows, fmt.Sprint(claims["job_workflow_ref"]))
}
