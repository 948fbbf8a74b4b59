package cli

import (
	"bytes"
	"cmp"
	"context"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/rpp-project/rpp/internal/change"
	"github.com/rpp-project/rpp/internal/check"
	"github.com/rpp-project/rpp/internal/check/policy"
	"github.com/rpp-project/rpp/internal/check/semgrep"
	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/registry"
)

// central runs the central checks that work without a pull request. One that --only or --plan asks for runs even if
// the registry has it off, as advice.
func (o checkOptions) central(ctx context.Context, tree fs.FS, workspace *registry.Workspace, rules registry.Rules) (found diag.List) {
	central := check.Central{Terms: workspace.Checks, Now: time.Now()}
	if o.only == check.Semgrep {
		central.Terms.Semgrep = cmp.Or(central.Terms.Semgrep, registry.Advise)
	}
	if o.only == "" || o.only == check.Semgrep {
		found = central.Run(check.Semgrep, func() (diag.List, error) { return semgrep.Scan(ctx, tree, workspace, rules) })
	}
	if o.plan == "" {
		return found
	}
	plan, reading, err := readPlan(o.plan)
	if err != nil {
		return append(found, diag.Errorf(diag.Place{File: o.plan}, "%v", err).WithFix("Give --plan the output of `terraform show -json PLANFILE`, in UTF-8."))
	}
	central.Terms.Policy = cmp.Or(central.Terms.Policy, registry.Advise)
	judged := central.Run(check.Policy, func() (diag.List, error) { return policy.Test(ctx, plan, tree, workspace, rules) })
	// conftest's complaints can quote the plan, just as its findings can.
	return append(found, judged.Redacted(change.NewRedactor(reading.Secrets...).Redact)...)
}

func readPlan(name string) ([]byte, change.Reading, error) {
	plan, err := os.ReadFile(name)
	if err != nil {
		return nil, change.Reading{}, err
	}
	plan = bytes.TrimPrefix(plan, []byte("\ufeff"))
	reading, err := change.Read(plan)
	return plan, reading, err
}

// leftOut says when a pass here is not the whole of what the pipeline will ask.
func (o checkOptions) leftOut(workspaces []*registry.Workspace) string {
	hasPolicies := func(workspace *registry.Workspace) bool { return workspace.Checks.Policy != registry.Off }
	if o.only != "" || o.plan != "" || !slices.ContainsFunc(workspaces, hasPolicies) {
		return ""
	}
	return " The policies did not run: they need --workspace and --plan."
}
