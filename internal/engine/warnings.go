package engine

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/engine/layout"
)

const (
	// warningsFile, after a command's name, is where its warnings wait until the plan's secrets are known.
	warningsFile = ".warnings"
	// maxWarningBytes is far more than is shown, so that a failed check is found behind many other warnings.
	maxWarningBytes = 4 << 20
	warningStart    = "Warning: "
	failedCheck     = "Check block assertion failed"
)

var (
	// afterWarning matches what init and plan may print next. Without colours, nothing else marks a warning's end.
	afterWarning = regexp.MustCompile(`^(?:─{3}|Error: |No changes\. |Changes to Outputs:|Note: Objects have changed|Plan: \d|` +
		`Initializing |Successfully configured |Providers are signed |Partner and community |- (?:Finding|Installing|Reusing|Using) |` +
		`(?:Terraform|OpenTofu) (?:used the selected|will perform|will invoke|detected the following|has (?:been successfully|created a lock|made some changes)))`)
	warningPlace   = regexp.MustCompile(`^  on (.+?) line (\d+)(?:, in (.+))?:$`)
	warningAddress = regexp.MustCompile(`^  with (.+),$`)
	// causedByRPP matches the warnings about rpp's backend, its file of the registry's vars and its mirror.
	causedByRPP = regexp.MustCompile(`^(?:Value for undeclared variable: .*` + regexp.QuoteMeta(layout.VarsFile) +
		`|Deprecated Parameter: .*dynamodb_table|Incomplete lock file information|Provider development overrides)`)
)

// savingWarnings runs a command whose warnings a reviewer should see.
func (s *Session) savingWarnings(ctx context.Context, command string, run func(stdout io.Writer) error) error {
	var warnings warningFilter
	progress := progressOf(ctx, command)
	output, stdout := io.Pipe()
	ran := make(chan error, 1)
	go func() { ran <- errors.Join(run(stdout), stdout.Close()) }()
	for lines := bufio.NewReader(output); ; {
		line, end := lines.ReadBytes('\n')
		if warnings.take(line); progress != nil {
			_, _ = progress.Write(line) // A lineWriter never fails.
		}
		if end != nil {
			break
		}
	}
	if err := <-ran; err != nil {
		return err
	}
	return os.WriteFile(s.paths.InRoot(command+warningsFile), warnings.kept, 0o600)
}

// warningFilter keeps the lines of the warnings, and none of the plan around them.
type warningFilter struct {
	kept   []byte
	inside bool
}

func (f *warningFilter) take(line []byte) {
	switch {
	case len(line) > len(warningStart) && string(line[:len(warningStart)]) == warningStart:
		f.inside = true
	case f.inside && (afterWarning.Match(line) || steps["plan"].Match(line)):
		f.inside = false
	}
	if f.inside && len(f.kept)+len(line) <= maxWarningBytes {
		f.kept = append(f.kept, line...)
	}
}

// Warnings gives the engine's warnings of init and the last plan, failed checks first. They may hold secrets.
func (s *Session) Warnings() (diag.List, error) {
	var printed []byte
	for _, command := range []string{"plan", "init"} {
		text, err := os.ReadFile(s.paths.InRoot(command + warningsFile))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		printed = append(printed, text...)
	}
	var checks, others diag.List
	seen := map[diag.Diagnostic]bool{}
	for _, text := range strings.Split("\n"+string(printed), "\n"+warningStart)[1:] {
		warning := s.parseWarning(text)
		switch {
		case seen[warning], causedByRPP.MatchString(warning.Message), strings.HasSuffix(warning.File, "_rpp_override.tf"):
		case strings.HasPrefix(text, "Values for undeclared variables") && !slices.ContainsFunc(others, isUndeclared):
			// It counts the rest of a list of which nothing is shown.
		case strings.HasPrefix(text, failedCheck):
			checks = append(checks, warning)
		default:
			others = append(others, warning)
		}
		seen[warning] = true
	}
	return append(checks, others...), nil
}

func isUndeclared(warning diag.Diagnostic) bool {
	return strings.HasPrefix(warning.Message, "Value for undeclared variable")
}

// parseWarning puts a warning on one line, so that a secret which the engine wrapped is whole again. It leaves out the
// quoted code and values.
func (s *Session) parseWarning(text string) diag.Diagnostic {
	summary, body, _ := strings.Cut(text, "\n")
	var at diag.Place
	var address, block string
	if head, detail, _ := strings.Cut(strings.TrimPrefix(body, "\n"), "\n\n"); strings.HasPrefix(head, "  on ") || strings.HasPrefix(head, "  with ") {
		body = detail
		for _, line := range strings.Split(head, "\n") {
			if match := warningAddress.FindStringSubmatch(line); match != nil {
				address = match[1]
			} else if match := warningPlace.FindStringSubmatch(line); match != nil && !path.IsAbs(match[1]) {
				at.File, block = s.paths.InRepo(match[1]), match[3]
				at.Line, _ = strconv.Atoi(match[2]) // A line too large to hold is as good as none.
			}
		}
	}
	if subject := cmp.Or(address, block); subject != "" {
		summary += " (`" + subject + "`)"
	}
	if detail := strings.TrimSpace(body); detail != "" {
		summary += ": " + strings.NewReplacer("\n\n", " ", "\n", " ").Replace(detail)
	}
	return diag.Warningf(at, "%s", summary)
}
