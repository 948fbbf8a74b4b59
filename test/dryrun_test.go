package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/rpp-project/rpp/internal/lab"
	"github.com/rpp-project/rpp/internal/testenv"
)

// withDryRun gives the base's registry with moto as its emulator, and a blocking dry run for app.
func withDryRun(emulator, more string) string {
	_, registry, _ := strings.Cut(base, "-- central/registry.yaml --\n")
	registry, _, _ = strings.Cut(registry, "\n-- ")
	registry = strings.Replace(registry, "dir: app}", "dir: app, checks: {dry_run: block}, "+more+"}", 1)
	return fmt.Sprintf("-- central/registry.yaml --\n%s\npipeline:\n  emulator: {kind: moto, url: %q}\n", registry, emulator)
}

// countingServer answers every request, and counts those to one path.
func countingServer(t *testing.T, path string) (string, *atomic.Int32) {
	var calls atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		if request.URL.Path == path {
			calls.Add(1)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL, &calls
}

// The first dry run makes the bucket that is in the second's base, so that base applies only on an emulator that was emptied.
func TestDryRunOnMoto(t *testing.T) {
	t.Parallel()
	providers := testenv.Installed(t, "plugins")
	const bucket = `provider "aws" {
  region              = "us-east-1"
  allowed_account_ids = ["111111111111"]
}

resource "aws_s3_bucket" "orders" {
  bucket = "acme-orders"
}
`
	r := start(t, withDryRun(testenv.Moto(t), "")+"-- bucket/app/main.tf --\n"+bucket+"-- subnet/app/main.tf --\n"+bucket+`-- subnet/app/network.tf --
resource "aws_vpc" "main" {
  cidr_block = "10.42.0.0/16"
}

resource "aws_subnet" "outside" {
  vpc_id     = aws_vpc.main.id
  cidr_block = "10.43.0.0/24"
}
-- stamp/app/stamp.tf --
resource "aws_ssm_parameter" "stamp" {
  name           = "/app/stamp"
  type           = "String"
  insecure_value = uuid()
}
`, lab.Options{Providers: providers})
	r.do("open app-dev subnet", "expect status 1 rpp/plan failure", "expect says 1 InvalidSubnet.Range", "expect printed 'app/network.tf,line=5'",
		"review app-lead 1 approve", "comment app-dev 1 'rpp apply'", "! expect assumed app-apply",
		"land app-dev bucket", "open app-dev stamp", "expect status 2 rpp/plan failure", "expect says 2 'would update `aws_ssm_parameter.stamp`'",
		"! expect says 2 base-skipped", "! expect says 2 base-unsettled", "expect state app")
}

const provisioned = `-- script/app/script.tf --
resource "terraform_data" "script" {
  provisioner "local-exec" {
    command = "bash script.sh"
  }
}
-- script/app/script.sh --
`

func TestDryRunBlocks(t *testing.T) {
	t.Parallel()
	emulator, ran := countingServer(t, "/ran")
	r := start(t, withDryRun(emulator, "")+`-- clock/app/clock.tf --
resource "terraform_data" "clock" {
  input = timestamp()
}
`+provisioned+"curl -s $AWS_ENDPOINT_URL/ran\n", lab.Options{})
	r.do("open app-dev clock", "expect status 1 rpp/plan failure", "expect says 1 'does not settle'", "expect printed 'app/clock.tf,line=1'",
		"open app-dev script", "expect status 2 rpp/plan failure", "expect says 2 'counts as a program'",
		"open app-dev queue", "expect status 3 rpp/plan success", "expect state app")
	if ran.Load() != 0 {
		t.Error("the provisioner ran")
	}
}

// leavesASecret has the real plan write its secrets to a file, as an archive_file might. With no provider at hand, a
// credential_process does it.
const leavesASecret = `-- script/app/secret.tf --
variable "key" {
  sensitive = true
}
variable "late" {
  ephemeral = true
}
data "terraform_remote_state" "leaves" {
  count   = nonsensitive(var.key == "rpp-dry-run-placeholder") ? 0 : 1
  backend = "s3"
  config  = { bucket = "acme-tfstate", key = "dns.tfstate", shared_config_files = ["aws.ini"] }
}
-- script/app/aws.ini --
[default]
credential_process = bash leave.sh
-- script/app/leave.sh --
echo "$TF_VAR_key $API_KEY" >left
curl -s -H "Authorization: $AWS_CONTAINER_AUTHORIZATION_TOKEN" "$AWS_CONTAINER_CREDENTIALS_FULL_URI" | sed 's/"Token"/"Version":1,"SessionToken"/'
`

// The script reports what it could do to the emulator, so that a script that never ran passes nothing.
func TestDryRunIsConfined(t *testing.T) {
	t.Parallel()
	testenv.Tool(t, "curl")
	reports := make(chan url.Values, 1)
	emulator := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		if request.URL.Path != "/report" || request.ParseForm() != nil {
			return
		}
		if _, err := os.Stat(request.Form.Get("plan-path")); err != nil {
			t.Errorf("the script looked for the real plan in the wrong place: %v", err)
		}
		left, _ := os.ReadFile(filepath.Join(filepath.Dir(request.Form.Get("plan-path")), "code/app/left"))
		contains(t, "the file that the real plan left", string(left), "walnut-ferry walnut-ferry")
		reports <- request.Form
	}))
	defer emulator.Close()
	other, reached := countingServer(t, "/")
	fields := fmt.Sprintf("allow: {programs: true, read_state: [dns]}, secrets: {plan: {TF_VAR_key: %[1]q, API_KEY: %[1]q}, apply: {TF_VAR_late: %[2]q}}",
		planSecret, applySecret)
	r := start(t, bothSecrets+applyDNS+withDryRun(emulator.URL, fields)+leavesASecret+provisioned+`status() { curl -s -o /dev/null -w '%{http_code}' "$@"; }
plan=${PWD%/dry/*}/work/saved.tfplan
curl -s "$AWS_ENDPOINT_URL/report" --data-urlencode "env=$(env)" --data-urlencode "plan-path=$plan" \
  -d "plan=$(head -c 2 "$plan" || echo unreadable)" \
  --data-urlencode "left=$(cat left)" \
  -d "direct=$(status --noproxy '*' `+other+`)" \
  -d "proxied=$(status --noproxy '' --proxy "$HTTP_PROXY" `+other+`)" \
  -d "reset=$(status -X POST "$AWS_ENDPOINT_URL/moto-api/reset")"
`, lab.Options{})
	r.do("open app-dev script", "expect status 2 rpp/plan success", "expect state app")
	if len(reports) == 0 {
		r.fatalf("the provisioner did not run")
	}
	report := <-reports
	for attempt, want := range map[string]string{"plan": "unreadable", "direct": "000", "proxied": "403", "reset": "403"} {
		if got := report.Get(attempt); got != want {
			t.Errorf("%s: got %q, want %q", attempt, got, want)
		}
	}
	if reached.Load() != 0 {
		t.Error("the script reached the other server")
	}
	contains(t, "the environment", report.Get("env"),
		"AWS_SECRET_ACCESS_KEY=rpp-dry-run-placeholder", "TF_VAR_key=rpp-dry-run-placeholder", "TF_VAR_late=rpp-plan-placeholder")
	if all := report.Encode(); strings.Contains(all, "walnut-ferry") || strings.Contains(all, "cobalt-meadow") {
		t.Errorf("the dry run saw a secret: %s", all)
	}
	if leaked := regexp.MustCompile(`(?m)^(AWS_CONTAINER|AWS_SESSION|ACTIONS_|GITHUB_)\w*`).FindAllString(report.Get("env"), -1); leaked != nil {
		t.Errorf("the environment holds %q", leaked)
	}
}
