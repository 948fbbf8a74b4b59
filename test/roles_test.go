package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/rpp-project/rpp/internal/lab"
	"github.com/rpp-project/rpp/internal/testenv"
)

const farRole = "arn:aws:iam::222222222222:role/"

var furtherRoles = fmt.Sprintf(`allow: {roles: {plan: ["%[1]sdns-read"], apply: ["%[1]sdns-write"]}},
    profiles: {cdn: {plan: "%[1]scdn-read", apply: "%[1]scdn-write"}}`, farRole)

// The parameters are written after the sleep, by when the first session of every role has expired.
func TestProviderReadsAtPlanAndWritesAtApply(t *testing.T) {
	t.Parallel()
	const lifetime = 10 * time.Second
	providers, moto := testenv.Installed(t, "plugins"), testenv.Moto(t)
	r := start(t, registryWith(furtherRoles)+fmt.Sprintf(`-- far/app/main.tf --
provider "aws" {
  alias = "dns"
  assume_role {
    role_arn = terraform.applying ? "%[1]sdns-write" : "%[1]sdns-read"
  }
}
provider "aws" {
  alias   = "cdn"
  profile = "cdn"
}
resource "terraform_data" "slow" {
  provisioner "local-exec" {
    command = "sleep %.0[2]f"
  }
}
resource "aws_ssm_parameter" "dns" {
  provider = aws.dns
  name     = "dns"
  type     = "String"
  value    = terraform_data.slow.id
}
resource "aws_ssm_parameter" "cdn" {
  provider = aws.cdn
  name     = "cdn"
  type     = "String"
  value    = terraform_data.slow.id
}
`, farRole, lifetime.Seconds()+1), lab.Options{Providers: providers, Upstream: moto, Env: testenv.MotoProxy(moto), SessionLifetime: lifetime})

	r.do("open app-dev far", "expect status 1 rpp/plan success", "expect assumed dns-read", "expect assumed cdn-read", "! expect assumed write",
		"review app-lead 1 approve", "comment app-dev 1 'rpp apply'",
		"expect state app aws_ssm_parameter.cdn aws_ssm_parameter.dns terraform_data.slow", "! expect assumed read")
	firstKey, writers := map[string]string{}, map[string]bool{}
	for _, session := range r.LastStep().Sessions {
		if firstKey[session.RoleName()] == "" {
			firstKey[session.RoleName()] = session.AccessKeyID
		}
		if strings.HasPrefix(session.Role, farRole) && session.SourceIdentity != "app,pr1@app-dev" {
			t.Errorf("the session of %s names %q", session.Role, session.SourceIdentity)
		}
	}
	for _, call := range r.LastStep().Calls {
		if call.Action == "ssm:PutParameter" {
			role := strings.Split(call.Caller, "/")[1]
			writers[role] = call.AccessKey != firstKey[role]
		}
	}
	if got := fmt.Sprint(writers); got != "map[cdn-write:true dns-write:true]" {
		t.Errorf("the roles that wrote, and whether they were renewed: %s", got)
	}
}

// remoteStateAs reads dns's state, which costs no provider.
func remoteStateAs(folder, identity string) string {
	return "-- " + folder + `/app/main.tf --
data "terraform_remote_state" "dns" {
  backend = "s3"
  config  = { bucket = "acme-tfstate", key = "dns.tfstate", region = "us-east-1", ` + identity + ` }
}
resource "terraform_data" "x" {}
`
}

const applyDNS = "open dns-dev zone\nreview dns-lead 1 approve\ncomment dns-dev 1 'rpp apply'\n"

func TestAPlanCannotGetAWriteRole(t *testing.T) {
	t.Parallel()
	fields := strings.Replace(furtherRoles, "allow: {", "allow: {read_state: [dns], ", 1)
	// The guard cannot tell what a file holds, so only IAM stands in the way.
	start(t, applyDNS+registryWith(fields)+
		remoteStateAs("plain", `assume_role = { role_arn = "`+farRole+`dns-write" }`)+
		remoteStateAs("hidden", `assume_role = { role_arn = trimspace(file("role")) }`)+"-- hidden/app/role --\n"+farRole+"cdn-write\n"+
		"-- reader/app/role --\n"+farRole+"dns-read\n", lab.Options{}).do(
		"open app-dev plain", "expect says 2 'keeps for applies'", "! expect assumed app-plan",
		"open app-dev hidden", "expect status 3 rpp/plan failure", "expect says 3 AccessDenied", "! expect assumed write",
		"push app-dev 3 reader", "expect status 3 rpp/plan success", "expect assumed dns-read",
	)
}

func TestProfilesLeaveTheBackendItsRole(t *testing.T) {
	t.Parallel()
	r := start(t, applyDNS+registryWith(fmt.Sprintf(`allow: {read_state: [dns]}, profiles: {
      default: {plan: "%[1]scdn-read", apply: "%[1]scdn-write"},
      own: {plan: "%[2]sapp-plan", apply: "%[2]sapp-apply"}}`, farRole, iamTeamRole))+
		remoteStateAs("default", `profile = "default"`)+remoteStateAs("own", `profile = "own"`), lab.Options{})
	r.do("open app-dev default", "expect status 2 rpp/plan success", "expect assumed cdn-read",
		"open app-dev own", "expect status 3 rpp/plan success", "! expect assumed cdn-read")
	for _, call := range r.Traffic.Calls() {
		if call.Path == "/acme-tfstate/app.tfstate" && !strings.Contains(call.Caller, "/app-plan/") {
			t.Errorf("%s opened the workspace's state", call.Caller)
		}
	}
	for _, session := range r.AWS.Sessions() {
		if session.RoleName() == "app-plan" && session.Policy == "" {
			t.Error("a profile took the workspace's role again, without its session policy")
		}
	}
}
