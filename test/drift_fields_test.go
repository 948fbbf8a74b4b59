package e2e

import (
	"fmt"
	"strings"
	"testing"
)

func TestDriftUsesThePlanPhaseOfEveryField(t *testing.T) {
	t.Parallel()
	r := startAsGitHubCom(t, registryWith(fmt.Sprintf(`paused: "A freeze",
    state: {cli_workspace: blue}, vars: {size: large}, allow: {read_state: [dns], modules: [github.com/acme/inner]},
    secrets: {plan: {TF_VAR_key: %q}, apply: {WRITE_KEY: %q}},
    profiles: {cdn: {plan: "%[3]scdn-read", apply: "%[3]scdn-write"}}`, planSecret, applySecret, farRole))+withApp+
		remoteStateAs("all", `profile = "cdn"`)+"-- all/app/uses.tf --\n"+callOf("m", "github.com/acme/inner")+`
variable "key" { sensitive = true }
variable "size" {}
resource "terraform_data" "uses" { input = "${var.size} ${terraform.workspace} ${nonsensitive(var.key)}" }
-- failing/app/fails.tf --
resource "terraform_data" "fails" { input = tonumber(nonsensitive(var.key)) }
`, neighbour("inner", leaf))
	r.do(strings.Split(bothSecrets+applyDNS+"merge 1", "\n")...)
	r.do("land app-dev all", "schedule")
	r.do("expect issue app 'large blue'", "expect issue app module.m.terraform_data.x",
		"expect issue app pauses", "expect assumed cdn-read", "! expect assumed write", "! expect assumed apply")
	r.do("land app-dev failing", "schedule", "expect issue app 'Invalid function argument'")
	keptOutOfSight(r, "walnut-ferry", "cobalt-meadow", r.GitHub.AppTokens()[0].Token)
}
