package e2e

import (
	"bytes"
	"encoding/json"
	"maps"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/rpp-project/rpp/internal/iam"
	"github.com/rpp-project/rpp/internal/lab"
	"github.com/rpp-project/rpp/internal/testenv"
)

// The verdicts of iam-simulate.
const (
	iamAllows  = "Allowed"
	iamDenies  = "ExplicitlyDenied"
	iamIgnores = "ImplicitlyDenied"
)

const iamClaim = iam.Issuer + ":"

// iamRequest is a call as IAM sees it. One with no role comes from GitHub.
type iamRequest struct {
	role, sourceIdentity, sessionPolicy string
	action, resource                    string
	keys                                map[string]string
	// administrator gives the role every permission, as a team might.
	administrator bool
}

func (q iamRequest) with(key, value string) iamRequest {
	keys := map[string]string{}
	maps.Copy(keys, q.keys)
	if keys[key] = value; value == "" {
		delete(keys, key)
	}
	q.keys = keys
	return q
}

func (q iamRequest) to(action, resource string) iamRequest {
	q.action, q.resource, q.keys = action, resource, nil
	return q
}

type iamCase struct {
	name string
	iamRequest
	want string
}

// simulation gathers the design's policies that bear on a request. The state bucket is in stateAccount.
func (q iamRequest) simulation(t *testing.T, design *iam.Installation, stateAccount string) map[string]any {
	context, account := map[string]any{"aws:SecureTransport": "true"}, strings.Split(q.resource, ":")[4]
	for key, value := range q.keys {
		if context[key] = value; key == "kms:ResourceAliases" || key == "dynamodb:LeadingKeys" {
			context[key] = []string{value}
		}
	}
	principal, own, simulation := design.Provider, []any{}, map[string]any{}
	if q.role != "" {
		principal, context["aws:PrincipalArn"] = q.role, q.role
	}
	if q.sourceIdentity != "" {
		context["aws:SourceIdentity"] = q.sourceIdentity
	}
	if q.sessionPolicy != "" {
		simulation["sessionPolicy"] = json.RawMessage(q.sessionPolicy)
	}
	attach := func(policy iam.Policy) { own = append(own, map[string]any{"name": "policy", "policy": policy}) }
	if q.administrator {
		attach(iam.NewPolicy(iam.Statement{Effect: iam.Allow, Action: []iam.Action{"*"}, Resource: []iam.Resource{"*"}}))
	}
	if strings.HasSuffix(q.role, "/auditor") {
		attach(design.Auditor)
	}
	for _, role := range slices.Concat(design.Roles, design.Hops) {
		if string(role.ARN) == q.role && role.Kind != iam.HopRole {
			attach(role.Policy)
		}
		if string(role.ARN) == q.resource {
			simulation["resourcePolicy"] = withoutAudience(t, role)
		}
	}
	for i, bucket := range append([]iam.Bucket{design.Records}, design.StateBuckets...) {
		if strings.HasPrefix(q.resource+"/", "arn:aws:s3:::"+bucket.Name+"/") {
			if simulation["resourcePolicy"], account = bucket.Policy, stateAccount; i == 0 {
				account = lab.Account
			}
		}
	}
	if strings.HasPrefix(q.action, "kms:") {
		// This is the policy that KMS gives a new key.
		simulation["resourcePolicy"] = iam.NewPolicy(iam.Statement{Effect: iam.Allow, Action: []iam.Action{"kms:*"}, Resource: []iam.Resource{"*"},
			Principal: iam.Principal{"AWS": {design.Partition.Account(account)}}})
	}
	if account == "" {
		account = lab.Account
	}
	simulation["identityPolicies"] = own
	simulation["request"] = map[string]any{
		"principal": principal, "action": q.action, "contextVariables": context,
		"resource": map[string]string{"resource": q.resource, "accountId": account},
	}
	return simulation
}

// withoutAudience checks the one test that iam-simulate cannot, since it drops the claim, and takes it out.
func withoutAudience(t *testing.T, role iam.Role) json.RawMessage {
	text, err := role.Trust.JSON()
	check(t, err)
	before, after, found := strings.Cut(text, `"`+iamClaim+`aud":["sts.amazonaws.com"],`)
	if found != (role.Kind == iam.EntryRole || role.Kind == iam.PublisherRole) {
		t.Errorf("the trust of %s is wrong about the audience: %s", role.ARN, text)
	}
	return json.RawMessage(before + after)
}

// simulateIAM runs iam-simulate as a process of its own, since its licence is the AGPL.
func simulateIAM(t *testing.T, design *iam.Installation, cases []iamCase) {
	t.Helper()
	var simulations []map[string]any
	// The registry does not say whose the state bucket is, so each case runs with it inside and outside the roles' account.
	accounts := []string{"111111111111", "333333333333"}
	for _, c := range cases {
		for _, account := range accounts {
			simulations = append(simulations, c.simulation(t, design, account))
		}
	}
	input, err := json.Marshal(simulations)
	check(t, err)
	cmd := exec.CommandContext(t.Context(), testenv.Tool(t, "node"), "testdata/iam/simulate.cjs")
	cmd.Env, cmd.Stdin, cmd.Stderr = []string{"NODE_PATH=" + testenv.Installed(t, "npm/node_modules")}, bytes.NewReader(input), t.Output()
	output, err := cmd.Output()
	check(t, err)
	var verdicts []struct {
		Result  string
		Ignored []string
	}
	check(t, json.Unmarshal(output, &verdicts))
	for i, simulation := range simulations {
		c, verdict := cases[i/len(accounts)], verdicts[i]
		if verdict.Result != c.want {
			t.Errorf("%s: %s, want %s: %v", c.name, verdict.Result, c.want, simulation["request"])
		}
		// A key that was dropped, and that a policy tests, would give a verdict for the wrong reason.
		delete(simulation, "request")
		policies, err := json.Marshal(simulation)
		check(t, err)
		for _, key := range verdict.Ignored {
			if bytes.Contains(policies, []byte(`"`+key+`"`)) {
				t.Errorf("%s: iam-simulate ignored %s", c.name, key)
			}
		}
	}
}
