package e2e

import (
	"testing"

	"github.com/rpp-project/rpp/internal/lab"
)

// Only a deletion runs this provisioner, so a dry run that ignored the request would pass.
func TestDryRunRehearsesARequest(t *testing.T) {
	t.Parallel()
	emulator, _ := countingServer(t, "")
	r := start(t, withDryRun(emulator, "allow: {programs: true}")+`-- stuck/app/stuck.tf --
resource "terraform_data" "stuck" {
  provisioner "local-exec" {
    when    = destroy
    command = "exit 7"
  }
}
`, lab.Options{})
	r.do("open app-dev stuck", "review app-lead 1 approve", "comment app-dev 1 'rpp apply'", "expect state app terraform_data.stuck",
		"comment app-dev 1 'rpp replace app terraform_data.stuck'", "expect status 1 rpp/plan failure", "expect says 1 'exit status 7'",
		"remove app-dev 1 app", "comment app-dev 1 'rpp destroy app'", "expect says 1 'with the code of'", "expect says 1 'exit status 7'")
}

func TestAMergedDestroyThatLeavesItsCodeIsNotLive(t *testing.T) {
	t.Parallel()
	r := start(t, "", lab.Options{})
	r.do("open app-dev queue", "review app-lead 1 approve", "comment app-dev 1 'rpp apply'",
		"comment app-dev 1 'rpp destroy app'", "review app-lead 1 approve", "comment app-dev 1 'rpp apply'", "expect state app",
		"merge 1", "expect says 1 'not live'", "expect says 1 '1 to add'", "run status --workspace app --format json", `expect output '"behind"'`)
}
