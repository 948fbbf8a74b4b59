// Package testenv finds the real programs that tests run.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Tool gives the path of a program on PATH.
func Tool(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, name)
	}
	return path
}

// Installed gives the path of something that `make tools` installs, such as "plugins", the provider mirror.
func Installed(t testing.TB, relative string) string {
	t.Helper()
	tools := os.Getenv("RPP_TOOLS")
	path := filepath.Join(tools, relative)
	if _, err := os.Stat(path); tools == "" || err != nil {
		Missing(t, relative)
	}
	return path
}

// Missing ends a test that lacks a tool. It skips on a developer's machine and fails in CI.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf("%s is missing: `make tools` installs it", what)
	}
	t.Skipf("%s is missing: `make tools` installs it", what)
}
