package policy

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rpp-project/rpp/central"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/testenv"
)

func shipped(t testing.TB) registry.Rules {
	t.Helper()
	names, err := fs.Glob(central.Files, policyFolder+"/*")
	must(t, err)
	rules := registry.Rules{}
	for _, name := range names {
		rules[strings.TrimPrefix(name, "checks/")], err = central.Files.ReadFile(name)
		must(t, err)
	}
	return rules
}

func output(t *testing.T, dir string, env []string, program string, args ...string) []byte {
	t.Helper()
	var complaint strings.Builder
	command := exec.CommandContext(t.Context(), testenv.Tool(t, program), args...)
	command.Dir, command.Env, command.Stderr = dir, env, &complaint
	out, err := command.Output()
	if err != nil {
		t.Fatalf("%s %s: %v\n%s%s", program, args[0], err, out, &complaint)
	}
	return out
}

func TestShippedPoliciesPassTheirOwnTests(t *testing.T) {
	t.Parallel()
	out := output(t, "../../../central", nil, "conftest", "verify", "--policy", policyFolder, "--data", policyFolder,
		"--strict", "--show-builtin-errors", "--no-color")
	if summary := strings.TrimSpace(string(out)); strings.HasPrefix(summary, "0 tests") {
		t.Error(summary)
	}
}

func TestShippedPoliciesOnARealPlan(t *testing.T) {
	t.Parallel()
	testenv.Tool(t, "conftest")
	providers, moto, dir := testenv.Installed(t, "plugins"), testenv.Moto(t), t.TempDir()
	code, err := os.ReadFile("testdata/faults.tf")
	must(t, err)
	must(t, os.WriteFile(filepath.Join(dir, "faults.tf"), code, 0o600))
	env := append(testenv.MotoProxy(moto), "HOME="+dir, "CHECKPOINT_DISABLE=1", "AWS_EC2_METADATA_DISABLED=true",
		"AWS_ENDPOINT_URL="+moto, "AWS_ACCESS_KEY_ID=test", "AWS_SECRET_ACCESS_KEY=test")
	output(t, dir, env, "terraform", "init", "-plugin-dir="+providers)
	output(t, dir, env, "terraform", "plan", "-out=plan")
	plan := output(t, dir, env, "terraform", "show", "-json", "plan")

	found, err := Test(t.Context(), plan, os.DirFS(dir), &registry.Workspace{Dir: "."}, shipped(t))
	must(t, err)
	var got, want []string
	for _, finding := range found {
		got = append(got, fmt.Sprintf("%s %s %s", finding.Place, finding.Severity, finding.Rule))
	}
	for i, line := range strings.Split(string(code), "\n") {
		if _, expected, ok := strings.Cut(line, "{ # "); ok {
			want = append(want, fmt.Sprintf("faults.tf:%d %s", i+1, expected))
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("want:\n%s\ngot:\n%s", strings.Join(want, "\n"), found)
	}
}

func BenchmarkTenThousandResources(b *testing.B) {
	testenv.Tool(b, "conftest")
	var changes, blocks []string
	for i := range 10_000 {
		changes = append(changes, fmt.Sprintf(`{"address": "aws_sqs_queue.q%d", "mode": "managed", "type": "aws_sqs_queue", "name": "q%[1]d",
			"change": {"actions": ["create"], "after": {%s"tags": null}, "after_unknown": {"tags_all": true}}}`, i, attributes))
		blocks = append(blocks, fmt.Sprintf(`{"address": "aws_sqs_queue.q%d", "provider_config_key": "aws"}`, i))
	}
	plan := fmt.Appendf(nil, `{"format_version": "1.2", "resource_changes": [%s], "configuration": {"root_module": {"resources": [%s]}}}`,
		strings.Join(changes, ","), strings.Join(blocks, ","))
	for b.Loop() {
		found, err := Test(b.Context(), plan, repository, app, shipped(b))
		if err != nil || len(found) != len(changes) {
			b.Fatal(len(found), err)
		}
	}
}

// attributes brings a resource to about 2 kB.
var attributes = func() (text string) {
	for i := range 50 {
		text += fmt.Sprintf(`"attribute_%d": "a value of a usual size", `, i)
	}
	return text
}()
