package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rpp-project/rpp/internal/version"
)

// outputOf runs a program that must succeed, and gives its standard output.
func outputOf(t *testing.T, dir, program string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, out, &stderr)
	}
	return string(out)
}

func TestVersion(t *testing.T) {
	t.Parallel()
	var build struct{ Version string }
	check(t, json.Unmarshal([]byte(outputOf(t, ".", rpp, "version", "--format", "json")), &build))
	if build.Version != version.Number {
		t.Errorf("the version is %q", build.Version)
	}
}

func TestCompletion(t *testing.T) {
	t.Parallel()
	for _, shell := range []string{"bash", "zsh", "fish"} {
		contains(t, shell, outputOf(t, ".", rpp, "completion", shell), "__complete")
	}
	dir := t.TempDir()
	_, text, _ := strings.Cut(registryWith("approvals: 1"), "\n")
	check(t, os.WriteFile(filepath.Join(dir, "registry.yaml"), []byte(text), 0o600))
	contains(t, "the offer", outputOf(t, dir, rpp, "__complete", "check", "--registry", "registry.yaml", "--workspace", ""), "app\tapp", "dns\tdns")
}
