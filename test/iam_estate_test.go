package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	awsiam "github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"github.com/rpp-project/rpp/internal/iam"
	"github.com/rpp-project/rpp/internal/testenv"
)

const stateRoles = "arn:aws:iam::111111111111:role/state-"

// estateOf gives each workspace an account and roles of its own, and all of them one bucket. app is in the first.
func estateOf(accounts int, more string) string {
	text := `version: 1
pipeline: {repo: acme/rpp, owner_id: 4242, account: "999999999999", region: us-east-1, bucket: acme-rpp-records}
defaults:
  repo: acme/infra
  team: app
  dir: "{name}"
  state: {bucket: acme-tfstate, key: "{name}.tfstate", region: us-east-1, kms_key: alias/app-state, roles: {plan: "` + stateRoles + `reader", apply: "` + stateRoles + `writer"}}
  roles: {plan: "arn:aws:iam::{account}:role/{name}-plan", apply: "arn:aws:iam::{account}:role/{name}-apply"}
teams: {app: {members: [app-dev, app-lead]}}
workspaces:
  app: {params: {account: "400000000000"}, allow: {read_state: [unit1]}}
` + more
	for i := 1; i < accounts; i++ {
		text += fmt.Sprintf("  unit%d: {params: {account: \"4%011d\"}}\n", i, i)
	}
	return text
}

func TestIAMKeepsFourHundredAccountsApart(t *testing.T) {
	t.Parallel()
	testenv.Installed(t, "npm/node_modules/@cloud-copilot/iam-simulate")
	const pattern = `  svc: {dir: "services/*", state: {key: "services/{folder}.json"}, roles: {plan: "arn:aws:iam::500000000000:role/svc-plan", apply: "arn:aws:iam::500000000000:role/svc-apply"}}
  web: {repo: acme/web, params: {account: "600000000000"}}
`
	registry := estateOf(400, pattern)
	design, _ := runIAM(t, registry)
	for _, role := range design.Roles {
		trust, _ := role.Trust.JSON()
		if policy, _ := role.Policy.JSON(); len(trust) > 2048 || len(policy) > 10240 || len(role.Policy.Statement) == 0 {
			t.Errorf("%s has policies of %d and %d characters", role.ARN, len(trust), len(policy))
		}
	}
	if policy, _ := design.StateBuckets[0].Policy.JSON(); len(policy) > 20480 || strings.Contains(policy, "400000000002") {
		t.Errorf("the bucket's policy names more than the pair and the reader: %s", policy)
	}
	seen := seenInTheLab(t, registry)
	var cases []iamCase
	for _, q := range seen {
		cases = append(cases, iamCase{"seen in the lab", q, iamAllows})
		if strings.HasPrefix(q.resource, iamStates+"app.") && !strings.HasPrefix(q.role, stateRoles) {
			t.Errorf("%s asked for its own state", q.role)
		}
	}
	find := func(role, action, resource string) iamRequest {
		i := slices.IndexFunc(seen, func(q iamRequest) bool {
			return strings.HasSuffix(q.role, role) && q.action == action && strings.Contains(q.resource, resource)
		})
		if i < 0 {
			t.Fatalf("the lab saw no %s on %s by %q", action, resource, role)
		}
		return seen[i]
	}
	read, write := find("state-reader", "s3:GetObject", "app.tfstate"), find("state-writer", "s3:PutObject", "app.tfstate")
	reader, assume := find("app-plan", "s3:GetObject", "unit1.tfstate"), find("-plan-infra", "sts:AssumeRole", "app-plan")
	admin := func(q iamRequest, role string) iamRequest {
		q.role, q.sessionPolicy, q.administrator = role, "", true
		return q
	}
	bare := func(q iamRequest) iamRequest { q.sessionPolicy = ""; return q }
	for i := 1; i < 400; i++ {
		role, state := fmt.Sprintf("arn:aws:iam::4%011d:role/unit%d-", i, i), fmt.Sprintf("%sunit%d.tfstate", iamStates, i)
		cases = append(cases,
			iamCase{"an account's administrator reading the next one's state", admin(read, role+"apply").to("s3:GetObject", fmt.Sprintf("%sunit%d.tfstate", iamStates, i%399+1)), iamDenies},
			iamCase{"the backend's session writing another state", write.to("s3:PutObject", state), iamIgnores},
			iamCase{"the backend's role, which may", bare(write).to("s3:PutObject", state), iamAllows},
			iamCase{"the entry role assuming it", assume.to("sts:AssumeRole", role+"plan"), iamAllows},
		)
	}
	person := admin(read, "arn:aws:iam::400000000002:role/unit2-apply")
	person.sourceIdentity = ""
	simulateIAM(t, design, append(cases, []iamCase{
		{"a person there reading another's state", person, iamIgnores},
		{"the backend's session reading another state", read.to("s3:GetObject", iamStates+"unit2.tfstate"), iamIgnores},
		{"the plan's backend writing", admin(write, read.role), iamDenies},
		{"a workspace's session reading its own state", reader.to("s3:GetObject", read.resource), iamDenies},
		{"a reader reading more, whatever it is given", admin(reader, reader.role).to("s3:GetObject", iamStates+"unit2.tfstate"), iamIgnores},
		{"a workspace's role assuming the backend's", admin(read, reader.role).to("sts:AssumeRole", write.role), iamIgnores},
		{"the backend's role assuming another", admin(write, write.role).to("sts:AssumeRole", reader.role), iamDenies},
		{"a plan job asking for the writer", assume.to("sts:AssumeRole", write.role), iamIgnores},
		{"a plan job asking for an apply role", assume.to("sts:AssumeRole", "arn:aws:iam::400000000007:role/unit7-apply"), iamIgnores},
		{"a job asking for another repository's role", assume.to("sts:AssumeRole", "arn:aws:iam::600000000000:role/web-plan"), iamIgnores},
		{"a folder that does not exist yet", bare(write).to("s3:PutObject", iamStates+"services/new.json"), iamAllows},
	}...))
}

func TestIAMOfAPatternLeavesOutASpelledOutFolder(t *testing.T) {
	t.Parallel()
	testenv.Installed(t, "npm/node_modules/@cloud-copilot/iam-simulate")
	design, _ := runIAM(t, strings.Replace(read(t, "test/testdata/iam/registry.yaml"), "workspaces:\n", `workspaces:
  svc: {team: app, dir: "services/*", state: {key: "services/{folder}.json"}, roles: {plan: "`+iamTeamRole+`svc-plan", apply: "`+iamTeamRole+`svc-apply"}}
  payments: {team: app, dir: services/payments, state: {key: services/payments.json}, roles: {plan: "`+iamTeamRole+`pay-plan", apply: "`+iamTeamRole+`pay-apply"}}
`, 1))
	write := func(role, key string) iamRequest {
		return iamRequest{role: iamTeamRole + role}.to("s3:PutObject", iamStates+key)
	}
	simulateIAM(t, design, []iamCase{
		{"any folder", write("svc-apply", "services/billing.json"), iamAllows},
		{"the one that is spelled out", write("svc-apply", "services/payments.json"), iamDenies},
		{"its own role", write("pay-apply", "services/payments.json"), iamAllows},
		{"another entry's", write("svc-apply", "app.tfstate"), iamIgnores},
	})
}

func TestRolloutAppliesEveryAccount(t *testing.T) {
	t.Parallel()
	program, providers, moto := testenv.Tool(t, engineProgram), testenv.Installed(t, "plugins"), testenv.Moto(t)
	design, out := runIAM(t, strings.NewReplacer("999999999999", "400000000001", "111111111111", "400000000001").Replace(estateOf(2, "")))
	own := aws.Config{Region: "us-east-1", BaseEndpoint: &moto, Credentials: credentials.NewStaticCredentialsProvider("admin", "admin", "")}
	_, err := s3.NewFromConfig(own).CreateBucket(t.Context(), &s3.CreateBucketInput{Bucket: new("platform-states")})
	check(t, err)
	home := folderOf(t, "terraformrc", "provider_installation {\n  filesystem_mirror {\n    path = \""+providers+"\"\n  }\n}\n", 0o600)
	rollOut := func(answer string, accounts ...string) (string, error) {
		cmd := exec.CommandContext(t.Context(), "sh", append([]string{filepath.Join(out, "rollout.sh"), "deployer", "platform-states"}, accounts...)...)
		cmd.Stdin, cmd.Env = strings.NewReader(answer), append(testenv.MotoProxy(moto), "PATH="+os.Getenv("PATH"), "HOME="+home, "ENGINE="+program,
			"TF_CLI_CONFIG_FILE="+filepath.Join(home, "terraformrc"), "CHECKPOINT_DISABLE=1", "AWS_EC2_METADATA_DISABLED=true",
			"AWS_ENDPOINT_URL="+moto, "AWS_REGION=us-east-1", "AWS_ACCESS_KEY_ID=admin", "AWS_SECRET_ACCESS_KEY=admin")
		output, err := cmd.CombinedOutput()
		return string(output), err
	}
	exists := func(role iam.Role) bool {
		there := own
		there.Credentials = stscreds.NewAssumeRoleProvider(sts.NewFromConfig(own), "arn:aws:iam::"+role.Account()+":role/deployer")
		_, err := awsiam.NewFromConfig(there).GetRolePolicy(t.Context(), &awsiam.GetRolePolicyInput{RoleName: new(role.Name()), PolicyName: new(iam.PolicyName)})
		return err == nil
	}
	if output, err := rollOut("y\n", "400000000000"); err == nil || !strings.Contains(output, "Nothing was applied") || slices.ContainsFunc(design.Roles, exists) {
		t.Fatalf("without a yes: %v\n%s", err, output)
	}
	if output, err := rollOut("yes\n"); err != nil || !strings.Contains(output, "All 2 accounts are up to date") {
		log, _ := os.ReadFile(filepath.Join(out, "400000000001", "rollout.log"))
		t.Fatalf("%v\n%s\n%s", err, output, log)
	}
	for _, role := range design.Roles {
		if !exists(role) {
			t.Errorf("moto has no %s", role.ARN)
		}
	}
	states, err := s3.NewFromConfig(own).ListObjectsV2(t.Context(), &s3.ListObjectsV2Input{Bucket: new("platform-states")})
	if left, _ := filepath.Glob(filepath.Join(out, "*", "*.tfplan")); err != nil || len(states.Contents) != 2 || len(left) > 0 {
		t.Errorf("it left %d states and the plans %v: %v", len(states.Contents), left, err)
	}
}
