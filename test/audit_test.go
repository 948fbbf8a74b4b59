package e2e

import (
	"encoding/json"
	"os/exec"
	"strings"
	"testing"

	"github.com/rpp-project/rpp/internal/audit"
	"github.com/rpp-project/rpp/internal/lab"
)

const auditedDay = `open app-dev queue
comment app-dev 1 'rpp apply'
review app-lead 1 approve
comment app-dev 1 'rpp apply'
expect state app terraform_data.queue
open dns-dev half
review dns-lead 2 approve
comment dns-dev 2 'rpp apply'
expect status 2 rpp/apply failure
-- half/dns/zone.tf --
resource "terraform_data" "zone" {}
resource "terraform_data" "record" {
  lifecycle {
    precondition {
      condition     = terraform_data.zone.id == "ready"
      error_message = "The zone is not ready."
    }
  }
}
`

// auditWords runs `rpp audit` as an administrator, and gives its output with single spaces.
func (r rig) auditWords(args string) string {
	r.t.Helper()
	admin := r.AWS.Admin()
	cmd := exec.Command(rpp, append([]string{"audit", "--bucket", lab.RecordsBucket, "--region", lab.Region}, strings.Fields(args)...)...)
	cmd.Env = []string{
		"HOME=" + r.t.TempDir(), "AWS_ENDPOINT_URL=" + r.AWS.URL(), "AWS_EC2_METADATA_DISABLED=true",
		"AWS_ACCESS_KEY_ID=" + admin.AccessKeyID, "AWS_SECRET_ACCESS_KEY=" + admin.SecretAccessKey,
	}
	output, err := cmd.CombinedOutput()
	if err != nil {
		r.t.Fatalf("rpp audit %s: %v\n%s", args, err, output)
	}
	return strings.Join(strings.Fields(string(output)), " ")
}

func TestAuditShowsWhoChangedWhat(t *testing.T) {
	t.Parallel()
	r := start(t, auditedDay, lab.Options{})
	contains(t, "the table", r.auditWords(""),
		"plan planned acme/infra#1 app app app-dev - planned +1 ~0 -0",
		"refusal refused: approval-missing acme/infra#1 app app app-dev",
		"apply applied acme/infra#1 app app app-dev app-lead +1 ~0 -0",
		"apply failed acme/infra#2 dns dns dns-dev dns-lead up to +2 ~0 -0",
		"Applied: 1, with 1 added, 0 changed and 0 destroyed. Failed: 1. Unknown: 0.")
	contains(t, "the totals", r.auditWords("--totals --format csv"), ",app,1,0,0,1,0,0", ",dns,0,0,0,0,1,0")
	contains(t, "the page", r.auditWords("--format html"), "<title>app: 1 added, 0 changed, 0 destroyed</title>")

	var report audit.Report
	check(t, json.Unmarshal([]byte(r.auditWords("--person @App-Lead --repo ACME/Infra --format json")), &report))
	if len(report.Entries) != 1 || !report.Entries[0].Whole || len(report.Entries[0].Roles) != 2 {
		t.Fatalf("want the one apply that app-lead approved, with both roles, got %+v", report.Entries)
	}

	// A killed job leaves only its start.
	end := report.Entries[0].Address
	check(t, r.AWS.Delete(lab.RecordsBucket, strings.TrimPrefix(end, "s3://"+lab.RecordsBucket+"/")))
	contains(t, "the table", r.auditWords("--kind apply --team app"), "apply unknown acme/infra#1 app app app-dev app-lead up to +1 ~0 -0", "Applied: 0,")
}
