package scaffold

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rpp-project/rpp/central"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/testenv"
)

const oneWorkspace = `teams: {a: {members: [a-dev, a-lead]}}
workspaces:
  app:
    {repo: acme/infra, dir: app, team: a, state: {bucket: state, key: app, region: us-east-1, kms_key: alias/a},
     roles: {plan: "arn:aws:iam::111111111111:role/plan", apply: "arn:aws:iam::111111111111:role/apply"}}
`

func TestChecksFollowTheRegistry(t *testing.T) {
	for checks, want := range map[string]struct{ inUse, advice string }{
		"{policy: off}":                    {"", "checks: {policy: block, semgrep: block}"},
		"{policy: advise}":                 {"policy", "checks: {semgrep: block}"},
		"{policy: block, semgrep: advise}": {"policy,semgrep", ""},
	} {
		dir, from := t.TempDir(), put(t, t.TempDir(), "r.yaml", given+oneWorkspace+"defaults: {checks: "+checks+"}\n")
		plan, found := Prepare(Options{Dir: dir, Registry: filepath.Join(from, "r.yaml"), Templates: central.Files})
		if plan == nil || !strings.Contains(found.String(), want.advice) || (want.advice == "") != (len(found) == 0) {
			t.Fatalf("%s: %s", checks, found)
		}
		must(t, plan.Write())
		if settings := get(dir, settingsFile); !strings.Contains(settings, "RPP_CHECKS="+want.inUse+"\n") {
			t.Errorf("%s:\n%s", checks, settings)
		}
	}
}

func TestTheStarterTurnsTheChecksOn(t *testing.T) {
	dir := t.TempDir()
	write(t, Options{Dir: dir})
	reg, found := registry.Load(filepath.Join(put(t, dir, registryFile, get(dir, registryFile)+strings.Replace(oneWorkspace, "acme/", "your-org/", 1)), registryFile))
	if reg == nil {
		t.Fatal(found)
	}
	if checks := reg.Find("app").Checks; checks.Policy != registry.Block || checks.Semgrep != registry.Block {
		t.Errorf("got %+v", checks)
	}
	if found := prepare(t, Options{Dir: dir}).OutOfStep().String(); !strings.Contains(found, "installation.env: error") {
		t.Errorf("the jobs would install no scanner, and that passed:\n%s", found)
	}
}

func TestInstallingAScanner(t *testing.T) {
	const content = "#!/bin/sh\n"
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, content) }))
	defer server.Close()
	dir, tools := t.TempDir(), t.TempDir()
	write(t, Options{Dir: dir})
	for _, name := range strings.Fields("bash curl dirname install mkdir mktemp rm sha256sum") {
		must(t, os.Symlink(testenv.Tool(t, name), filepath.Join(tools, name)))
	}
	right, wrong := fmt.Sprintf("%x", sha256.Sum256([]byte(content))), strings.Repeat("ab", 32)
	for _, c := range []struct {
		checks, pin, required string
		installs, fails       bool
	}{
		{"semgrep", right, "true", true, false}, {"", right, "true", false, false},
		{"semgrep", wrong, "true", false, true}, {"semgrep", wrong, "false", false, false},
	} {
		temp := t.TempDir()
		cmd := exec.Command("bash", filepath.Join(dir, "actions/scanners/install.sh"))
		cmd.Env = []string{
			"PATH=" + tools, "RUNNER_TEMP=" + temp, "RPP_CHECKS=" + c.checks, "REQUIRED=" + c.required,
			"OPENGREP_URL=" + server.URL, "OPENGREP_SHA256=" + c.pin,
		}
		output, err := cmd.CombinedOutput()
		_, missing := exec.LookPath(filepath.Join(temp, "rpp-tools/opengrep"))
		if (err != nil) != c.fails || (missing == nil) != c.installs {
			t.Errorf("%+v: %v, %v:\n%s", c, err, missing, output)
		}
	}
}

func TestSemgrepIsNotInstalledFromAnotherWheel(t *testing.T) {
	dir, tools, wheels, temp := t.TempDir(), t.TempDir(), t.TempDir(), t.TempDir()
	write(t, Options{Dir: dir})
	for _, name := range strings.Fields("bash cmp cp dirname ln mkdir python3") {
		must(t, os.Symlink(testenv.Tool(t, name), filepath.Join(tools, name)))
	}
	put(t, wheels, "semgrep-1.185.0-py3-none-any.whl", "not the pinned wheel")
	cmd := exec.Command("bash", filepath.Join(dir, "actions/scanners/install.sh"))
	cmd.Env = []string{
		"PATH=" + tools, "HOME=" + temp, "RUNNER_TEMP=" + temp, "RUNNER_TOOL_CACHE=" + t.TempDir(), "RPP_CHECKS=semgrep", "REQUIRED=true",
		"PIP_CONFIG_FILE=" + os.DevNull, "PIP_NO_INDEX=1", "PIP_FIND_LINKS=" + wheels,
	}
	output, err := cmd.CombinedOutput()
	_, missing := os.Lstat(filepath.Join(temp, "rpp-tools/semgrep"))
	if err == nil || missing == nil || !strings.Contains(string(output), "DO NOT MATCH THE HASHES") {
		t.Errorf("%v, %v:\n%s", err, missing, output)
	}
}
