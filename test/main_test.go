package e2e

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

var (
	// rpp is the path of the binary under test.
	rpp string
	// engine is that of every workspace that names none.
	engine = cmp.Or(os.Getenv("RPP_TEST_ENGINE"), "terraform")
	// engineProgram is its name on PATH.
	engineProgram = map[string]string{"terraform": "terraform", "opentofu": "tofu"}[engine]
)

func TestMain(m *testing.M) {
	if err := buildAndRun(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func buildAndRun(m *testing.M) error {
	if engineProgram == "" {
		return fmt.Errorf("RPP_TEST_ENGINE is %q: use terraform or opentofu", engine)
	}
	dir, err := os.MkdirTemp("", "rpp-e2e-")
	if err != nil {
		return err
	}
	rpp = filepath.Join(dir, "rpp")
	defer os.RemoveAll(dir) //nolint:errcheck // A leftover folder is no failure of rpp.
	if output, err := exec.Command("go", "build", "-o", rpp, "../cmd/rpp").CombinedOutput(); err != nil {
		return fmt.Errorf("building rpp: %w\n%s", err, output)
	}
	m.Run()
	return nil
}
