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
