package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rpp-project/rpp/examples"
	"github.com/rpp-project/rpp/internal/lab"
)

func TestScenarios(t *testing.T) {
	t.Parallel()
	files, err := filepath.Glob("scenarios/*.txtar")
	if len(files) == 0 {
		t.Fatal("found no scenario", err)
	}
	for _, file := range files {
		t.Run(strings.TrimSuffix(filepath.Base(file), ".txtar"), func(t *testing.T) {
			t.Parallel()
			text, err := os.ReadFile(file)
			check(t, err)
			scenario := overBase(t, file, string(text))
			if n := len(scenario.Lines); n == 0 || !scenario.Lines[n-1].Expectation {
				t.Fatalf("%s must end with an expectation", file)
			}
			play(t, scenario, lab.Options{})
		})
	}
}

func TestDemo(t *testing.T) {
	t.Parallel()
	r := play(t, parse(t, examples.DemoName, string(examples.Demo)), lab.Options{})

	// Without this, a run for OpenTofu could pass on Terraform.
	state, err := r.State("storage-prod")
	check(t, err)
	cmd := exec.Command(engineProgram, "version", "-json")
	cmd.Env = append(os.Environ(), "CHECKPOINT_DISABLE=1")
	version, err := cmd.Output()
	check(t, err)
	var wrote, wanted struct {
		Version string `json:"terraform_version"`
	}
	check(t, json.Unmarshal(state.Body, &wrote))
	check(t, json.Unmarshal(version, &wanted))
	if wrote != wanted {
		t.Errorf("version %s wrote the state, and %s is %s", wrote.Version, engineProgram, wanted.Version)
	}
}
