package e2e

import (
	"testing"

	"github.com/rpp-project/rpp/internal/lab"
)

const byTheMerge = `
-- central/registry.yaml --
version: 1
teams:
  app: {members: [app-dev, app-lead]}
  oncall: {members: [dns-dev]}
workspaces:
  app:
    repo: acme/infra
    dir: app
    team: app
    apply: after_merge
    emergency: oncall
    state: {bucket: acme-tfstate, key: app.tfstate, region: us-east-1, kms_key: alias/state}
    roles: {plan: "arn:aws:iam::111111111111:role/app-plan", apply: "arn:aws:iam::111111111111:role/app-apply"}
`

func TestNoEmergencyUntilTheOwnersAreTold(t *testing.T) {
	const command = `comment dns-dev 1 'rpp emergency app\nOrders are being dropped.'`
	r := start(t, "open app-dev queue"+byTheMerge, lab.Options{})
	r.failAt(command, point{lab.Route, "POST issues", 1})
	r.do("expect says 1 'the owners must be told first'", "call apply 1 app", "expect state app")

	r.do("issues off", command, "expect says 1 '@app-lead'", "expect says 1 'Orders are being dropped.'", "expect state app terraform_data.queue")
}

func TestAMergeThatWouldStartNoRunIsNotGreen(t *testing.T) {
	r := start(t, "open app-dev queue\nreview app-lead 1 approve"+byTheMerge+`
-- deaf/.github/workflows/rpp.yml --
on: [pull_request, issue_comment]
jobs:
  rpp: {uses: acme/rpp/.github/workflows/rpp.yml@main}
`, lab.Options{FirstCaller: true})
	r.do("comment app-dev 1 'rpp plan'", "expect status 1 rpp/apply pending", "expect described 1 rpp/apply 'does not run on `push`'")
	check(t, r.UpdateCaller(t.Context()))
	r.do("update app-dev 1", "expect status 1 rpp/apply success")
	r.do("push app-dev 1 deaf", "expect status 1 rpp/apply pending")
}

func TestAMergeWhoseRunFailsSaysSo(t *testing.T) {
	r := start(t, "open app-dev queue\nreview app-lead 1 approve"+byTheMerge, lab.Options{})
	r.failAt("merge 1", point{lab.Route, readRegistry, 2})
	r.do("expect says 1 'could not follow up the merge'", "expect state app")
	r.do("comment app-dev 1 'rpp plan'", "comment app-dev 1 'rpp apply'", "expect state app terraform_data.queue")
}
