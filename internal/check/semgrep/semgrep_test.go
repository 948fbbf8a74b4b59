//go:build linux

package semgrep

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/rpp-project/rpp/internal/registry"
)

const bad = "output \"a\" { value = \"BAD\" }\n"

var testRules = registry.Rules{
	"semgrep/bad.yaml":      []byte(`rules: [{id: bad, pattern-regex: BAD, severity: HIGH, message: "is\nbad", metadata: {fix: Mend it.}}]`),
	"semgrep/odd.JSON":      []byte(`{"rules": [{"id": "odd", "pattern-regex": "ODD", "severity": "MEDIUM", "message": "odd", "metadata": {"fix": [1]}}]}`),
	"semgrep/bad.test.yaml": []byte("an: example"), "semgrep/bad.json": []byte("{}"), "policy/data.yaml": []byte("no: rule"),
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func install(t *testing.T, name string) {
	t.Helper()
	self, err := os.Executable()
	must(t, err)
	dir := t.TempDir()
	must(t, os.Symlink(self, filepath.Join(dir, name)))
	t.Setenv("PATH", dir)
	t.Setenv("AWS_SECRET_ACCESS_KEY", "dummy")
}

// tree makes a link of any content that starts with an arrow.
func tree(files map[string]string) fs.FS {
	code := fstest.MapFS{}
	for name, content := range files {
		code[name] = &fstest.MapFile{Data: []byte(content)}
		if target, isLink := strings.CutPrefix(content, "-> "); isLink {
			code[name] = &fstest.MapFile{Data: []byte(target), Mode: fs.ModeSymlink}
		}
	}
	return code
}

func call(name, source string) string {
	return fmt.Sprintf("module %q { source = %s }\n", name, source)
}

func TestScan(t *testing.T) {
	code := tree(map[string]string{
		".semgrepignore": "app/", "app/.semgrepignore": "main.tf", "other/main.tf": bad, "app/unused.tfvars": `a = "BAD"`,
		"app/main.tf": "\ufefflocals {\r\n  a = \"BAD\" # nosemgrep\r\n  b = \"ODD\"\r\n}\r\n",
		"app/calls.tf": call("a", `"../tests/a"`) + call("b", "var.where") + call("c", `"acme/vpc/aws"`) + call("d", "var.unset") +
			"variable \"where\" { default = \"../computed\" }\nvariable \"unset\" {}\n",
		"tests/a/main.tf": bad + call("b", `"../../vendor/b"`), "vendor/b/main.tofu": bad + call("a", `"../../tests/a"`), "computed/main.tf": bad,
		"app/large.tf": bad + strings.Repeat("# padding\n", 110_000), "app/empty.tf": "",
		"app/link.tf": "-> ../shared/code.txt", "shared/code.txt": bad,
		"app/x.auto.tfvars": `a = "BAD"`, "vars/prod": `a = "BAD"`,
		"app/made.tf.json": "{}", "app/broken.tf": "locals {",
		"app/skipped.tf": "# SKIPPED", "app/unparsed.tf": "\n# UNPARSED hunter2", "app/slow.tf": "# SLOW",
	})
	const want = `app/broken.tf:1 error not-scanned
app/calls.tf:4 error not-scanned
app/large.tf:1 error bad
app/made.tf.json:1 error json-not-scanned
app/main.tf:2 error bad
app/main.tf:3 warning odd
app/skipped.tf:1 error not-scanned
app/slow.tf:1 error not-scanned
app/unparsed.tf:2 error not-scanned
app/x.auto.tfvars:1 error bad
computed/main.tf:1 error bad
shared/code.txt:1 error bad
tests/a/main.tf:1 error bad
vars/prod:1 error bad
vendor/b/main.tofu:1 error bad
`
	for _, program := range programs {
		install(t, program.name)
		found, err := Scan(t.Context(), code, &registry.Workspace{Dir: "app", Engine: registry.OpenTofu, VarFiles: []string{"../vars/prod"}}, testRules)
		must(t, err)
		var got strings.Builder
		for _, finding := range found {
			fmt.Fprintln(&got, finding.Place, finding.Severity, finding.Rule)
			if finding.Fix == "" || finding.Rule == "bad" && (finding.Message != "is bad" || finding.Fix != "Mend it." || finding.EndLine != finding.Line) {
				t.Errorf("%s: %#v", program.name, finding)
			}
		}
		if got.String() != want || strings.Contains(found.String(), "hunter2") {
			t.Errorf("%s:\n%s\n%s", program.name, &got, found)
		}
	}
}

func TestCouldNotRun(t *testing.T) {
	for want, c := range map[string]struct {
		program, code string
		rules         registry.Rules
	}{
		"neither opengrep nor semgrep":            {"other", bad, testRules},
		"no Semgrep rules":                        {"semgrep", bad, registry.Rules{"policy/a.yaml": nil}},
		"Invalid YAML file checks/semgrep/a.yaml": {"semgrep", bad, registry.Rules{"semgrep/a.yaml": []byte("[")}},
		"gave no report":                          {"opengrep", "# SILENT", testRules},
		"new needs a later version":               {"opengrep", "# OLD", testRules},
		"ran out of time":                         {"opengrep", "# HANG", testRules},
	} {
		install(t, c.program)
		limit := time.Minute
		if c.code == "# HANG" {
			limit = 200 * time.Millisecond
		}
		ctx, cancel := context.WithTimeout(t.Context(), limit)
		_, err := Scan(ctx, tree(map[string]string{"main.tf": c.code}), &registry.Workspace{Dir: ".", Engine: registry.Terraform}, c.rules)
		if cancel(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}
