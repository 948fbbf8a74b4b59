package semgrep

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/sandbox"
)

const scanTimeout = 10 * time.Minute

// program is opengrep or semgrep.
type program struct {
	name, path string
	// flags are those that the other would reject.
	flags []string
}

// programs is in order of preference. The central action installs Semgrep, so Opengrep is there only by choice.
var programs = []program{{name: "opengrep"}, {name: "semgrep", flags: []string{"--metrics=off"}}}

var scanFlags = []string{
	"scan", "--json", "--disable-version-check", "--no-rewrite-rule-ids", "--disable-nosem", "--no-git-ignore",
	// Zero lifts the limit on a file's size, and on how many rules may time out before the rest are dropped.
	"--max-target-bytes=0", "--timeout=30", "--timeout-threshold=0",
}

func findProgram() (program, error) {
	for _, candidate := range programs {
		if path, err := exec.LookPath(candidate.name); err == nil {
			candidate.path = path
			return candidate, nil
		}
	}
	return program{}, diag.Errorf(diag.Place{}, "neither opengrep nor semgrep is on PATH").WithFix("Install Semgrep, as with `pipx install semgrep`. " +
		"For the pipeline, run `rpp init .` in the central repository, and read the log of the step that installs the scanners.")
}

// python lists the interpreter that the program's virtual environment links to, and its libraries. It need not be on
// PATH, as after an install by pipx or uv.
func (p program) python() []string {
	script, err := filepath.EvalSymlinks(p.path)
	if err != nil {
		return nil
	}
	python, err := filepath.EvalSymlinks(filepath.Join(filepath.Dir(script), "python3"))
	if err != nil {
		return nil
	}
	return []string{python, filepath.Join(python, "../../lib"), filepath.Join(python, "../../lib64")}
}

// scan runs the program on the private folder.
func (p program) scan(ctx context.Context, dir string) (*report, error) {
	code, rules, home := filepath.Join(dir, codeFolder), filepath.Join(dir, rulesFolder), filepath.Join(dir, homeFolder)
	spec := sandbox.Spec{
		Program: p.path, Network: sandbox.NoNetwork(),
		// Both write settings and a log under HOME, and opengrep unpacks itself there.
		Read: sandbox.Tools(append(p.python(), code, rules)...), Write: []string{home},
		Env: map[string]string{
			"PATH": os.Getenv("PATH"), "HOME": home, "TMPDIR": home, "LANG": "C.UTF-8", "PYTHONUTF8": "1",
			"SEMGREP_SEND_METRICS": "off", "SEMGREP_ENABLE_VERSION_CHECK": "0",
		},
	}
	ctx, cancel := context.WithTimeout(ctx, scanTimeout)
	defer cancel()
	var stdout, stderr bytes.Buffer
	failure := spec.Run(ctx, sandbox.Call{
		Args: slices.Concat(scanFlags, p.flags, []string{"--config", rules, "."}), Dir: code, Stdout: &stdout, Stderr: &stderr,
	})
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return nil, fmt.Errorf("%s ran out of time: split the workspace, or simplify the slow rule: %w", p.name, ctx.Err())
	} else if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	var r report
	isReport := json.Unmarshal(stdout.Bytes(), &r) == nil && r.Results != nil
	switch {
	case failure != nil:
		cause := strings.ReplaceAll(cmp.Or(r.ruleProblem(), lastLine(stderr.String())), dir, "checks")
		return nil, fmt.Errorf("%s failed (%w): %s. %s", p.name, failure, strings.ReplaceAll(cause, "checks/"+rulesFolder, "checks/semgrep"), checkRules)
	case !isReport:
		return nil, fmt.Errorf("%s gave no report that rpp can read: install the version that the central repository pins", p.name)
	}
	return &r, nil
}

func lastLine(text string) string {
	text = strings.TrimSpace(text)
	return brief(cmp.Or(text[strings.LastIndexByte(text, '\n')+1:], "it gave no reason"))
}

func brief(text string) string { return fmt.Sprintf("%.300s", oneLine(text)) }

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
