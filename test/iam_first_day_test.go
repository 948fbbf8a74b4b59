package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/aws/aws-sdk-go-v2/credentials"
	awsiam "github.com/aws/aws-sdk-go-v2/service/iam"

	"github.com/rpp-project/rpp/internal/iam"
	"github.com/rpp-project/rpp/internal/lab"
	"github.com/rpp-project/rpp/internal/lab/awssim"
	"github.com/rpp-project/rpp/internal/lab/traffic"
	"github.com/rpp-project/rpp/internal/testenv"
)

func TestJobsSignInThroughTheGeneratedTrust(t *testing.T) {
	t.Parallel()
	r := start(t, "", lab.Options{})
	registry, first := firstIAM(t, lab.Account)

	starred, err := first.Roles[len(first.Roles)-1].Trust.JSON()
	check(t, err)
	admin := r.AWS.Admin()
	_, err = awsiam.New(awsiam.Options{
		Region: lab.Region, BaseEndpoint: new(r.AWS.URL()), Credentials: credentials.NewStaticCredentialsProvider(admin.AccessKeyID, admin.SecretAccessKey, ""),
	}).CreateRole(t.Context(), &awsiam.CreateRoleInput{RoleName: new("starred"), AssumeRolePolicyDocument: &starred})
	if err == nil || !strings.Contains(err.Error(), "MalformedPolicyDocument") {
		t.Errorf("a pattern that starts with * gave %v", err)
	}

	misspelt, _ := runIAM(t, strings.Replace(registry, "acme/rpp", "Acme/rpp", 1))
	r.installIAM(misspelt, awssim.NewWebTrust)
	r.do("open app-dev queue", "! expect assumed RPPActionsRole-plan-infra")

	design, _ := runIAM(t, registry)
	r.installIAM(design, awssim.NewWebTrust)
	var tokens, entries atomic.Int32
	r.Traffic.Intercept(func(call traffic.Call) int {
		switch {
		case call.Service == traffic.OIDC && tokens.Add(1) == 1:
			return http.StatusForbidden
		case call.Action == string(iam.AssumeWithWebIdentity) && entries.Add(1) == 1:
			return http.StatusBadRequest
		}
		return 0
	})
	r.do("comment app-dev 1 'rpp plan'", "expect assumed RPPActionsRole-plan-infra", "expect status 1 rpp/plan success")
}

func TestIAMNamesTheIssuerAndTheWorkflowAsWritten(t *testing.T) {
	t.Parallel()
	const issuer = "git.example.com/_services/token"
	design, out := runIAM(t, strings.Replace(read(t, "test/testdata/iam/registry.yaml"), "repo: acme/rpp", "repo: Acme/RPP\n  issuer: https://"+issuer+"/", 1))
	code, err := os.ReadFile(filepath.Join(out, lab.Account, "rpp.tf"))
	check(t, err)
	if !strings.Contains(string(code), `"https://`+issuer+`"`) || strings.Contains(string(code), iam.Issuer) {
		t.Errorf("the issuer is wrong in:\n%s", code)
	}
	for _, role := range design.Roles {
		if role.Kind == iam.WorkspaceRole {
			continue
		}
		trust := role.Trust.Statement[0]
		workflows := trust.Condition["StringEquals"][issuer+":job_workflow_ref"]
		if len(workflows) == 0 || !strings.HasPrefix(workflows[0], "Acme/RPP/.github/") || !strings.HasSuffix(trust.Principal["Federated"][0], "provider/"+issuer) {
			t.Errorf("%s trusts %+v", role.ARN, trust)
		}
	}
}

func TestIAMGrantsAModelOnlyThroughItsApplicationProfile(t *testing.T) {
	t.Parallel()
	testenv.Installed(t, "npm/node_modules/@cloud-copilot/iam-simulate")
	const profile, key = "arn:aws:bedrock:us-east-1:999999999999:application-inference-profile/a1b2c3", "bedrock:InferenceProfileArn"
	design, _ := runIAM(t, strings.Replace(read(t, "test/testdata/iam/registry.yaml"), "us.vendor.reviewer-v1:0", profile, 1))
	job := iamRequest{role: iamPipelineRole + "RPPActionsRole-plan-infra"}
	model := job.to("bedrock:InvokeModel", "arn:aws:bedrock:us-west-2::foundation-model/vendor.reviewer-v1")
	simulateIAM(t, design, []iamCase{
		{"the profile", job.to(model.action, profile), iamAllows},
		{"its model", model.with(key, profile), iamAllows},
		{"a model by itself", model, iamIgnores},
		{"a model through another profile", model.with(key, profile+"x"), iamIgnores},
	})
}
