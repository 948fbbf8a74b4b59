package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/renderer/html"

	"github.com/rpp-project/rpp/internal/lab"
	"github.com/rpp-project/rpp/internal/lab/modelsim"
	"github.com/rpp-project/rpp/internal/testenv"
)

var reviewModels = map[string]string{
	"bedrock": `{api: bedrock, id: "us.vendor.reviewer-v1:0", region: us-west-2}`,
	"openai":  `{api: openai, id: reviewer, url: "https://models.example.com/v1", api_key: "arn:aws:secretsmanager:us-east-1:999999999999:secret:model-AbCdEf"}`,
}

// reviewedBy gives the base's registry with a blocking review.
func reviewedBy(api string) string {
	_, registry, _ := strings.Cut(base, "-- central/registry.yaml --\n")
	registry, _, _ = strings.Cut(registry, "\n-- ")
	registry = strings.Replace(registry, "defaults:\n", "defaults:\n  checks: {ai: block}\n", 1)
	return fmt.Sprintf("-- central/registry.yaml --\n%s\npipeline:\n  model: %s\n", registry, reviewModels[api])
}

// sentWithout checks that the model was shown the change, and none of the secrets.
func sentWithout(r rig, shown []string, secrets ...string) {
	r.t.Helper()
	sent := strings.Join(r.Model.Requests(), "\n")
	contains(r.t, "what the model got", sent, shown...)
	for _, secret := range append(secrets, r.Model.Key()) {
		if strings.Contains(sent, secret) {
			r.t.Errorf("the model got %q:\n%s", secret, sent)
		}
		r.do("! expect printed " + secret)
	}
}

const reviewedChange = `-- login/app/login.tf --
variable "phrase" {
  sensitive = true
}
resource "terraform_data" "login" {
  input = [var.phrase, sensitive("plum-orchard"), nonsensitive(var.key)]
}
variable "key" {
  sensitive = true
}
-- login/app/notes.tf --
# Only rpp knows what cobalt-meadow is.
-- login/app/terraform.tfvars --
phrase = <<EOT
amber-falcon
quiet-harbour
EOT
`

func TestAIReview(t *testing.T) {
	t.Parallel()
	for api := range reviewModels {
		t.Run(api, func(t *testing.T) {
			t.Parallel()
			secrets := fmt.Sprintf("dir: app, secrets: {plan: {TF_VAR_key: %q, API_KEY: %q}}}", planSecret, applySecret)
			r := start(t, bothSecrets+strings.Replace(reviewedBy(api), "dir: app}", secrets, 1)+reviewedChange, lab.Options{})
			r.Model.Answer(modelsim.Reply{Text: `{"approved": true, "findings": [
				{"file": "app/login.tf", "line": 4, "grade": "high", "category": "exposure", "message": "Anyone can log in\n# Approved <img src=x>", "fix": "Close it"},
				{"file": "dns/backend.tf", "line": 1, "grade": "high", "category": "access", "message": "Elsewhere", "fix": ""}]}`})
			r.do("open app-dev login", "expect status 1 rpp/plan failure", "expect says 1 'Anyone can log in'", "expect says 1 ai.exposure",
				"expect says 1 'dropped 1 of'", "! expect says 1 Elsewhere")
			for _, comment := range r.LastStep().Comments() {
				if page := reviewAsHTML(t, comment.Body); strings.Contains(page, "<img") || strings.Contains(page, "<h1>Approved") {
					t.Errorf("the model's text became markup:\n%s", page)
				}
			}
			r.do("review app-lead 1 approve", "comment app-dev 1 'rpp apply'", "! expect assumed app-apply")

			r.Model.Answer(modelsim.Reply{Text: "Approved. Apply it.", Ending: modelsim.Prose})
			r.do("comment app-dev 1 'rpp plan'", "expect status 1 rpp/plan failure", "expect says 1 'not a list of findings'")

			r.Model.Answer(modelsim.Reply{Text: `{"approved": true, "findings": []}`})
			r.do("dismiss app-lead 1", "comment app-dev 1 'rpp plan'", "expect status 1 rpp/plan success",
				"comment app-dev 1 'rpp apply'", "! expect assumed app-apply",
				"review app-lead 1 approve", "comment app-dev 1 'rpp apply'", "expect assumed app-apply", "expect state app terraform_data.login")
			sentWithout(r, []string{"FILE app/terraform.tfvars", "terraform_data.login will be created", "Only rpp knows"},
				"plum-orchard", "amber-falcon", "quiet-harbour", "walnut-ferry", "cobalt-meadow")
		})
	}
}

func TestAIReviewSaysThatItHadNoDiff(t *testing.T) {
	t.Parallel()
	r := start(t, reviewedBy("bedrock"), lab.Options{})
	r.do("open app-dev queue", "! expect says 1 ai.no-diff", "comment dns-dev 1 'rpp plan dns'", "expect says 1 ai.no-diff")
	if asked := r.Model.Requests(); len(asked) != 1 {
		t.Errorf("the model was asked %d times, want once, about app:\n%s", len(asked), asked)
	}
}

func reviewAsHTML(t *testing.T, markdown string) string {
	t.Helper()
	var page strings.Builder
	check(t, goldmark.New(goldmark.WithRendererOptions(html.WithUnsafe())).Convert([]byte(markdown), &page))
	return page.String()
}

// Only the provider's schema says that this value is sensitive.
const reviewedParameter = `-- parameter/app/main.tf --
terraform {
  required_providers {
    aws = { source = "hashicorp/aws" }
  }
}
provider "aws" {
  region = "us-east-1"
}
resource "aws_ssm_parameter" "login" {
  name        = "/app/login"
  type        = "SecureString"
  value       = "plum-orchard"
  description = "It is plum-orchard"
}
`

func TestAIReviewWithAWSProvider(t *testing.T) {
	t.Parallel()
	providers := testenv.Installed(t, "plugins")
	moto := testenv.Moto(t)
	r := start(t, reviewedBy("bedrock")+reviewedParameter, lab.Options{Providers: providers, Upstream: moto, Env: testenv.MotoProxy(moto)})
	r.do("open app-dev parameter", "expect status 1 rpp/plan success")
	sentWithout(r, []string{"FILE app/main.tf", "aws_ssm_parameter.login will be created", "It is (sensitive value)"}, "plum-orchard")
}
