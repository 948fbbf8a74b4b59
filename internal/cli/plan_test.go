package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestCompletion(t *testing.T) {
	registry := filepath.Join(t.TempDir(), "registry.yaml")
	if err := os.WriteFile(registry, []byte(checkRegistry), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct {
		args   []string
		status int
		want   string
	}{
		{[]string{"__complete", "plan", "--registry", registry, ""}, exitGood, "storage-prod\tprod"},
		{[]string{"completion", "bash"}, exitGood, "__start_rpp"},
		{[]string{"completion", "bogus"}, exitUsage, "bogus"},
		{[]string{"completion"}, exitUsage, "zsh"},
	} {
		var out strings.Builder
		if got := Main(test.args, &out, &out); got != test.status || !strings.Contains(out.String(), test.want) {
			t.Errorf("%q: exit %d, want %d and %q in:\n%s", test.args, got, test.status, test.want, &out)
		}
	}
}
