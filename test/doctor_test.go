package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	awsiam "github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/rpp-project/rpp/internal/iam"
	"github.com/rpp-project/rpp/internal/lab/githubsim"
)

const onlyCheck = "--assume-role audit --only "

// TestDoctor installs step by step, and then breaks each part.
func TestDoctor(t *testing.T) {
	t.Parallel()
	c := newClinic(t)
	c.finds(onlyCheck+"trust", slices.Repeat([]string{"error: the … does not exist … `rpp iam`"}, 7)...)
	c.finds(onlyCheck+"buckets", "s3://acme-records: error: the bucket does not exist", "s3://acme-state: error: the bucket does not exist")
	c.finds(onlyCheck+"auditor", "RPPAuditor: warning: … does not exist … `rpp iam`")
	c.installRoles()
	c.initCentral()
	c.done(c.s3(clinicAccount).CreateBucket(t.Context(), &s3.CreateBucketInput{Bucket: new("acme-records")}))
	c.done(c.s3(teamAccount).CreateBucket(t.Context(), &s3.CreateBucketInput{Bucket: new("acme-state")}))
	c.finds(onlyCheck+"registry", "error: no registry is published … rpp registry publish")
	if output, status := c.run("registry publish"); status != 0 {
		t.Fatal(output)
	}
	c.finds(onlyCheck+"buckets", slices.Repeat([]string{
		"error: it does not block … put-public-access-block", "error: it does not encrypt … put-bucket-encryption",
		"error: its policy lacks … aws:SecureTransport", "error: versioning … put-bucket-versioning",
	}, 2)...)
	c.protectBucket(clinicAccount, c.design.Records)
	c.protectBucket(teamAccount, c.design.StateBuckets[0])

	c.pretend("")
	c.finds("--assume-role arn:aws:iam::111111111111:role/audit")
	c.mu.Lock()
	for _, request := range c.requests {
		if !regexp.MustCompile(`^(GET |POST (Get|List|Simulate|AssumeRole))`).MatchString(request) {
			t.Errorf("doctor must only read: %s", request)
		}
	}
	c.mu.Unlock()
	output, _ := c.run("doctor --assume-role audit")
	contains(t, "the table", strings.Join(strings.Fields(output), " "), "registry 1 0 0 trust 7 0 0 buckets 2 0 0 plan-roles 3 0 0 repositories 2 0 0 auditor 1 0 0",
		"role-policies 5 0 0 actions 2 0 0 organisation 1 0 0 issuer 1 0 0 release 2 0 0", "-f self-test=true")

	c.whatCannotBeRead()
	c.faultsInGitHub()
	c.faultsInRolePolicies()
	c.faultsInAWS()
}

func (c *clinic) whatCannotBeRead() {
	c.finds("--only trust,plan-roles", "account 111111111111: error: could not check plan-roles … [not-checked] … --profile", "could not check trust")
	home := filepath.Join(filepath.Dir(c.registry), ".aws")
	keys, err := c.accounts[teamAccount].Credentials.Retrieve(c.t.Context())
	check(c.t, err)
	check(c.t, os.Mkdir(home, 0o700))
	check(c.t, os.WriteFile(filepath.Join(home, "credentials"), fmt.Appendf(nil,
		"[team]\naws_access_key_id=%s\naws_secret_access_key=%s\naws_session_token=%s\n", keys.AccessKeyID, keys.SecretAccessKey, keys.SessionToken), 0o600))
	c.finds("--only trust --profile 111111111111=team")
	c.finds("--only registry --profile 123456789012=team", "the credentials are of account 111111111111 [not-checked]")

	for denied, count := range map[string]int{
		"GetRole/": 6, "GetRolePolicy": 5, "ListAttachedRolePolicies": 3, "GetOpenIDConnectProvider": 1, "Simulate": 3, "current.json": 1, "?versioning": 2, "?encryption": 2, "?publicAccessBlock": 2, "?policy": 2,
	} {
		c.pretend(denied)
		c.finds(onlyCheck+"registry,trust,buckets,plan-roles,role-policies", slices.Repeat([]string{"error: could not check … AccessDenied … [not-checked]"}, count)...)
	}
	c.pretend("GetPolicy")
	c.finds("--assume-role audit", "RPPAuditor: warning: could not check … AccessDenied … [not-checked]")
	output, _ := c.run("doctor --only auditor")
	contains(c.t, "the table", strings.Join(strings.Fields(output), " "), "auditor 0 0 1")
	c.pretend("")
	for _, path := range []string{"/repos/", "/contents/", "/codeowners/", "/protection"} {
		c.team.Fail(path, http.StatusForbidden)
		c.finds(onlyCheck+"repositories", "error: could not check … 403 … [not-checked]")
		c.team.Heal()
	}
	for _, flags := range []string{"--profile team", "--assume-role a --assume-role b", "--assume-role arn:aws:s3:::b", "--only everything"} {
		if output, status := c.run("doctor " + flags); status != 2 {
			c.t.Errorf("%s: exit %d: %s", flags, status, output)
		}
	}
}

func (c *clinic) faultsInGitHub() {
	const only = onlyCheck + "repositories"
	half := githubsim.Rules{Statuses: []string{"rpp/plan"}, CodeOwners: true}
	c.team.Protect(githubsim.Protection{NotAdmin: true, Rulesets: []githubsim.Rules{half}})
	c.finds(only, "could not check whether main requires the status rpp/apply … [not-checked]")
	c.team.Protect(githubsim.Protection{NotAdmin: true, Rulesets: append(slices.Repeat([]githubsim.Rules{half}, 60), soundRules)})
	c.finds(only)
	c.team.Protect(githubsim.Protection{Classic: &half, Rulesets: []githubsim.Rules{{Statuses: []string{"rpp/apply"}}}})
	c.finds(only, "warning: an approval for main still counts")
	c.team.Protect(githubsim.Protection{})
	c.central.Protect(githubsim.Protection{Classic: &half})
	c.finds(only, "acme/infra: error: … rpp/plan and the status rpp/apply and a code owner's review", "acme/rpp: error: … an approving review")
	c.team.Protect(githubsim.Protection{Classic: &soundRules})
	c.central.Protect(githubsim.Protection{Classic: &soundRules})

	c.saveRegistry(strings.Replace(clinicRegistry, "acme/rpp", "Acme/rpp", 1))
	c.finds(only, "registry.yaml:2 … error: pipeline.repo is Acme/rpp, and GitHub spells it acme/rpp")

	c.whatMergesAndEmergenciesNeed()

	land := func(change githubsim.Change) { check(c.t, c.team.Land(c.t.Context(), "acme-admin", change)) }
	for _, edit := range [][]string{
		{"", "\ufeff"}, {"\n", "\r\n"}, {"[created]", "created"},
		{"@main", "@refs/heads/main", "error: … does not allow the prefix … uses: acme/rpp/.github/workflows/rpp.yml@main"},
		{"@main", "@Main", `error: job rpp calls the pipeline at "Main" … uses: acme/rpp/.github/workflows/rpp.yml@main`},
		{"Acme/RPP", "acme/other", "error: no job calls"},
		{"id-token: write", "id-token: none", "error: … id-token: write"},
		{"  issue_comment:\n    types: [created]\n", "", "error: it does not run on issue_comment"},
		{"synchronize, ", "", "error: pull_request lacks the types synchronize"},
		{"  pull_request:\n", "  pull_request:\n    paths: [app/**]\n", "error: pull_request has the filter paths"},
		{"  merge_group:\n", "", "warning: it does not run on merge_group"},
		{"  schedule:", "  # schedule:", "warning: it does not run on schedule"},
		{"issues: write", "issues: read", "error: … issues: write"},
		{"jobs:\n", "concurrency: one\njobs:\n", "error: concurrency can cancel"},
		{"if: always()", "if: false", "warning: … if: always()"},
		{"jobs:\n", "jobs: [\n", "error: it cannot be read"},
	} {
		times := -1
		if edit[0] == "" {
			times = 1
		}
		c.saveWorkflow(c.team, strings.Replace(c.caller, edit[0], edit[1], times))
		c.finds(only, edit[2:]...)
	}
	land(githubsim.Change{Removed: []string{workflowPath}, Files: []githubsim.File{{Path: "CODEOWNERS", Data: []byte("\n* app-lead\n")}}})
	c.finds(only, "rpp.yml: error: there is no such file", "acme/infra/CODEOWNERS:2: error: GitHub rejects")
	land(githubsim.Change{Removed: []string{"CODEOWNERS"}, Files: []githubsim.File{{Path: workflowPath, Data: []byte(c.caller)}}})
	c.finds(only, "error: there is no CODEOWNERS")
}

func (c *clinic) whatMergesAndEmergenciesNeed() {
	const only = onlyCheck + "repositories,emergency"
	c.saveWorkflow(c.team, filledIn(c.t, firstRelease+"caller.yml"))
	c.saveWorkflow(c.central, filledIn(c.t, firstRelease+"central.yml"))
	c.team.Configure(githubsim.Settings{IssuesOff: true})
	edited := strings.Replace(clinicRegistry, "teams: {", "teams: {sre: {github: [acme/sre]}, ", 1) + "    apply: after_merge\n    emergency: sre\n"
	c.saveRegistry(edited)
	c.finds(only, "registry.yaml:4: error: the emergency team sre … pipeline.github_app", "acme/infra: warning: issues are off",
		"warning: it does not run on pull_request_review", "error: it does not run on push … after_merge: app", "warning: pull_request lacks",
		"warning: workflow_dispatch lacks", "warning: it is out of date", "error: job route lacks `issues: write` … in app")

	c.saveRegistry(clinicRegistry)
	c.saveWorkflow(c.central, filledIn(c.t, "central/"+workflowPath))
}

func (c *clinic) faultsInRolePolicies() {
	const only = onlyCheck + "role-policies"
	ctx := c.t.Context()
	everything := c.text(iam.Policy{}, iam.Statement{Effect: iam.Allow, Action: []iam.Action{"ec2:*"}, Resource: []iam.Resource{"*"}})
	for _, role := range c.design.Roles {
		client, name := c.iam(role.Account()), new(role.Name())
		switch role.Name() {
		case "app-plan":
			c.done(client.DeleteRolePolicy(ctx, &awsiam.DeleteRolePolicyInput{RoleName: name, PolicyName: new(iam.PolicyName)}))
		case "app-apply":
			// A team may keep rpp's grants in a managed policy, and add its own.
			c.done(client.DeleteRolePolicy(ctx, &awsiam.DeleteRolePolicyInput{RoleName: name, PolicyName: new(iam.PolicyName)}))
			managed, err := client.CreatePolicy(ctx, &awsiam.CreatePolicyInput{PolicyName: new("adopted"), PolicyDocument: c.text(role.Policy)})
			check(c.t, err)
			c.done(client.AttachRolePolicy(ctx, &awsiam.AttachRolePolicyInput{RoleName: name, PolicyArn: managed.Policy.Arn}))
			c.putPolicy(role, "team", everything)
		case "RPPActionsRole-apply-infra":
			c.putPolicy(role, "added", everything)
		case "RPPActionsRole-plan-infra":
			c.putPolicy(role, iam.PolicyName, new(strings.ReplaceAll(*c.text(role.Policy), "role/app-plan", "role/old-plan")))
		}
	}
	c.finds(only, "app-plan: error: its policies lack … acme-state/app.tfstate", "apply-infra: warning: it is granted … ec2:*",
		"plan-infra: warning: it is granted … old-plan", "plan-infra: error: its policies lack … app-plan")
}

func (c *clinic) faultsInAWS() {
	ctx := c.t.Context()
	c.pretend("", "app-plan s3:PutObject arn:aws:s3:::acme-state/app.tfstate", "dns-read route53:ChangeResourceRecordSets *")
	c.finds(onlyCheck+"plan-roles", "app-plan: error: … s3:PutObject on arn:aws:s3:::acme-state/app.tfstate", "dns-read: error: … route53:Change")

	account := iam.Statement{Effect: iam.Allow, Principal: iam.Principal{"AWS": {teamAccount}}, Action: []iam.Action{iam.AssumeRole}}
	for _, role := range slices.Concat(c.design.Roles, c.design.Hops) {
		trust := map[string]string{
			"app-plan":                   strings.Replace(*c.text(role.Trust), `,"sts:SetSourceIdentity"`, "", 1),
			"RPPActionsRole-apply-infra": strings.ReplaceAll(*c.text(role.Trust), "repository_owner_id", "actor_id"),
			"app-apply":                  *c.text(role.Trust, account),
			"dns-read":                   *c.text(role.Trust, account),
		}[role.Name()]
		if trust != "" {
			c.done(c.iam(role.Account()).UpdateAssumeRolePolicy(ctx, &awsiam.UpdateAssumeRolePolicyInput{RoleName: new(role.Name()), PolicyDocument: &trust}))
		}
	}
	c.finds(onlyCheck+"trust", "app-apply: error: its trust is wider … "+teamAccount, "app-plan: error: its trust lacks … sts:SetSourceIdentity",
		"apply-infra: error: its trust is wider … actor_id", "apply-infra: error: its trust lacks … repository_owner_id")

	c.setAuditor(c.text(c.design.Auditor, iam.Statement{Effect: iam.Allow, Action: []iam.Action{iam.GetObject}, Resource: []iam.Resource{"arn:aws:s3:::acme-records/plans/*"}}))
	c.finds(onlyCheck+"auditor", "warning: it grants more … plans/*")

	state := c.design.StateBuckets[0]
	for who, severity := range map[string]string{"arn:aws:iam::111111111111:role/admin": "warning", "arn:aws:iam::111111111111:role/app-plan": "error", "*": "error"} {
		grant := iam.Statement{Effect: iam.Allow, Principal: iam.Principal{"AWS": {who}}, Action: []iam.Action{"s3:*"}, Resource: []iam.Resource{"arn:aws:s3:::acme-state/*"}}
		c.done(c.s3(teamAccount).PutBucketPolicy(ctx, &s3.PutBucketPolicyInput{Bucket: &state.Name, Policy: c.text(state.Policy, grant)}))
		c.finds(onlyCheck+"buckets", severity+": its policy grants more … "+who)
	}

	edited := strings.NewReplacer("app-lead]", "app-lead, app-ops]", "4242", "4243", "777", "778").Replace(clinicRegistry)
	c.saveRegistry(edited)
	c.finds(onlyCheck+"registry", "error: … differs from this one in: pipeline, repository acme/infra, team app\n … rpp registry publish")
	c.finds(onlyCheck+"repositories", "the registry pins 778", "pipeline.owner_id is 4243", "no CODEOWNERS", "pipeline.owner_id is 4243")
	c.done(c.s3(clinicAccount).PutObject(ctx, &s3.PutObjectInput{
		Bucket: new("acme-records"), Key: new("registry/current.json"), Body: strings.NewReader(`{"format":1,"publisher":"99.0.0","registry":{}}`),
	}))
	c.finds(onlyCheck+"registry", "error: rpp 99.0.0 published … pipeline.release")
}
