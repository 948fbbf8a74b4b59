package e2e

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/rpp-project/rpp/internal/lab"
	"github.com/rpp-project/rpp/internal/lab/traffic"
)

const (
	planSecret  = "arn:aws:secretsmanager:eu-west-2:111111111111:secret:app/read-AbCdEf"
	applySecret = "arn:aws:ssm:us-east-1:111111111111:parameter/app/write"
	bothSecrets = "secret " + planSecret + " walnut-ferry\nsecret " + applySecret + " cobalt-meadow\n"
)

// keptOutOfSight checks all that rpp printed, and every record but the saved plans.
func keptOutOfSight(r rig, secrets ...string) {
	r.t.Helper()
	objects, err := r.AWS.Objects(lab.RecordsBucket, "")
	check(r.t, err)
	for _, object := range objects {
		if unzipped, err := gzip.NewReader(bytes.NewReader(object.Body)); err == nil {
			object.Body, err = io.ReadAll(unzipped)
			check(r.t, err)
		}
		for _, secret := range secrets {
			if !strings.HasSuffix(object.Key, ".tfplan") && bytes.Contains(object.Body, []byte(secret)) {
				r.t.Errorf("the record %s holds %q", object.Key, secret)
			}
		}
	}
	for _, secret := range secrets {
		r.do("! expect printed " + secret)
	}
}

// The script prints each value twice: as it is, which must be masked, and in capitals, which shows what it got.
const secretUser = `-- use/app/main.tf --
variable "kept" {
  sensitive = true
}
variable "both" {
  ephemeral = true
}
variable "late" {
  type      = string
  ephemeral = true
  default   = null
}
resource "terraform_data" "use" {
  input = nonsensitive(var.kept)
  provisioner "local-exec" {
    command = "echo kept=${var.kept} both=${var.both} late=${var.late} read=$READ_KEY write=$WRITE_KEY. >got"
  }
  provisioner "local-exec" {
    command = "cat got; tr a-z A-Z <got"
  }
}
-- failing/app/main.tf --
variable "both" {
  ephemeral = true
}
resource "terraform_data" "fails" {
  lifecycle {
    precondition {
      condition     = var.both == ""
      error_message = "No."
    }
  }
}
`

func TestSecretsByPhase(t *testing.T) {
	t.Parallel()
	r := start(t, bothSecrets+registryWith(fmt.Sprintf(`secrets: {
      plan: {TF_VAR_kept: %[1]q, TF_VAR_both: %[1]q, READ_KEY: %[1]q},
      apply: {TF_VAR_both: %[2]q, TF_VAR_late: %[2]q, WRITE_KEY: %[2]q}}`, planSecret, applySecret))+secretUser, lab.Options{})
	r.do("open app-dev use", "expect status 1 rpp/plan success", "review app-lead 1 approve")

	r.Traffic.Intercept(func(call traffic.Call) int {
		if call.Resource == applySecret {
			return http.StatusForbidden
		}
		return 0
	})
	r.do("comment app-dev 1 'rpp apply'", "expect says 1 unverifiable", "expect says 1 'apply secret `TF_VAR_both` of app'", "expect state app")
	r.Traffic.Intercept(nil)
	r.do("comment app-dev 1 'rpp apply'", "expect state app terraform_data.use")
	contains(t, "the apply's log", r.job("apply app").Log, "KEPT=WALNUT-FERRY BOTH=COBALT-MEADOW LATE=COBALT-MEADOW READ= WRITE=COBALT-MEADOW.")

	r.do("open app-dev failing", "expect says 2 'precondition failed'")
	for _, call := range r.Traffic.Calls() {
		if reader := map[string]string{planSecret: "/app-plan/", applySecret: "/app-apply/"}[call.Resource]; !strings.Contains(call.Caller, reader) {
			t.Errorf("%s read %s", call.Caller, call.Resource)
		}
	}
	keptOutOfSight(r, "walnut-ferry", "cobalt-meadow")
}

func TestSecretsThatCannotWork(t *testing.T) {
	t.Parallel()
	start(t, registryWith(fmt.Sprintf("secrets: {plan: {API_KEY: %q}, apply: {TF_VAR_key: %q}}", planSecret, applySecret))+
		"-- ordinary/app/key.tf --\nvariable \"key\" {}\n", lab.Options{}).do(
		"open app-dev ordinary", "expect status 1 rpp/plan failure", "expect says 1 'ephemeral = true'", "! expect assumed app-plan",
		"open app-dev queue", "expect status 2 rpp/plan failure", "expect says 2 'plan secret API_KEY of app'", "expect says 2 ResourceNotFoundException",
	)
}

// The registry's value wins over both files, and an ephemeral one is given again at apply.
func TestVars(t *testing.T) {
	t.Parallel()
	for name, ephemeral := range map[string]string{"ordinary": "false", "ephemeral": "true"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := start(t, registryWith(`var_files: [prod.tfvars], vars: {size: 3, zones: [a, "${b}"], tags: {on: true}}`)+`-- sized/app/main.tf --
variable "size" {
  type      = number
  ephemeral = `+ephemeral+`
}
variable "name" {}
variable "zones" {
  type = set(string)
}
variable "tags" {
  type = object({ on = bool, off = optional(bool, false) })
}
resource "terraform_data" "sized" {
  input = "${var.name} ${join("+", var.zones)} ${var.tags.on}"
  provisioner "local-exec" {
    command = "test ${var.size} = 3"
  }
}
-- sized/app/terraform.tfvars --
size = 1
name = "auto"
-- sized/app/prod.tfvars --
size = 2
name = "prod"
`, lab.Options{})
			r.do("open app-dev sized", "expect says 1 '{b}+a true'", "expect says 1 '\"prod '", "review app-lead 1 approve",
				"comment app-dev 1 'rpp apply'", "expect status 1 rpp/apply success")
		})
	}
}
