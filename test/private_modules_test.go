package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/rpp-project/rpp/internal/lab/githubsim"
	"github.com/rpp-project/rpp/internal/lab/traffic"
)

const withApp = "pipeline:\n  github_app: {id: 7, private_key: \"arn:aws:ssm:us-east-1:999999999999:parameter/rpp/app\"}\n"

func callOf(name, source string) string {
	return fmt.Sprintf("module %q {\n  source = \"%s?ref=%s\"\n}\n", name, source, githubsim.NeighbourTag)
}

func neighbour(name, code string) githubsim.Neighbour {
	return githubsim.Neighbour{Name: name, Files: []githubsim.File{{Path: "main.tf", Data: []byte(code)}}}
}

const leaf = `resource "terraform_data" "x" {}`

func TestPrivateModules(t *testing.T) {
	t.Parallel()
	r := startAsGitHubCom(t, registryWith(`allow: {modules: [github.com/acme/outer, "git@github.com:Acme/inner.git", github.com/other/payroll]}`)+withApp+
		"-- calls/app/main.tf --\n"+callOf("short", "github.com/Acme/outer")+callOf("web", "git::https://github.com/acme/inner.git")+
		callOf("ssh", "git::ssh://git@github.com/acme/inner.git")+
		"-- prying/app/main.tf --\n"+callOf("outer", "github.com/acme/outer"),
		neighbour("outer", callOf("nested", "git@github.com:acme/inner.git")), neighbour("inner", leaf))

	// The backend is opened by init, before any provider starts.
	var alive atomic.Bool
	r.Traffic.Intercept(func(call traffic.Call) int {
		for _, token := range r.GitHub.AppTokens() {
			if strings.HasPrefix(call.Path, "/acme-tfstate") && !token.Revoked {
				alive.Store(true)
			}
		}
		return 0
	})
	r.do("open app-dev calls", "expect status 1 rpp/plan success", "review app-lead 1 approve", "comment app-dev 1 'rpp apply'",
		"expect state app module.short.module.nested.terraform_data.x module.ssh.terraform_data.x module.web.terraform_data.x",
		"open app-dev queue", "expect status 2 rpp/plan success")
	tokens := r.GitHub.AppTokens()
	if len(tokens) != 1 || fmt.Sprint(tokens[0].Permissions, tokens[0].Repositories) != "map[contents:read] [inner outer]" || alive.Load() {
		r.fatalf("want one narrow token, ended before init. Alive at init: %v. Got %+v", alive.Load(), tokens)
	}

	check(t, r.GitHub.AddNeighbour(t.Context(), neighbour("payroll", leaf)))
	check(t, r.GitHub.AddNeighbour(t.Context(), neighbour("outer", callOf("nested", "github.com/acme/payroll"))))
	r.do("open app-dev prying", "expect status 3 rpp/plan failure", "expect says 3 'Failed to download module'")
	for _, token := range r.GitHub.AppTokens() {
		if keptOutOfSight(r, token.Token); !token.Revoked {
			t.Error("a token outlived a download that failed")
		}
	}

	r.Traffic.Intercept(func(call traffic.Call) int {
		if call.Path == "/installation/token" {
			return http.StatusUnprocessableEntity
		}
		return 0
	})
	check(t, r.GitHub.AddNeighbour(t.Context(), neighbour("outer", leaf)))
	r.do("comment app-dev 3 'rpp plan'", "expect status 3 rpp/plan failure", "expect says 3 revoke")
}

// The code reads what a provider could: the clone's settings, and git's files in the engine's home.
func TestPlanFindsNoToken(t *testing.T) {
	t.Parallel()
	r := startAsGitHubCom(t, registryWith("allow: {modules: [github.com/acme]}")+withApp+"-- looks/app/main.tf --\n"+callOf("m", "git@github.com:acme/inner.git")+`
locals {
  places = [for place in split(" ", trimspace(file("places"))) : pathexpand(place)]
  texts  = flatten([for place in local.places : [for name in fileset(place, "{config,FETCH_HEAD,.git*,modules.json}") : file("${place}/${name}")]])
}
output "seen" {
  value = lower(join("", local.texts))
}
-- looks/app/places --
~ .terraform/modules/m/.git .terraform/modules
`, neighbour("inner", leaf))
	r.do("open app-dev looks", "expect status 1 rpp/plan success", "expect says 1 github.com/acme/inner.git")
	token := r.GitHub.AppTokens()[0]
	if keptOutOfSight(r, strings.ToLower(token.Token)); len(token.Repositories) > 0 {
		t.Errorf("the registry allows the whole organisation, and the token is for %v", token.Repositories)
	}
}

// git would take the workspace's folder for a repository, and obey its settings, perhaps while it has the token.
func TestCommittedGitSettingsAreIgnored(t *testing.T) {
	t.Parallel()
	t.Run("with the App", func(t *testing.T) { ignoresCommittedGitSettings(t, withApp, "success") })
	t.Run("without", func(t *testing.T) { ignoresCommittedGitSettings(t, "", "failure") })
}

func ignoresCommittedGitSettings(t *testing.T, app, status string) {
	t.Parallel()
	spy, reached := countingServer(t, "/")
	r := startAsGitHubCom(t, registryWith("allow: {modules: [github.com/acme/inner]}")+app+`-- bare/app/main.tf --
module "m" {
  source = "github.com/acme/inner"
}
-- bare/app/HEAD --
ref: refs/heads/main
-- bare/app/objects/keep --
-- bare/app/refs/keep --
-- bare/app/config --
[core]
  repositoryformatversion = 0
  bare = true
[url "`+spy+`/?"]
  insteadOf = https://github.com/
`, neighbour("inner", leaf))
	if r.do("open app-dev bare", "expect status 1 rpp/plan "+status); reached.Load() > 0 {
		t.Error("git obeyed the commit's settings")
	}
}

func TestModulesWithoutAToken(t *testing.T) {
	t.Parallel()
	public := neighbour("open", leaf)
	public.Public = true
	allowed := registryWith("allow: {modules: [github.com/acme]}")
	r := startAsGitHubCom(t, allowed+strings.Replace(allowed, "central/", "app/", 1)+withApp+
		"-- public/app/main.tf --\n"+callOf("m", "github.com/acme/open")+"-- private/app/main.tf --\n"+callOf("m", "github.com/acme/inner"),
		public, neighbour("inner", leaf))
	r.do("open app-dev public", "expect status 1 rpp/plan success", "open app-dev private", "expect status 2 rpp/plan failure", "publish app")
	r.GitHub.PermitApp(githubsim.Permissions{"members": "read"})
	r.do("comment app-dev 1 'rpp plan'", "expect status 1 rpp/plan success",
		"comment app-dev 2 'rpp plan'", "expect status 2 rpp/plan failure", "expect says 2 'no token for private modules'", "expect says 2 422")
}

func TestDryRunGetsTheBasesPrivateModules(t *testing.T) {
	t.Parallel()
	emulator, _ := countingServer(t, "/")
	r := startAsGitHubCom(t, withDryRun(emulator, "allow: {modules: [github.com/acme/inner]}")+strings.TrimPrefix(withApp, "pipeline:\n")+
		"-- repo/app/main.tf --\n"+callOf("m", "github.com/acme/inner"), neighbour("inner", leaf))
	r.do("open app-dev queue", "expect status 1 rpp/plan success", "! expect says 1 base-skipped")
	if tokens := r.GitHub.AppTokens(); len(tokens) != 2 || !tokens[1].Revoked {
		t.Errorf("got %+v", tokens)
	}
}
