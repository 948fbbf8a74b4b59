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

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/testenv"
)

const bad = "output \"a\" { value = \"BAD\" }\n"

var testRules = registry.Rules{
	"semgrep/bad.yaml":      []byte(`rules: [{id: bad, languages: [hcl], pattern: '"BAD"', severity: HIGH, message: "is\nbad", metadata: {fix: Mend it.}}]`),
	"semgrep/odd.JSON":      []byte(`{"rules": [{"id": "odd", "languages": ["hcl"], "pattern-regex": "ODD", "severity": "MEDIUM", "message": "odd", "metadata": {"fix": [1]}}]}`),
	"semgrep/bad.test.yaml": []byte("an: example"), "semgrep/bad.json": []byte("{}"), "policy/data.yaml": []byte("no: rule"),
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// onlyProgram makes a program the only scanner on PATH, linked from the job's own folder as the central action does.
func onlyProgram(t *testing.T, name, path string) {
	t.Helper()
	job := t.TempDir()
	bin := filepath.Join(job, "rpp-tools")
	must(t, os.Mkdir(bin, 0o700))
	must(t, os.Symlink(path, filepath.Join(bin, name)))
	t.Setenv("RUNNER_TEMP", job)
	t.Setenv("PATH", bin+":/usr/bin:/bin")
}

// standIn puts a shell script in a scanner's place.
func standIn(t *testing.T, name, script string) {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(path, []byte("#!/bin/sh\n"+script), 0o700))
	onlyProgram(t, name, path)
}

func scanRoot(ctx context.Context, files map[string]string, rules registry.Rules) (diag.List, error) {
	return Scan(ctx, tree(files), &registry.Workspace{Dir: ".", Engine: registry.Terraform}, rules)
}

func summary(found diag.List) string {
	var lines strings.Builder
	for _, finding := range found {
		fmt.Fprintln(&lines, finding.Place, finding.Severity, finding.Rule)
	}
	return lines.String()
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

func TestNothingHidesCodeFromSemgrep(t *testing.T) {
	onlyProgram(t, "semgrep", testenv.Tool(t, "semgrep"))
	files := map[string]string{
		"other/main.tf": bad, "app/unused.tfvars": `a = "BAD"`,
		"app/main.tf": "\ufefflocals {\r\n  a = \"BAD\" # nosemgrep\r\n  b = \"ODD\"\r\n  // nosem: bad\r\n  c = \"BAD\"\r\n}\r\n",
		"app/calls.tf": call("a", `"../tests/a"`) + call("b", "var.where") + call("c", `"acme/vpc/aws"`) + call("d", "var.unset") +
			"variable \"where\" { default = \"../computed\" }\nvariable \"unset\" {}\n",
		"tests/a/main.tf": bad + call("b", `"../../vendor/b"`), "vendor/b/main.tofu": bad + call("a", `"../../tests/a"`), "computed/main.tf": bad,
		"app/large.tf": bad + strings.Repeat("# "+strings.Repeat("x", 1000)+"\n", 1100), "app/empty.tf": "",
		"app/link.tf": "-> ../shared/code.txt", "shared/code.txt": bad,
		"app/x.auto.tfvars": `a = "BAD"`, "vars/prod": `a = "BAD"`,
		"app/made.tf.json": "{}", "app/made2.tofu.json": "{}", "app/broken.tf": "locals {\n  a = \"BAD\" hunter2 ]",
	}
	for i, folder := range []string{".hidden", "build", "node_modules", "test"} {
		files[folder+"/main.tf"] = bad
		files["app/calls.tf"] += call(fmt.Sprint("m", i), `"../`+folder+`"`)
	}
	for _, folder := range []string{"", "app/", "tests/", "tests/a/"} {
		files[folder+".semgrepignore"], files[folder+".gitignore"] = "*\n", "*\n"
	}
	const want = `.hidden/main.tf:1 error bad
app/broken.tf:2 error not-scanned
app/calls.tf:4 error not-scanned
app/large.tf:1 error bad
app/made.tf.json:1 error json-not-scanned
app/made2.tofu.json:1 error json-not-scanned
app/main.tf:2 error bad
app/main.tf:3 warning odd
app/main.tf:5 error bad
app/x.auto.tfvars:1 error bad
build/main.tf:1 error bad
computed/main.tf:1 error bad
node_modules/main.tf:1 error bad
shared/code.txt:1 error bad
test/main.tf:1 error bad
tests/a/main.tf:1 error bad
vars/prod:1 error bad
vendor/b/main.tofu:1 error bad
`
	found, err := Scan(t.Context(), tree(files), &registry.Workspace{Dir: "app", Engine: registry.OpenTofu, VarFiles: []string{"../vars/prod"}}, testRules)
	must(t, err)
	for _, finding := range found {
		if finding.Fix == "" || finding.Rule == "bad" && (finding.Message != "is bad" || finding.Fix != "Mend it." || finding.EndLine != finding.Line) {
			t.Errorf("%#v", finding)
		}
	}
	if summary(found) != want || strings.Contains(found.String(), "hunter2") {
		t.Errorf("%s\n%s", summary(found), found)
	}
}

func TestSemgrepNamesARuleThatDoesNotLoad(t *testing.T) {
	onlyProgram(t, "semgrep", testenv.Tool(t, "semgrep"))
	_, err := scanRoot(t.Context(), map[string]string{"main.tf": bad}, registry.Rules{"semgrep/a.yaml": []byte("[")})
	if err == nil || !strings.Contains(err.Error(), "checks/semgrep/a.yaml") {
		t.Errorf("got %v", err)
	}
}

// The script also stands for what no small input makes Semgrep do: skip a file, or give up on a rule.
func TestOpengrepIsConfinedAndItsGapsAreReported(t *testing.T) {
	standIn(t, "opengrep", `case "$*" in *--metrics*) exit 2; esac
[ -z "$AWS_SECRET_ACCESS_KEY" ] && ! touch written && touch "$HOME/settings" || exit 2
echo '{"results": [{"check_id": "bad", "path": "main.tf", "start": {"line": 1}, "extra": {"severity": "ERROR"}}],
  "errors": [{"type": "Timeout", "path": "slow.tf", "rule_id": "bad"}], "paths": {"scanned": ["main.tf", "slow.tf"]}}'`)
	t.Setenv("AWS_SECRET_ACCESS_KEY", "dummy")
	found, err := scanRoot(t.Context(), map[string]string{"main.tf": bad, "skipped.tf": "# a", "slow.tf": "# b"}, testRules)
	if err != nil || summary(found) != "main.tf:1 error bad\nskipped.tf:1 error not-scanned\nslow.tf:1 error not-scanned\n" {
		t.Errorf("%v:\n%s", err, found)
	}
}

func TestCouldNotRun(t *testing.T) {
	for want, c := range map[string]struct {
		program, script string
		rules           registry.Rules
		limit           time.Duration
	}{
		"neither opengrep nor semgrep": {"other", "", testRules, time.Minute},
		"no Semgrep rules":             {"semgrep", "", registry.Rules{"policy/a.yaml": nil}, time.Minute},
		"gave no report":               {"semgrep", "", testRules, time.Minute},
		"ran out of time":              {"semgrep", "exec sleep 60", testRules, 200 * time.Millisecond},
		"new needs a later version": {"semgrep", `echo '{"results": [], "errors": [{"type": ["IncompatibleRule", {}],
			"rule_id": "new", "message": "needs a later version"}]}'`, testRules, time.Minute},
	} {
		standIn(t, c.program, c.script)
		ctx, cancel := context.WithTimeout(t.Context(), c.limit)
		_, err := scanRoot(ctx, map[string]string{"main.tf": bad}, c.rules)
		if cancel(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}
