package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/rpp-project/rpp/internal/git/gittest"
	"github.com/rpp-project/rpp/internal/lab"
	"github.com/rpp-project/rpp/internal/testenv"
)

const noQueues = `-- central/checks/policy/queues.rego --
package main

deny contains {"rule": "no-queues", "msg": "no queues here", "address": resource.address} if {
	some resource in input.resource_changes
}
`

func TestAWaiverEndsBetweenThePlanAndTheApply(t *testing.T) {
	t.Parallel()
	testenv.Tool(t, "conftest")
	tomorrow := time.Now().UTC().AddDate(0, 0, 1).Format(time.DateOnly)
	r := start(t, registryWith(fmt.Sprintf("checks: {policy: block, waive: [{rule: no-queues, reason: a migration, until: %s}]}", tomorrow))+noQueues, lab.Options{})
	r.do(openStep, "expect status 1 rpp/plan success", "expect says 1 'a migration'", approveStep)
	r.Wait(48 * time.Hour)
	r.do(applyStep, "expect says 1 checks-failed", "expect says 1 'ended on "+tomorrow+"'", "! expect assumed app-apply")
	r.do(planStep, "expect status 1 rpp/plan failure")
	contains(t, "the log", r.job("plan app").Log, "::error file=app/queue.tf,line=1::")
}

func TestChecksThatCannotRun(t *testing.T) {
	t.Parallel()
	// The registry has no policy to run.
	start(t, registryWith("checks: {policy: block}"), lab.Options{}).do(openStep, "expect status 1 rpp/plan failure", "expect says 1 'could not run'")
	start(t, registryWith("checks: {policy: advise}"), lab.Options{}).do(openStep, "expect status 1 rpp/plan success", "expect says 1 'did not run'")
}

func TestTheManualsRuleWorksWithRPPCheck(t *testing.T) {
	t.Parallel()
	testenv.Tool(t, "conftest")
	rule := regexp.MustCompile("(?s)```rego\n(.*?)```").FindStringSubmatch(read(t, "docs/rules.md"))[1]
	_, registry, _ := strings.Cut(registryWith("checks: {policy: advise}"), "\n")
	central, code := t.TempDir(), gittest.New(t)
	check(t, os.CopyFS(central, fstest.MapFS{"registry.yaml": {Data: []byte(registry)}, "checks/policy/queues.rego": {Data: []byte(rule)}}))
	code.Commit(gittest.Files{
		"app/main.tf": "terraform {\n  backend \"s3\" {}\n}\nresource \"aws_sqs_queue\" \"orders\" {}\n",
		"plan.json": `{"format_version": "1.2", "resource_changes": [{"address": "aws_sqs_queue.orders", "mode": "managed", "type": "aws_sqs_queue",
			"name": "orders", "change": {"actions": ["create"], "after": {"message_retention_seconds": 60}}}]}`,
	})
	contains(t, "the findings", outputOf(t, code.Dir, rpp, "check", "--registry", filepath.Join(central, "registry.yaml"), "--workspace", "app", "--plan", "plan.json"),
		"app/main.tf:4: warning: aws_sqs_queue.orders keeps messages for under a day [queue-retention]")
}

func TestRPPCheckOnAPlan(t *testing.T) {
	t.Parallel()
	testenv.Tool(t, "conftest")
	const secret = "correct-horse-battery"
	code := gittest.New(t)
	code.Commit(gittest.Files{
		"app/main.tf": "terraform {\n  backend \"s3\" {}\n}\n",
		"plan.json": "\ufeff" + `{"format_version": "1.2", "resource_changes": [{"address": "aws_db_instance.x", "mode": "managed", "type": "aws_db_instance",
			"name": "x", "change": {"actions": ["create"], "after": {"password": "` + secret + `"}, "after_sensitive": {"password": true}}}]}`,
	})
	run := func(terms, rule string, flags ...string) string {
		_, registry, _ := strings.Cut(registryWith(terms), "\n")
		central := t.TempDir()
		check(t, os.CopyFS(central, fstest.MapFS{
			"registry.yaml":        {Data: []byte(registry)},
			"checks/policy/a.rego": {Data: []byte("package main\npassword := input.resource_changes[0].change.after.password\n" + rule)},
		}))
		out := outputOf(t, code.Dir, rpp, append([]string{"check", "--registry", filepath.Join(central, "registry.yaml"), "--workspace", "app"}, flags...)...)
		if strings.Contains(out, secret) {
			t.Errorf("the secret is printed:\n%s", out)
		}
		return out
	}
	const quoting = `deny contains sprintf("%s is weak", [password])`
	contains(t, "a check that is off", run("checks: {policy: off}", quoting, "--plan", "plan.json"), "is weak")
	contains(t, "a function that fails", run("checks: {policy: advise}", `deny contains "x" if to_number(password) > 1`, "--plan", "plan.json"), "did not run", "to_number")
	contains(t, "no plan", run("checks: {policy: block}", quoting), "The policies did not run")
}
