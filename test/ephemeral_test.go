package e2e

import (
	"testing"

	"github.com/rpp-project/rpp/internal/lab"
	"github.com/rpp-project/rpp/internal/testenv"
)

// OpenTofu, unlike Terraform, lists an ephemeral resource among a plan's changes.
func TestAnEphemeralResourceUnderOpenTofu(t *testing.T) {
	t.Parallel()
	testenv.Tool(t, "tofu")
	start(t, `open app-dev opened
expect says 1 'Plan: 1 to add'
review app-lead 1 approve
comment app-dev 1 'rpp apply'
expect state app terraform_data.login
comment app-dev 1 'rpp plan'
expect status 1 rpp/apply success
`+registryWith("engine: opentofu")+`-- opened/app/main.tf --
ephemeral "random_password" "once" {
  length = 20
}

resource "terraform_data" "login" {
  provisioner "local-exec" {
    command     = "test -n \"$PASSWORD\""
    environment = { PASSWORD = ephemeral.random_password.once.result }
  }
}
`, lab.Options{Providers: testenv.Installed(t, "plugins")})
}
