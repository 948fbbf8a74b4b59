package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/rpp-project/rpp/internal/iam"
	"github.com/rpp-project/rpp/internal/lab"
	"github.com/rpp-project/rpp/internal/lab/traffic"
	"github.com/rpp-project/rpp/internal/testenv"
)

const (
	iamPipelineRole = "arn:aws:iam::999999999999:role/"
	iamTeamRole     = "arn:aws:iam::111111111111:role/"
	iamStates       = "arn:aws:s3:::acme-tfstate/"
	iamRecords      = "arn:aws:s3:::acme-rpp-records/"
)

func TestIAMAllowsThePipelineAndNothingElse(t *testing.T) {
	t.Parallel()
	testenv.Installed(t, "npm/node_modules/@cloud-copilot/iam-simulate")
	registry := read(t, "test/testdata/iam/registry.yaml")
	design, _ := runIAM(t, registry)
	seen := seenInTheLab(t, registry)
	t.Logf("%d distinct requests", len(seen))

	var cases []iamCase
	for _, q := range seen {
		cases = append(cases, iamCase{"seen in the lab", q, iamAllows})
	}
	// Each denial below differs in one thing from a request that is allowed.
	find := func(role, action, resource string) iamRequest {
		i := slices.IndexFunc(seen, func(q iamRequest) bool {
			return strings.HasSuffix(q.role, role) && q.action == action && strings.Contains(q.resource, resource)
		})
		if i < 0 {
			t.Fatalf("the lab saw no %s on %s by %q", action, resource, role)
		}
		return seen[i]
	}
	enterPlan := find("", "sts:AssumeRoleWithWebIdentity", "-plan-infra")
	enterApply := find("", "sts:AssumeRoleWithWebIdentity", "-apply-infra")
	assumePlan := find("-plan-infra", "sts:AssumeRole", "app-plan")
	readState := find("app-plan", "s3:GetObject", "app.tfstate")
	writeState := find("app-apply", "s3:PutObject", "app.tfstate")
	writeEvent := find("-apply-infra", "s3:PutObject", "audit/apply/")
	writePlan := find("-plan-infra", "s3:PutObject", "plans/")
	takeLock := find("-apply-infra", "s3:PutObject", "locks/")
	find("-apply-infra", "kms:GenerateDataKey", "key/")
	find("app-apply", "s3:DeleteObject", ".tflock")
	find("RPPPublisherRole", "s3:PutObject", "registry/")

	workflow := func(q iamRequest, ref string) iamRequest { return q.with(iamClaim+"job_workflow_ref", ref) }
	on := func(q iamRequest, resource string) iamRequest { q.resource = resource; return q }
	as := func(q iamRequest, role string) iamRequest { q.role, q.sessionPolicy = role, ""; return q }
	admin := func(q iamRequest) iamRequest { q.administrator = true; return q }
	unconditional := func(q iamRequest) iamRequest { return q.with("s3:if-none-match", "").with("s3:if-match", "") }
	enterWeb := on(enterPlan, iamPipelineRole+"RPPActionsRole-plan-web").with(iamClaim+"repository", "acme/web")
	publish := workflow(on(enterPlan, iamPipelineRole+"RPPPublisherRole"), "acme/rpp/.github/workflows/publish.yml@refs/heads/main").
		with(iamClaim+"repository", "acme/rpp").with(iamClaim+"ref", "refs/heads/main")
	const deployer = "arn:aws:iam::222222222222:role/app-deployer"
	hop := admin(as(readState, deployer))
	firstState := as(readState, iamTeamRole+"ci/web.plan").to("s3:PutObject", iamStates+"env:/prod/web.tfstate").with("s3:if-none-match", "*")
	table := func(role, action, item string) iamRequest {
		return as(readState, iamTeamRole+role).to(action, "arn:aws:dynamodb:us-east-1:111111111111:table/locks").with("dynamodb:LeadingKeys", "acme-tfstate/"+item)
	}
	auditor := iamRequest{role: iamPipelineRole + "auditor"}
	model := assumePlan.to("bedrock:InvokeModel", "arn:aws:bedrock:us-east-1:999999999999:inference-profile/us.vendor.reviewer-v1:0")

	// The first release's bucket policies know a session by the comma in its source identity, which its name lacks.
	_, released := designs(t)
	released.Provider = design.Provider // The sample leaves it out.
	wideSession := admin(as(writeState, writeState.role)).reading("registry/current.json")
	byName := wideSession
	byName.sourceIdentity = strings.ReplaceAll(byName.sourceIdentity, ",", ".")
	released.Roles = append(released.Roles, slices.DeleteFunc(slices.Clone(design.Roles), func(role iam.Role) bool { return role.Kind == iam.EntryRole })...)
	inside := func(q iamRequest) iamRequest { q.role = iamPipelineRole + "a-team-role"; return q }
	simulateIAM(t, released, []iamCase{
		{"a plan job entering", enterPlan, iamAllows}, {"an apply job entering", enterApply, iamAllows}, {"its next role", assumePlan, iamAllows},
		{"a session reading the records", inside(wideSession), iamDenies},
		{"the same, if its source identity had no comma", inside(byName), iamAllows},
	})

	simulateIAM(t, design, append(cases, []iamCase{
		{"another workflow", workflow(enterPlan, "acme/infra/.github/workflows/plan.yml@refs/heads/main"), iamIgnores},
		{"another branch", workflow(enterApply, "acme/rpp/.github/workflows/apply.yml@refs/heads/Main"), iamIgnores},
		{"another repository", enterPlan.with(iamClaim+"repository", "acme/web"), iamIgnores},
		{"another organisation", enterPlan.with(iamClaim+"repository_owner_id", "4243"), iamIgnores},
		{"another file", workflow(enterApply, "acme/rpp/.github/workflows/Apply.yml@refs/heads/main"), iamIgnores},
		{"a branch that ends alike", workflow(enterApply, "acme/rpp/.github/workflows/apply.yml@refs/heads/x/.github/workflows/apply.yml@refs/heads/main"), iamIgnores},
		{"the caller in GitHub's case", enterApply.with(iamClaim+"repository", "Acme/Infra"), iamAllows},
		{"the pinned repository", enterWeb.with(iamClaim+"repository_id", "778"), iamAllows},
		{"a new repository of its name", enterWeb.with(iamClaim+"repository_id", "779"), iamIgnores},
		{"the publisher", publish, iamAllows},
		{"the publisher, from a branch", publish.with(iamClaim+"ref", "refs/heads/topic"), iamIgnores},
		{"the publisher, called by a team", publish.with(iamClaim+"repository", "acme/infra"), iamIgnores},

		{"a plan job entering the apply phase", on(enterPlan, enterApply.resource), iamIgnores},
		{"a plan job asking for an apply role", on(assumePlan, iamTeamRole+"app-apply"), iamIgnores},
		{"the same, by the trust alone", admin(on(assumePlan, iamTeamRole+"app-apply")), iamIgnores},
		{"a job asking for another repository's role", admin(on(assumePlan, iamTeamRole+"ci/web.plan")), iamIgnores},

		{"a plan session writing state", readState.to("s3:PutObject", writeState.resource), iamDenies},
		{"a plan role writing state", admin(as(writeState, readState.role)), iamDenies},
		{"a CLI workspace's first state", firstState, iamAllows},
		{"its second", admin(unconditional(firstState)), iamDenies},
		{"a workspace reading its team's other state", on(readState, iamStates+"app-staging.tfstate"), iamIgnores},
		{"the shared role, which may", as(on(readState, iamStates+"app-staging.tfstate"), readState.role), iamAllows},
		{"read_state", on(readState, iamStates+"dns.tfstate"), iamAllows},
		{"writing that state", on(writeState, iamStates+"dns.tfstate"), iamIgnores},
		{"a plan's secret", readState.to("secretsmanager:GetSecretValue", "arn:aws:secretsmanager:us-east-1:111111111111:secret:app/read-AbCdEf"), iamAllows},
		{"an apply's secret", writeState.to("ssm:GetParameter", "arn:aws:ssm:us-east-1:111111111111:parameter/app/write"), iamAllows},
		{"a plan reading the apply's secret", readState.to("ssm:GetParameter", "arn:aws:ssm:us-east-1:111111111111:parameter/app/write"), iamIgnores},
		{"a lock item", table("ci/web.apply", "dynamodb:PutItem", "env:/prod/web.tfstate"), iamAllows},
		{"another's lock item", table("ci/web.apply", "dynamodb:PutItem", "app.tfstate"), iamIgnores},
		{"a digest item", table("ci/web.plan", "dynamodb:GetItem", "env:/prod/web.tfstate-md5"), iamAllows},

		{"the next hop", writeState.to("sts:AssumeRole", deployer), iamAllows},
		{"its source identity", writeState.to("sts:SetSourceIdentity", deployer), iamAllows},
		{"a plan taking that hop", admin(as(readState, readState.role)).to("sts:AssumeRole", deployer), iamIgnores},
		{"the hop reading a state", on(hop, iamStates+"app-staging.tfstate"), iamDenies},
		{"the hop writing a state", hop.to("s3:PutObject", iamStates+"dns.tfstate"), iamDenies},
		{"the hop reading a plan", on(hop, writePlan.resource), iamDenies},

		{"a job deleting an audit event", admin(writeEvent.to("s3:DeleteObject", writeEvent.resource)), iamDenies},
		{"a job deleting its version", admin(writeEvent.to("s3:DeleteObjectVersion", writeEvent.resource)), iamDenies},
		{"a job overwriting it", admin(unconditional(writeEvent)), iamDenies},
		{"a job overwriting a plan", admin(unconditional(writePlan)), iamDenies},
		{"a lock with no condition", unconditional(takeLock), iamDenies},
		{"a plan job taking a lock", admin(as(takeLock, writePlan.role)), iamDenies},
		{"a job publishing", admin(on(writePlan, iamRecords+"registry/current.json")), iamDenies},
		{"another repository's plan", writePlan.to("s3:GetObject", iamRecords+"plans/acme/web/1/plan.tfplan"), iamIgnores},
		{"the auditor", auditor.to("s3:GetObject", writeEvent.resource), iamAllows},
		{"the auditor reading a plan", auditor.to("s3:GetObject", writePlan.resource), iamIgnores},
		{"the App's key", assumePlan.to("ssm:GetParameter", "arn:aws:ssm:us-east-1:999999999999:parameter/rpp/app"), iamAllows},
		{"the model", model, iamAllows},
		{"the model, in an apply", as(model, writeEvent.role), iamIgnores},
	}...))
}

// seenInTheLab plays a plan, an apply and an unlock, and gives each distinct request that IAM would have judged.
func seenInTheLab(t *testing.T, registry string) []iamRequest {
	r := start(t, "\n-- central/registry.yaml --\n"+registry, lab.Options{})
	r.do("open app-dev queue", "expect status 1 rpp/plan success", "review app-lead 1 approve", "comment app-dev 1 'rpp apply'", "expect state app terraform_data.queue",
		"comment app-dev 1 'rpp unlock app'")

	sessions := map[string]iamRequest{r.AWS.Admin().AccessKeyID: {role: iamPipelineRole + "RPPPublisherRole"}}
	for _, s := range r.AWS.Sessions() {
		if strings.Contains(s.ARN, ",") {
			t.Errorf("no tag can hold %s", s.ARN)
		}
		sessions[s.AccessKeyID] = iamRequest{role: s.Role, sourceIdentity: s.SourceIdentity, sessionPolicy: s.Policy}
	}
	var seen []iamRequest
	known := map[string]bool{}
	for _, call := range r.Traffic.Calls() {
		if slices.Contains([]traffic.Service{traffic.GitHub, traffic.Git, traffic.OIDC}, call.Service) || call.Action == "sts:GetCallerIdentity" {
			continue
		}
		if call.Resource == "" || call.Status == http.StatusForbidden {
			t.Fatalf("the lab refused a call, or cannot say what it asks for: %+v", call)
		}
		q := sessions[call.AccessKey].to(call.Action, call.Resource)
		q.keys = call.Keys
		for _, each := range append(impliedBy(q, call.Status), q) {
			if text := fmt.Sprint(each); !known[text] {
				known[text], seen = true, append(seen, each)
			}
		}
	}
	return seen
}

// impliedBy lists what AWS checks on a call's behalf.
func impliedBy(q iamRequest, status int) []iamRequest {
	useKey := func(action string) []iamRequest {
		account, alias := "111111111111", "alias/app-state"
		if strings.HasPrefix(q.resource, iamRecords) {
			account, alias = lab.Account, "alias/rpp-records"
		}
		return []iamRequest{q.to(action, "arn:aws:kms:us-east-1:"+account+":key/0000abcd-12ab-34cd-56ef-1234567890ab").
			with("kms:ViaService", "s3.us-east-1.amazonaws.com").with("kms:ResourceAliases", alias)}
	}
	switch {
	case q.action == "sts:AssumeRole":
		return []iamRequest{q.to("sts:SetSourceIdentity", q.resource)}
	case q.action == "s3:GetObject" && status == http.StatusNotFound:
		bucket, key, _ := strings.Cut(q.resource, "/")
		return []iamRequest{q.to("s3:ListBucket", bucket).with("s3:prefix", key)}
	case q.action == "s3:GetObject":
		return useKey("kms:Decrypt")
	case q.action == "s3:PutObject":
		return useKey("kms:GenerateDataKey")
	}
	return nil
}
