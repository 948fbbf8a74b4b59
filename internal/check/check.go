// Package check lists every check, so that the pipeline, `rpp plan` and `rpp check` run the same ones.
//
// A new check is a file in this folder that defines a Check, and a line in all.
package check

import (
	"context"
	"slices"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/registry"
)

// all is in the order of running: at each step, the cheapest first.
var all = []Check{
	backendBlock,
	guardCode,
	secretVariables,
	unknownInputs,
	engineVersion,
	semgrepRules,
	formatting,
	guardDownloads,
	engineWarnings,
	planIdentity,
	policies,
	aiReview,
	dryRun,
}

// Name names a check in findings, and in `rpp check --only`.
type Name string

// When is the step of a run at which a check has what it needs.
type When int

// The steps, in order.
const (
	// OnCode is before any engine or credentials.
	OnCode When = iota
	// OnExport is before init. Subject.Session is set from here on.
	OnExport
	// OnDownloads is after init, and before any provider starts.
	OnDownloads
	// OnPlan has Subject.Plan too.
	OnPlan
)

// Check is one check.
type Check struct {
	Name Name
	When When
	// Protects is set for a check that makes code safe to run. Only those run for drift, and again before an apply, so
	// its step is OnCode or OnDownloads, and it needs no pull request.
	Protects bool
	// NeedsEngine leaves it out of `rpp check`, and NeedsPullRequest out of `rpp plan` too.
	NeedsEngine, NeedsPullRequest bool
	// Mode, if set, lets the registry turn the check on and waive its rules. It then waits for the earlier checks to pass.
	Mode func(registry.Checks) registry.CheckMode
	// Run gives an error when it could not tell.
	Run func(context.Context, *Subject) (diag.List, error)
}

// Offline lists the checks that need neither an engine nor a pull request.
func Offline() (names []Name) {
	for _, check := range all {
		if !check.NeedsEngine && !check.NeedsPullRequest {
			names = append(names, check.Name)
		}
	}
	return names
}

// PipelineOnly lists the checks that a workspace has on, and that need a pull request.
func PipelineOnly(workspace *registry.Workspace) []Name {
	names := []Name{}
	for _, check := range all {
		if check.NeedsPullRequest && (check.Mode == nil || check.Mode(workspace.Checks) != registry.Off) {
			names = append(names, check.Name)
		}
	}
	return names
}

// Run runs the checks of one step, and gives their findings with secrets masked.
func Run(ctx context.Context, subject *Subject, when When) (diag.List, error) {
	var found diag.List
	subject.readUnit()
	for _, check := range all {
		if check.When != when || !subject.takes(check) || check.Mode != nil && found.HasErrors() && !subject.KeepGoing {
			continue
		}
		own, err := check.run(ctx, subject)
		if err != nil {
			return found, err
		}
		found = appendNew(found, own.Redacted(subject.Secrets.Redact), check.Name)
		// Findings in the code are read file by file, whichever check made them.
		if when == OnCode && check.Mode == nil {
			found = found.Sorted()
		}
	}
	return found, nil
}

func (c Check) run(ctx context.Context, subject *Subject) (diag.List, error) {
	if c.Mode == nil {
		found, err := c.Run(ctx, subject)
		found = subject.located(c, found)
		if pr := subject.PullRequest; pr != nil && c.Protects {
			found = pr.Relevant(ctx, found)
		}
		return found, err
	}
	settings := Settings{Name: c.Name, Mode: c.Mode(subject.Workspace.Checks), Waivers: subject.Workspace.Checks.Waive, Now: subject.Now}
	if settings.Mode == registry.Off && slices.Contains(subject.Asked, c.Name) {
		settings.Mode = registry.Advise
	}
	return settings.Run(func() (diag.List, error) {
		if subject.Starting != nil {
			subject.Starting(c.Name)
		}
		found, err := c.Run(ctx, subject)
		return subject.located(c, found), err
	}), nil
}

// appendNew leaves out what an earlier check has reported, as every one does of a file that does not parse.
func appendNew(found, own diag.List, name Name) diag.List {
	seen := map[diag.Diagnostic]bool{}
	for _, finding := range found {
		finding.Check = ""
		seen[finding] = true
	}
	for _, finding := range own {
		if finding.Check = ""; !seen[finding] {
			seen[finding] = true
			finding.Check = string(name)
			found = append(found, finding)
		}
	}
	return found
}
