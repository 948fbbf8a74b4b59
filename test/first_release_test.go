package e2e

import (
	"encoding/json"
	"strings"
	"testing"

	awsiam "github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/rpp-project/rpp/internal/iam"
	"github.com/rpp-project/rpp/internal/lab"
	"github.com/rpp-project/rpp/internal/lab/awssim"
	"github.com/rpp-project/rpp/internal/lab/githubsim"
)

const firstRelease = "test/testdata/first-release/"

// firstIAM gives the first release's registry and IAM, with the pipeline in an account.
func firstIAM(t *testing.T, account string) (registry string, design *iam.Installation) {
	t.Helper()
	sample := func(name string) string { return strings.ReplaceAll(read(t, firstRelease+name), lab.Account, account) }
	check(t, json.Unmarshal([]byte(sample("iam.json")), &design))
	return sample("registry.yaml"), design
}

func TestDoctorNamesWhatTheFirstReleaseLacks(t *testing.T) {
	t.Parallel()
	c := newClinic(t)
	registry, design := firstIAM(t, clinicAccount)
	c.saveRegistry(registry)
	c.initCentral()
	c.design = design
	c.installRoles()
	for account, bucket := range map[string]iam.Bucket{clinicAccount: design.Records, teamAccount: design.StateBuckets[0]} {
		c.done(c.s3(account).CreateBucket(t.Context(), &s3.CreateBucketInput{Bucket: &bucket.Name}))
		c.protectBucket(account, bucket)
	}
	if output, status := c.run("registry publish"); status != 0 {
		t.Fatal(output)
	}
	c.saveWorkflow(c.team, filledIn(t, firstRelease+"caller.yml"))
	c.saveWorkflow(c.central, filledIn(t, firstRelease+"central.yml"))
	const leadingStar = "role/RPP … warning: its trust has a pattern for job_workflow_ref that starts with * … `rpp iam`"
	c.finds("--assume-role audit",
		"acme/infra/ … warning: it does not run on pull_request_review, so the comment … submitted, dismissed … upgrade it first",
		"acme/infra/ … warning: it does not run on push, so a merge … Add push",
		"acme/infra/ … warning: pull_request lacks the types closed, so … Add them",
		"acme/infra/ … warning: workflow_dispatch lacks the input self-test",
		"acme/rpp/ … warning: it is out of date … job route … `rpp init .`",
		"RPPAuditor: warning: it lacks … `rpp status` … `rpp iam` … /locks/*",
		leadingStar, leadingStar, leadingStar)

	today, _ := runIAM(t, registry)
	c.setAuditor(c.text(today.Auditor))
	for _, role := range today.Roles {
		c.done(c.iam(role.Account()).UpdateAssumeRolePolicy(t.Context(), &awsiam.UpdateAssumeRolePolicyInput{RoleName: new(role.Name()), PolicyDocument: c.text(role.Trust)}))
	}
	c.saveWorkflow(c.team, c.caller)
	c.saveWorkflow(c.central, filledIn(t, "central/"+workflowPath))
	c.finds("--assume-role audit")
}

// installIAM replaces the lab's own policies. The lab judges no workspace role's trust, so it is told whom each trusts.
func (r rig) installIAM(design *iam.Installation, readTrust func(string) (*awssim.WebTrust, error)) {
	r.t.Helper()
	roles := map[string]awssim.Role{}
	for _, role := range design.Roles {
		var own awssim.Role
		statements, err := json.Marshal(role.Policy.Statement)
		check(r.t, err)
		check(r.t, json.Unmarshal(statements, &own.Policy))
		if role.Kind == iam.WorkspaceRole {
			own.Trusts = []string{string(design.Partition.Role(lab.Account, iam.EntryRoleName(githubsim.Repository, role.Phase)))}
		} else {
			trust, err := role.Trust.JSON()
			check(r.t, err)
			own.Web, err = readTrust(trust)
			check(r.t, err)
		}
		roles[string(role.ARN)] = own
	}
	r.AWS.SetRoles(roles)
}

// Plans that the first release stored are TestUpgradeFromEachRelease's, which has to build it.
func TestTheFirstReleasesInstallationKeepsWorking(t *testing.T) {
	t.Parallel()
	r := start(t, `
-- topic/app/topic.tf --
resource "terraform_data" "topic" {}
-- table/app/table.tf --
resource "terraform_data" "table" {}`, lab.Options{FirstCaller: true})
	_, design := firstIAM(t, lab.Account)
	r.installIAM(design, awssim.ExistingWebTrust)
	// Pull request 1 holds a lock of that release, which kept no live record.
	check(t, r.AWS.Put(lab.RecordsBucket, "locks/acme/infra/app.json", []byte(read(t, "internal/records/testdata/format-1/lock.json"))))
	r.do(
		"open app-dev queue", "open app-dev topic", "review app-lead 2 approve",
		"comment app-dev 2 'rpp apply'", "expect says 2 locked", "! expect assumed app-apply",
		"comment app-dev 1 'rpp apply'", "expect says 1 approval-missing", "review app-lead 1 approve",
		"comment app-dev 1 'rpp apply'", "expect status 1 rpp/apply success", "merge 1",
		"update app-dev 2", "review app-lead 2 approve", "comment app-dev 2 'rpp apply'", "expect status 2 rpp/apply success",
		"expect state app terraform_data.queue terraform_data.topic", "merge 2",
		"direct dns-dev zone", "expect issues 0", "schedule", "expect issues 1", "expect issue dns terraform_data.zone",
	)
	// The new events need no new IAM either.
	check(t, r.UpdateCaller(t.Context()))
	r.do("direct app-dev table", "expect issue app terraform_data.table")
}
