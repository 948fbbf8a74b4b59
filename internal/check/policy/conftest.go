package policy

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/sandbox"
)

const (
	workspaceFile    = "workspace.json"
	maxComplaintSize = 4 << 10
)

// With --no-fail, a bad exit status always means that conftest could not run. Without --show-builtin-errors, a rule
// whose function fails would pass. The plan comes on the standard input, so its secrets touch no disk.
var arguments = []string{
	"test", "--policy", policyFolder, "--data", policyFolder, "--data", workspaceFile, "--all-namespaces",
	"--show-builtin-errors", "--no-fail", "--no-color", "--output", "json", "--parser", "json", "-",
}

// workspaceData is data.rpp.workspace.
type workspaceData struct {
	Name registry.WorkspaceName `json:"name"`
	Team registry.TeamName      `json:"team"`
	Repo registry.Repo          `json:"repo"`
	Dir  string                 `json:"dir"`
}

// conftest runs in a folder that holds only the central files, with no network and nothing of the job's environment.
func conftest(ctx context.Context, plan []byte, files map[string][]byte, ws *registry.Workspace) ([]result, error) {
	program, err := exec.LookPath("conftest")
	if err != nil {
		return nil, cannotRun("Install it: see https://www.conftest.dev/install/.", "conftest is not on PATH")
	}
	folder, err := os.MkdirTemp("", "rpp-policy-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	if err := fill(folder, files, ws); err != nil {
		return nil, fmt.Errorf("writing the policies for conftest: %w", err)
	}

	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	report, complaint := &capped{limit: maxReportSize}, &capped{limit: maxComplaintSize}
	err = sandbox.Spec{
		Program: program, Env: map[string]string{"HOME": folder, "PATH": os.Getenv("PATH")},
		Read: append(sandbox.Tools(), folder), Network: sandbox.NoNetwork(),
	}.Run(ctx, sandbox.Call{Args: arguments, Dir: folder, Stdin: bytes.NewReader(plan), Stdout: report, Stderr: complaint})
	switch {
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return nil, cannotRun("Look for a policy that compares every resource with every other, or split the workspace.",
			"conftest ran out of time: the limit is %.0f minutes", timeLimit.Minutes())
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil:
		return nil, cannotRun("Correct "+policyFolder+" in the central repository, try it with `conftest verify`, and publish the registry.",
			"conftest failed (%v): %s", err, complaint.wholeLines())
	case report.cut:
		return nil, cannotRun("Shorten the policies' messages.", "conftest's report is over %d MiB", maxReportSize>>20)
	}
	return readReport(report.kept)
}

func fill(folder string, files map[string][]byte, ws *registry.Workspace) error {
	for name, content := range files {
		name = filepath.Join(folder, name)
		if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(name, content, 0o600); err != nil {
			return err
		}
	}
	data, err := json.Marshal(map[string]map[string]workspaceData{"rpp": {"workspace": {ws.Name, ws.Team, ws.Repo, ws.OwnDir()}}})
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(folder, workspaceFile), data, 0o600)
}

func readReport(report []byte) ([]result, error) {
	var results []result
	if err := json.Unmarshal(report, &results); err != nil {
		return nil, cannotRun("Use the version of conftest that the central action installs.", "conftest's report cannot be read: %v", err)
	}
	if !slices.ContainsFunc(results, result.ranARule) {
		return nil, cannotRun(addAPolicy, "no policy has a deny, violation or warn rule")
	}
	return results, nil
}

// capped keeps the start of a stream.
type capped struct {
	limit int
	kept  []byte
	cut   bool
}

func (c *capped) Write(data []byte) (int, error) {
	room := c.limit - len(c.kept)
	c.cut = c.cut || len(data) > room
	c.kept = append(c.kept, data[:min(room, len(data))]...)
	return len(data), nil
}

// wholeLines leaves out a line that was cut: half of a secret would not be recognised and hidden.
func (c *capped) wholeLines() string {
	if !c.cut {
		return strings.TrimSpace(string(c.kept))
	}
	return string(c.kept[:bytes.LastIndexByte(c.kept, '\n')+1]) + "(the rest is too long to show)"
}
