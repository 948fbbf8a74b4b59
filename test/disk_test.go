package e2e

import (
	"testing"

	"github.com/rpp-project/rpp/internal/lab"
)

func TestAScriptFromDiskRunsInTheApply(t *testing.T) {
	t.Parallel()
	scripts := folderOf(t, "greet", "#!/bin/sh\necho greetings from disk\n", 0o755)
	start(t, `open app-dev greeting
review app-lead 1 approve
comment app-dev 1 'rpp apply'
expect status 1 rpp/apply success
expect printed 'greetings from disk'
-- repo/app/scripts <- `+scripts+` --
-- greeting/app/main.tf --
resource "terraform_data" "greeting" {
  provisioner "local-exec" {
    command = "scripts/greet"
  }
}
`, lab.Options{})
}
