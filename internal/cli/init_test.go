package cli

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestInit(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "central")
	want := func(flags string, status int, text string) {
		t.Helper()
		var out bytes.Buffer
		if got := Main(append([]string{"init", dir}, strings.Fields(flags)...), &out, &out); got != status || !strings.Contains(out.String(), text) {
			t.Errorf("%q: want status %d and %q, got %d:\n%s", flags, status, text, got, &out)
		}
	}
	want("--owners platform", exitUsage, "@ORGANISATION/TEAM")
	want("--check --format json", exitFailed, `"action": "create"`)
	if _, err := os.Stat(dir); err == nil {
		t.Error("--check wrote files")
	}
	want("", exitGood, "FILL IN")
	if err := os.WriteFile(filepath.Join(dir, ".github/zizmor.yml"), []byte("rules: {}\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	want("", exitGood, "skipped .github/zizmor.yml")
}

func TestOtherCommandsRecogniseWhatInitWrote(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("AWS_ENDPOINT_URL", "http://127.0.0.1:0")
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	const unfilled = "error: pipeline still has the starter's account, bucket, owner_id, release, repo"
	for _, step := range []struct {
		line   string
		status int
		text   string
	}{
		{"init", exitUsage, "name the central repository's folder"},
		{"init central", exitGood, "FILL IN"},
		{"iam --registry central/registry.yaml", exitFailed, unfilled},
		{"registry publish --registry central/registry.yaml", exitFailed, unfilled},
		{"registry validate --registry central", exitUsage, "its registry is central/registry.yaml"},
	} {
		var out bytes.Buffer
		if got := Main(strings.Fields(step.line), &out, &out); got != step.status || !strings.Contains(out.String(), step.text) {
			t.Errorf("%s: want status %d and %q, got %d:\n%s", step.line, step.status, step.text, got, &out)
		}
	}
	if _, err := os.Stat("iam"); err == nil {
		t.Error("iam wrote files for the starter")
	}
}
