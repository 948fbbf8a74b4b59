package e2e

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/rpp-project/rpp/internal/iam"
	"github.com/rpp-project/rpp/internal/testenv"
)

const (
	iamLive       = "locks/acme/infra/live/0123456789abcdef0123456789abcdef.json"
	iamComparison = "runs/acme/infra/states/0123456789abcdef0123456789abcdef/"
)

// designs gives today's IAM, and the entry roles and the records' policies that 144b5f4 wrote for the same registry.
func designs(t *testing.T) (today, released *iam.Installation) {
	testenv.Installed(t, "npm/node_modules/@cloud-copilot/iam-simulate")
	today, _ = runIAM(t, read(t, "test/testdata/iam/registry.yaml"))
	check(t, json.Unmarshal([]byte(read(t, "test/testdata/iam/144b5f4.json")), &released))
	return today, released
}

func (q iamRequest) reading(key string) iamRequest { return q.to("s3:GetObject", iamRecords+key) }

func (q iamRequest) listing(prefix string) iamRequest {
	return q.to("s3:ListBucket", strings.TrimSuffix(iamRecords, "/")).with("s3:prefix", prefix)
}

func (q iamRequest) creating(key string) iamRequest {
	return q.to("s3:PutObject", iamRecords+key).with("s3:if-none-match", "*")
}

func TestIAMLetsOnlyAnApplyJobWriteTheLiveRecord(t *testing.T) {
	t.Parallel()
	today, released := designs(t)
	entries := slices.DeleteFunc(slices.Clone(today.Roles), func(role iam.Role) bool { return role.Kind != iam.EntryRole })
	sameAccess := func(a, b iam.Role) bool { return a.ARN == b.ARN && reflect.DeepEqual(a.Policy, b.Policy) }
	if !slices.EqualFunc(entries, released.Roles, sameAccess) || !reflect.DeepEqual(today.Records, released.Records) {
		t.Error("the jobs' policies are not those of the release, which installations still have")
	}
	plan, apply := iamRequest{role: iamPipelineRole + "RPPActionsRole-plan-infra"}, iamRequest{role: iamPipelineRole + "RPPActionsRole-apply-infra"}
	widePlan := iamRequest{role: plan.role, administrator: true}
	session := iamRequest{role: iamTeamRole + "app-apply", sourceIdentity: "app-dev,pr1@infra", administrator: true}
	writing := func(q iamRequest) iamRequest { return q.to("s3:PutObject", iamRecords+iamLive) }
	replacing := func(q iamRequest) iamRequest { return writing(q).with("s3:if-match", "etag") }
	cases := []iamCase{
		{"an apply job creating it", apply.creating(iamLive), iamAllows},
		{"an apply job replacing it", replacing(apply), iamAllows},
		{"an apply job, with no condition", writing(apply), iamDenies},
		{"another repository's apply job", replacing(iamRequest{role: iamPipelineRole + "RPPActionsRole-apply-web"}), iamIgnores},
		{"Terraform, in an apply", replacing(session), iamDenies},
		{"a plan job adding a comparison", plan.creating(iamComparison + "1.json"), iamAllows},
		{"a plan job adding a push's selection", plan.creating("runs/acme/infra/pushes/1/1.json"), iamAllows},
	}
	for _, job := range []iamRequest{plan, apply} {
		cases = append(cases, iamCase{"a job reading it", job.reading(iamLive), iamAllows},
			iamCase{"a job listing them", job.listing("locks/acme/infra/live/"), iamAllows},
			iamCase{"a job finding a comparison", job.listing(iamComparison), iamAllows})
	}
	for _, job := range []iamRequest{plan, widePlan} {
		for _, write := range []iamRequest{
			job.creating(iamLive), replacing(job), writing(job), job.to("s3:DeleteObject", iamRecords+iamLive), job.to("s3:DeleteObjectVersion", iamRecords+iamLive),
		} {
			cases = append(cases, iamCase{"a plan job writing it", write, iamDenies})
		}
	}
	t.Run("today", func(t *testing.T) { simulateIAM(t, today, cases) })
	t.Run("144b5f4", func(t *testing.T) { simulateIAM(t, released, cases) })
}

func TestIAMLetsAnAuditorReadWhatIsLiveAndNoPlan(t *testing.T) {
	t.Parallel()
	today, _ := designs(t)
	auditor := iamRequest{role: iamPipelineRole + "auditor"}
	cases := []iamCase{
		{"finding the newest comparison", auditor.listing(iamComparison), iamAllows},
		{"listing the bucket", auditor.listing(""), iamIgnores},
	}
	for _, key := range []string{iamLive, "locks/acme/infra/app.json", iamComparison + "1.json"} {
		cases = append(cases, iamCase{"reading", auditor.reading(key), iamAllows}, iamCase{"seeing that it is missing", auditor.listing(key), iamAllows},
			iamCase{"writing", auditor.creating(key), iamDenies})
	}
	// A workspace or a repository may have a folder's name.
	for _, key := range []string{
		"plans/acme/infra/1/states/1/plan.tfplan", "results/acme/infra/1/abc/states/1.json", "drift/acme/infra/results/1/states/1.json",
		"rescued/acme/infra/states/1.tfstate", "applies/acme/infra/1/locks/1.end.json", "registry/current.json",
		"runs/acme/infra/1/1.json", "runs/acme/states/1/1.json", "runs/acme/infra/pushes/1/1.json",
	} {
		cases = append(cases, iamCase{"reading more", auditor.reading(key), iamIgnores}, iamCase{"listing more", auditor.listing(key), iamIgnores})
	}
	simulateIAM(t, today, cases)
}
