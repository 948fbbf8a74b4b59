package policy

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/testenv"
)

var (
	app        = &registry.Workspace{Name: "app", Team: "storage", Repo: "acme/infra", Dir: "envs/app"}
	repository = fstest.MapFS{
		"envs/app/backend.tf": {Data: []byte("terraform {\n  backend \"s3\" {}\n}\n")},
		"envs/app/main.tf": {Data: []byte(`resource "terraform_data" "a" {}
resource "terraform_data" "ab" {}
data "aws_region" "here" {}
module "local" { source = "../../modules/queue" }
module "remote" { source = "acme/queue/aws" }
`)},
		"envs/app/a_override.tf":      {Data: []byte(`resource "terraform_data" "a" {}`)},
		"modules/queue/queue.tf.json": {Data: []byte("{\"resource\": {\"terraform_data\": {\n\"a\": {}}}}")},
	}
)

const smallPlan = `{"format_version": "1.2", "resource_changes": [{"address": "terraform_data.a", "name": "a"}, {"address": "terraform_data.gone"}]}`

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func try(t *testing.T, source string) (diag.List, error) {
	t.Helper()
	testenv.Tool(t, "conftest")
	return Test(t.Context(), []byte(smallPlan), repository, app, registry.Rules{"policy/main.rego": []byte("package main\n" + source)})
}

func TestFindings(t *testing.T) {
	t.Parallel()
	testenv.Tool(t, "conftest")
	found, err := Test(t.Context(), []byte(smallPlan), repository, app, registry.Rules{
		"policy/main.rego": []byte("\ufeffpackage main\r\n" + `deny contains sprintf("%s is short", [c.address]) if { some c in input.resource_changes; c.name == "a" }`),
		"policy/more/cost.rego": []byte(`package acme.cost
violation contains {"msg": "too dear", "rule": "cost limit", "address": "terraform_data.ab", "fix": "Spend less."}
warn_who contains {"msg": sprintf("%s %s %s %v %v", [w.name, w.team, w.repo, data.limit, data.more.limit]), "rule": 7} if w := data.rpp.workspace`),
		"policy/limits.yaml":      []byte("limit: 1"),
		"policy/more/limits.json": []byte("\ufeff" + `{"limit": 2}`),
		"policy/main_test.rego":   []byte("not loaded"),
		"semgrep/rule.yaml":       []byte("{not loaded"),
	})
	must(t, err)
	var got string
	for _, f := range found {
		got += fmt.Sprintf("%s|%s|%s|%s|%s|%s\n", f.Place, f.Severity, f.Check, f.Rule, f.Message, f.Fix)
	}
	if want := `envs/app/backend.tf:2|warning|policy|acme.cost.warn_who|app storage acme/infra 1 2|
envs/app/main.tf:1|error|policy|main|terraform_data.a is short|
envs/app/main.tf:2|error|policy|cost-limit|terraform_data.ab: too dear|Spend less.
`; got != want {
		t.Errorf("got:\n%swant:\n%s", got, want)
	}
}

func TestPlaces(t *testing.T) {
	places, err := newLocator([]byte(smallPlan), repository, app)
	must(t, err)
	for text, want := range map[string]string{
		"see acme.com: terraform_data.ab.":              "envs/app/main.tf:2",
		"'terraform_data.a[3].input' is wrong":          "envs/app/main.tf:1",
		"data.aws_region.here":                          "envs/app/main.tf:3",
		`module.local["x.y\"]"].terraform_data.a["k"]`:  "modules/queue/queue.tf.json:2",
		"module.local.terraform_data.gone":              "envs/app/main.tf:4",
		"module.remote[0].module.deep.terraform_data.a": "envs/app/main.tf:5",
		"terraform_data.gone, unlike terraform_data.a":  "envs/app/backend.tf:2",
		"no address": "envs/app/backend.tf:2",
	} {
		if got := places.find("", text).String(); got != want {
			t.Errorf("%s: at %s, want %s", text, got, want)
		}
	}
}

func TestWhatCannotRunIsNoPass(t *testing.T) {
	t.Parallel()
	for source, want := range map[string]string{
		"deny contains msg if {":                        "checks/policy/main.rego:2",
		`deny contains "x" if to_number("many") > 1`:    "to_number",
		`deny contains {"text": "x"}`:                   "msg",
		`denied contains "x"`:                           "no policy has a deny",
		"# a ` in a comment\ndeny[msg] if msg := `x`":   "main.rego:3: deny is not written as a set",
		"  deny[msg] if {\n    msg := `x`\n  }":         "main.rego:2: deny is not written as a set",
		"deny if input.format_version":                  "deny is not written as a set",
		`warn_old := "x" if input.format_version != ""`: "warn_old is not written as a set",
	} {
		if found, err := try(t, source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v and %v, want an error with %q", source, found, err, want)
		}
	}
}

func TestABodyMayReadARule(t *testing.T) {
	t.Parallel()
	found, err := try(t, "deny contains `x`\nwarn contains msg if {\n\tdeny[msg]\n}")
	if err != nil || len(found) != 2 {
		t.Errorf("got %v and %v", found, err)
	}
}

func TestRefusals(t *testing.T) {
	good := registry.Rules{"policy/a.rego": []byte("package main\ndeny contains \"x\" if false")}
	refuses := func(ctx context.Context, plan string, rules registry.Rules, want string) {
		t.Helper()
		if _, err := Test(ctx, []byte(plan), repository, app, rules); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	testenv.Tool(t, "conftest")
	refuses(t.Context(), smallPlan, registry.Rules{"policy/a.yaml": nil}, "there is no policy")
	refuses(t.Context(), smallPlan, registry.Rules{"policy/../a.rego": nil}, "lies outside")
	refuses(t.Context(), "{}", good, "show -json")
	late, cancel := context.WithTimeout(t.Context(), 0)
	defer cancel()
	refuses(late, smallPlan, good, "ran out of time")

	bin := t.TempDir()
	t.Setenv("PATH", bin)
	refuses(t.Context(), smallPlan, good, "not on PATH")
	must(t, os.WriteFile(filepath.Join(bin, "conftest"), []byte("#!/bin/sh\necho all good\n"), 0o700))
	refuses(t.Context(), smallPlan, good, "cannot be read")
}

func TestPoliciesHaveNoNetworkOrCredentials(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a policy reached the network") }))
	defer server.Close()
	if _, err := try(t, fmt.Sprintf(`deny contains "x" if http.send({"method": "GET", "url": %q})`, server.URL)); err == nil {
		t.Error("a failed request was read as a pass")
	}

	t.Setenv("AWS_SECRET_ACCESS_KEY", "made-up")
	found, err := try(t, `deny contains concat(" ", object.keys(opa.runtime().env))`)
	must(t, err)
	if text := found.String(); !strings.Contains(text, "HOME") || strings.Contains(text, "AWS_") {
		t.Errorf("the environment is %s", text)
	}
}
