package doctor

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rpp-project/rpp/central"
	"github.com/rpp-project/rpp/internal/caller"
	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/lab/githubsim"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/scaffold"
)

type rulesOf = map[string]githubsim.ActionRules

// site is a GitHub with a team's repository, and a central one as `rpp init` writes it. The zero value is sound.
type site struct {
	// pipeline holds more of the registry's fields, each with a comma after it.
	pipeline              string
	host, version         string
	ofCentral, ofTheTeam  string
	rules                 rulesOf
	edit                  func(file, text string) string
	forbidden             string
	ofPerson, archived    bool
	tokenless, lacksFiles bool
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (s site) install(t *testing.T) (reg *registry.Registry, dir string) {
	file, dir := filepath.Join(t.TempDir(), "registry.yaml"), t.TempDir()
	must(t, os.WriteFile(file, []byte(`version: 1
pipeline: {`+s.pipeline+` repo: acme/rpp, owner_id: 1, account: "999999999999", region: us-east-1, bucket: acme-records,
  release: {url: "http://127.0.0.1:1/rpp.tar.gz", sha256: `+strings.Repeat("ab", 32)+`}}
teams: {app: {members: [app-dev, app-lead]}}
workspaces:
  app:
    repo: acme/infra
    dir: app
    team: app
    state: {bucket: acme-state, key: app.tfstate, region: us-east-1, kms_key: alias/state}
    roles: {plan: "arn:aws:iam::111111111111:role/app-plan", apply: "arn:aws:iam::111111111111:role/app-apply"}
`), 0o600))
	reg, problems := registry.Load(file)
	plan, more := scaffold.Prepare(scaffold.Options{Templates: central.Files, Dir: dir, Registry: file})
	if reg == nil || plan == nil {
		t.Fatal(problems, more)
	}
	must(t, plan.Write())
	return reg, dir
}

func (s site) serve(t *testing.T, dir string) string {
	mux, settings := http.NewServeMux(), &githubsim.Administration{}
	settings.Set(s.version, s.rules)
	settings.Register(mux)
	mux.HandleFunc("GET /api/v3/repos/acme/{name}", func(w http.ResponseWriter, r *http.Request) {
		name, owner := r.PathValue("name"), "Organization"
		if s.ofPerson {
			owner = "User"
		}
		visibility := cmp.Or(map[string]string{"rpp": s.ofCentral, "infra": s.ofTheTeam}[name], "private")
		fmt.Fprintf(w, `{"full_name":"acme/%s","html_url":"https://%s/acme/%[1]s","visibility":%[3]q,"archived":%t,"default_branch":"main","owner":{"type":%q}}`,
			name, cmp.Or(s.host, "github.com"), visibility, s.archived && name == "infra", owner)
	})
	mux.HandleFunc("GET /api/v3/repos/acme/{name}/contents/{file...}", func(w http.ResponseWriter, r *http.Request) {
		file := r.PathValue("file")
		if r.PathValue("name") == "infra" && file == caller.Path {
			file = "caller/rpp.yml"
		}
		text, err := os.ReadFile(filepath.Join(dir, file))
		if err != nil || s.lacksFiles && strings.HasPrefix(file, "actions/setup/") {
			http.NotFound(w, r)
			return
		} else if s.edit != nil {
			text = []byte(s.edit(file, string(text)))
		}
		fmt.Fprintf(w, `{"type":"file","encoding":"base64","content":%q}`, base64.StdEncoding.EncodeToString(text))
	})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if s.forbidden != "" && strings.HasSuffix(r.URL.Path, s.forbidden) {
			http.Error(w, `{"message":"Forbidden"}`, http.StatusForbidden)
			return
		}
		mux.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return server.URL + "/api/v3"
}

func (s site) options(t *testing.T, only ...Check) Options {
	reg, dir := s.install(t)
	options := Options{Registry: reg, GitHubURL: s.serve(t, dir), GitHubToken: "token", Only: only}
	if s.tokenless {
		options.GitHubToken = ""
	}
	return options
}

func (s site) report(t *testing.T, only ...Check) Report {
	report, err := Run(t.Context(), s.options(t, only...))
	must(t, err)
	return report
}

func (s site) findings(t *testing.T, only ...Check) diag.List {
	return s.report(t, only...).Diagnostics
}

// replacing edits one file of a site.
func replacing(file, from, to string) func(string, string) string {
	return func(name, text string) string {
		if name != file {
			return text
		}
		return strings.Replace(text, from, to, 1)
	}
}
