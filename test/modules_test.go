package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/rpp-project/rpp/internal/git/gittest"
	"github.com/rpp-project/rpp/internal/lab"
)

// remoteModule is a git repository on loopback, with the tag v1.0.0.
type remoteModule struct {
	*gittest.Checkout
	url string
}

func serveModule(t *testing.T, files gittest.Files) remoteModule {
	checkout := gittest.New(t)
	server := httptest.NewServer(http.FileServer(http.Dir(checkout.Dir)))
	t.Cleanup(server.Close)
	m := remoteModule{checkout, server.URL}
	m.release(files)
	return m
}

// release commits files, and moves the tag to them.
func (m remoteModule) release(files gittest.Files) {
	m.Commit(files)
	m.Git("tag", "--force", "v1.0.0")
	m.Git("update-server-info")
}

// scenario has a change, `call`, that calls the module, under a registry that allows it and whatever else is given.
func (m remoteModule) scenario() string {
	return registryWith(fmt.Sprintf("allow: {modules: [%q]}", "git::"+m.url)) +
		fmt.Sprintf("-- call/app/call.tf --\nmodule \"remote\" {\n  source = \"git::%s/.git?ref=v1.0.0\"\n}\n", m.url)
}

// registryWith gives the base's registry as a txtar file, with more fields for the workspace app.
func registryWith(fields string) string {
	_, text, _ := strings.Cut(base, "-- central/registry.yaml --\n")
	text, _, _ = strings.Cut(text, "\n-- ")
	return "-- central/registry.yaml --\n" + strings.Replace(text, "dir: app}", "dir: app, "+fields+"}", 1) + "\n"
}

func TestGuardReadsDownloadedModules(t *testing.T) {
	t.Parallel()
	module := serveModule(t, gittest.Files{"main.tf": `
resource "terraform_data" "x" {}
data "terraform_remote_state" "theirs" {
  backend = "s3"
  config  = { bucket = "acme-tfstate", key = "dns.tfstate", region = "us-east-1" }
}`})
	start(t, module.scenario(), lab.Options{}).do(
		"open app-dev call",
		"expect status 1 rpp/plan failure",
		"expect says 1 app/call.tf",
		"expect says 1 read_state",
	)
}

func TestProvisionerInDownloadedModuleMakesEveryFileAnInput(t *testing.T) {
	t.Parallel()
	module := serveModule(t, gittest.Files{"main.tf": `
resource "terraform_data" "x" {
  provisioner "local-exec" { command = "true" }
}`})
	start(t, module.scenario()+"-- script/tools/run.sh --\ntrue\n", lab.Options{}).do(
		"open app-dev call",
		"expect says 1 provisioner",
		"review app-lead 1 approve",
		"push app-dev 1 script",
		"comment app-dev 1 'rpp apply'",
		"expect says 1 approval-missing",
		"expect state app",
	)
}
