package lab_test

import (
	"encoding/json"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	ststypes "github.com/aws/aws-sdk-go-v2/service/sts/types"
	"github.com/aws/smithy-go"

	"github.com/rpp-project/rpp/internal/lab"
	"github.com/rpp-project/rpp/internal/lab/githubsim"
)

const files = `
-- central/registry.yaml --
version: 1
defaults:
  repo: acme/infra
  team: storage
  state: {bucket: states, key: "{name}.tfstate", region: us-east-1, kms_key: alias/storage}
  roles:
    plan: "arn:aws:iam::111111111111:role/{name}-plan"
    apply: "arn:aws:iam::111111111111:role/{name}-apply"
teams:
  storage: {members: [dev, lead]}
workspaces:
  app:
    dir: app
    allow: {roles: {plan: ["arn:aws:iam::111111111111:role/dns"]}}
  far: {dir: app, repo: acme/other}
-- repo/app/main.tf --
-- a/app/a file.tf --
# a
-- a/app/link -> main.tf --
-- b/app/b.tf --
# b
`

const (
	entryRole = "arn:aws:iam::999999999999:role/RPPActionsRole-"
	teamRole  = "arn:aws:iam::111111111111:role/"
)

// rig is a lab whose rpp is a shell script, so that a test can play the jobs itself.
type rig struct {
	*lab.Lab
	t *testing.T
}

func newRig(t *testing.T, script, moreFiles string, options lab.Options) rig {
	t.Helper()
	options.RPP = filepath.Join(t.TempDir(), "rpp")
	check(t, os.WriteFile(options.RPP, []byte("#!/bin/sh\n"+script), 0o700))
	scenario, problems := lab.Parse("rig", []byte(files+moreFiles))
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	l, err := lab.Start(t.Context(), scenario.Files, options)
	check(t, err)
	t.Cleanup(func() { check(t, l.Close()) })
	return rig{l, t}
}

func plainRig(t *testing.T) rig { return newRig(t, "", "", lab.Options{}) }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (r rig) do(lines ...string) {
	r.t.Helper()
	for _, line := range lines {
		if err := r.Do(r.t.Context(), line); err != nil {
			r.t.Fatalf("%s: %v", line, err)
		}
	}
}

// grant gives the tokens of a job in one of the central workflows.
func (r rig) grant(workflow string) *githubsim.Grant {
	var permissions githubsim.Permissions
	if workflow == "rpp" {
		permissions = githubsim.Permissions{"pull-requests": "write", "statuses": "write"}
	}
	return r.GitHub.Grant(r.GitHub.StartRun(r.GitHub.Schedule()), githubsim.Permit{
		Job: "test", Workflow: "acme/rpp/.github/workflows/" + workflow + ".yml@refs/heads/main", Permissions: permissions,
	})
}

func (r rig) idToken(workflow, audience string) string {
	r.t.Helper()
	grant := r.grant(workflow)
	request, err := http.NewRequest(http.MethodGet, grant.IDRequestURL+"&audience="+audience, nil)
	check(r.t, err)
	request.Header.Set("Authorization", "bearer "+grant.IDRequestToken)
	response, err := http.DefaultClient.Do(request)
	check(r.t, err)
	defer response.Body.Close()
	var answer struct{ Value string }
	check(r.t, json.NewDecoder(response.Body).Decode(&answer))
	return answer.Value
}

func (r rig) config(keys *ststypes.Credentials) aws.Config {
	config := aws.Config{
		Region: lab.Region, BaseEndpoint: new(r.AWS.URL()), RetryMaxAttempts: 1,
		RequestChecksumCalculation: aws.RequestChecksumCalculationWhenSupported,
		ResponseChecksumValidation: aws.ResponseChecksumValidationWhenSupported,
	}
	if keys != nil {
		config.Credentials = credentials.NewStaticCredentialsProvider(*keys.AccessKeyId, *keys.SecretAccessKey, *keys.SessionToken)
	}
	return config
}

func (r rig) s3(keys *ststypes.Credentials) *s3.Client { return s3.NewFromConfig(r.config(keys)) }

func (r rig) sts(keys *ststypes.Credentials) *sts.Client { return sts.NewFromConfig(r.config(keys)) }

func (r rig) enterWith(token, role string) (*sts.AssumeRoleWithWebIdentityOutput, error) {
	return r.sts(nil).AssumeRoleWithWebIdentity(r.t.Context(), &sts.AssumeRoleWithWebIdentityInput{
		RoleArn: &role, RoleSessionName: new("job"), WebIdentityToken: &token,
	})
}

// entry gives the entry role of a phase.
func (r rig) entry(phase string) *ststypes.Credentials {
	r.t.Helper()
	out, err := r.enterWith(r.idToken(phase, "sts.amazonaws.com"), entryRole+phase+"-infra")
	check(r.t, err)
	return out.Credentials
}

// app gives the app workspace's role of a phase.
func (r rig) app(phase string, policy *string) *ststypes.Credentials {
	r.t.Helper()
	out, err := r.sts(r.entry(phase)).AssumeRole(r.t.Context(), &sts.AssumeRoleInput{
		RoleArn: new(teamRole + "app-" + phase), RoleSessionName: new("app"), SourceIdentity: new("dev"), Policy: policy,
	})
	check(r.t, err)
	return out.Credentials
}

// code gives AWS's code of an error, and nothing for success.
func code[T any](_ T, err error) string {
	var refusal smithy.APIError
	if errors.As(err, &refusal) {
		return refusal.ErrorCode()
	} else if err != nil {
		return err.Error()
	}
	return ""
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
