package e2e

import (
	"strings"
	"testing"

	"github.com/rpp-project/rpp/internal/lab"
)

// ordered gives the base's registry with a chain of one team's workspaces: net, then db, then app. Each change gives
// its workspace a resource made from the output of the one before.
func ordered() string {
	_, registry, _ := strings.Cut(base, "-- central/registry.yaml --\n")
	registry, _, _ = strings.Cut(registry, "workspaces:\n")
	return "-- central/registry.yaml --\n" + registry + `workspaces:
  app: {team: app, dir: app, depends_on: [db], allow: {read_state: [db]}}
  db: {team: app, dir: db, depends_on: [net], allow: {read_state: [net]}}
  net: {team: app, dir: net}
  dns: {team: dns, dir: dns, depends_on: [net]}
` + rootFiles("repo", "db", "net")
}

func rootFiles(folder string, dirs ...string) (text string) {
	for _, dir := range dirs {
		text += "-- " + folder + "/" + dir + "/backend.tf --\nterraform {\n  backend \"s3\" {}\n}\n"
	}
	return text
}

func link(folder, dir, upstream string) string {
	text, input := "-- "+folder+"/"+dir+"/main.tf --\n", `"`+folder+`"`
	if upstream != "" {
		input = `"${data.terraform_remote_state.up.outputs.name}+` + dir + `"`
		text += `data "terraform_remote_state" "up" {
  backend = "s3"
  config  = { bucket = "acme-tfstate", key = "` + upstream + `.tfstate", region = "us-east-1" }
}
`
	}
	return text + "resource \"terraform_data\" \"it\" {\n  input = " + input + "\n}\noutput \"name\" {\n  value = terraform_data.it.output\n}\n"
}

func remark(folder, dir string) string {
	return "-- " + folder + "/" + dir + "/remark.tf --\n# Only a remark.\n"
}

func TestAChainIsAppliedInOrder(t *testing.T) {
	t.Parallel()
	r := start(t, ordered()+link("all", "net", "")+link("all", "db", "net")+link("all", "app", "db"), lab.Options{})
	r.do("open app-dev all", "expect says 1 waiting", "expect status 1 rpp/plan pending", "! expect assumed db-plan", "! expect assumed app-plan",
		"comment app-dev 1 'rpp plan db'", "expect says 1 'Nothing was planned'",
		"review app-lead 1 approve",
		"comment app-dev 1 'rpp apply db'", "expect says 1 '`waiting`: It depends on'", "! expect assumed db-apply",
		"call apply 1 db", "! expect assumed db-apply",
		"comment app-dev 1 'rpp apply'", "expect state net terraform_data.it", "expect state db",
		"expect says 1 '✅ Applied'", "expect says 1 all+db", "! expect assumed app-plan", "expect status 1 rpp/apply pending",
		"comment app-dev 1 'rpp apply'", "expect says 1 approval-missing", "expect state db",
		"review app-lead 1 approve", "comment app-dev 1 'rpp apply db'", "expect says 1 all+db+app", "expect status 1 rpp/plan success",
		"review app-lead 1 approve", "comment app-dev 1 'rpp apply'", "expect state app terraform_data.it", "expect status 1 rpp/apply success",
		"! expect printed dns")
}

func TestAnUpstreamWithNothingToApplyHoldsNobody(t *testing.T) {
	t.Parallel()
	r := start(t, ordered()+remark("top", "net")+remark("top", "db")+link("top", "app", "")+
		link("gap", "net", "")+remark("gap", "db")+link("gap", "app", ""), lab.Options{})
	r.do("open app-dev top", "! expect says 1 waiting", "expect status 1 rpp/plan success",
		"open app-dev gap", "expect says 2 waiting", "review app-lead 2 approve", "comment app-dev 2 'rpp apply'",
		"expect assumed db-plan", "expect status 2 rpp/plan success", "expect state app",
		"review app-lead 2 approve", "comment app-dev 2 'rpp apply'", "expect state app terraform_data.it")
}

// On GitHub the plans of one run are made side by side, so a dependent's job can come before its upstream's.
func TestAPlanThatCameTooEarlyIsNeverApplied(t *testing.T) {
	t.Parallel()
	r := start(t, ordered()+link("both", "net", "")+link("both", "db", "")+link("reads", "net", "")+link("reads", "db", "net"), lab.Options{})
	r.do("hold", "open app-dev reads", "drop", "call plan 1 db", "expect assumed db-plan")
	if job := r.job("plan db"); job.Exit != 0 || !strings.Contains(job.Log, "Unable to find remote state") {
		r.fatalf("a plan that lacks its upstream's state should fail without failing its job")
	}
	r.do("comment app-dev 1 'rpp plan net'", "expect says 1 waiting", "expect status 1 rpp/plan pending", "close 1",
		"hold", "open app-dev both", "drop", "call plan 2 db", "call plan 2 net",
		"comment app-dev 2 'rpp apply'", "expect says 2 waiting", "review app-lead 2 approve",
		// With no route job, nothing plans db again.
		"hold", "comment app-dev 2 'rpp apply'", "drop", "call apply 2 net", "expect state net terraform_data.it",
		"comment app-dev 2 'rpp apply db'", "expect says 2 'Needs a new plan'", "expect state db")
}

func TestAFailedUpstreamKeepsItsDependentsWaiting(t *testing.T) {
	t.Parallel()
	r := start(t, ordered()+link("bad", "db", "")+`-- bad/net/main.tf --
resource "terraform_data" "it" {
  provisioner "local-exec" {
    command = "false"
  }
}
-- wrong/db/backend.tf --
terraform {
  backend "s3" {
    key = "net.tfstate"
  }
}
`, lab.Options{})
	r.do("open app-dev bad", "review app-lead 1 approve", "comment app-dev 1 'rpp apply'",
		"expect status 1 rpp/apply failure", "! expect assumed db-plan", "expect status 1 rpp/plan pending",
		// A fault in the code does not wait.
		"push app-dev 1 wrong", "expect says 1 'Checks failed'", "expect status 1 rpp/plan failure")
}

func TestAnOutsidersCodeIsNotPlannedByAnUpstreamsApply(t *testing.T) {
	t.Parallel()
	r := start(t, ordered()+link("two", "net", "")+link("two", "dns", ""), lab.Options{})
	r.do("open app-dev two", "expect says 1 '`app-dev` is not in team `dns`'", "review app-lead 1 approve", "comment app-dev 1 'rpp apply'", "expect state net terraform_data.it",
		"! expect assumed dns-plan", "expect says 1 'Needs an owner'",
		"comment dns-dev 1 'rpp plan dns'", "expect assumed dns-plan", "expect status 1 rpp/plan success")
}

func TestAnotherTeamsPlanOfAnUpstreamFreesItsDependent(t *testing.T) {
	t.Parallel()
	r := start(t, ordered()+remark("two", "net")+link("two", "dns", ""), lab.Options{})
	r.do("open dns-dev two", "expect says 1 waiting",
		"comment app-dev 1 'rpp plan dns'", "expect says 1 not-owner", "! expect assumed dns-plan",
		"call plan 1 dns", "! expect assumed dns-plan",
		"comment app-dev 1 'rpp plan'", "! expect says 1 not-owner", "expect status 1 rpp/plan success",
		"review dns-lead 1 approve", "comment dns-dev 1 'rpp apply'", "expect state dns terraform_data.it")
}
