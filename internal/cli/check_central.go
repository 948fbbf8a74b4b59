package cli

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"time"

	"github.com/rpp-project/rpp/internal/change"
	"github.com/rpp-project/rpp/internal/check"
	"github.com/rpp-project/rpp/internal/check/policy"
	"github.com/rpp-project/rpp/internal/check/semgrep"
	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/registry"
)

// central runs the central checks that work without a pull request. One that --only names runs even if the registry
// has it off, as advice.
func (o checkOptions) central(ctx context.Context, tree fs.FS, workspace *registry.Workspace, rules registry.Rules) (found diag.List) {
	central := check.Central{Terms: workspace.Checks, Now: time.Now()}
	switch o.only {
	case check.Semgrep:
		central.Terms.Semgrep = cmp.Or(central.Terms.Semgrep, registry.Advise)
	case check.Policy:
		central.Terms.Policy = cmp.Or(central.Terms.Policy, registry.Advise)
	}
	if o.only == "" || o.only == check.Semgrep {
		found = central.Run(check.Semgrep, func() (diag.List, error) { return semgrep.Scan(ctx, tree, workspace, rules) })
	}
	if o.plan != "" && (o.only == "" || o.only == check.Policy) {
		found = append(found, central.Run(check.Policy, func() (diag.List, error) { return o.testPlan(ctx, tree, workspace, rules) })...)
	}
	return found
}

func (o checkOptions) testPlan(ctx context.Context, tree fs.FS, workspace *registry.Workspace, rules registry.Rules) (diag.List, error) {
	plan, err := os.ReadFile(o.plan)
	var reading change.Reading
	if err == nil {
		reading, err = change.Read(plan)
	}
	if err != nil {
		return nil, diag.Errorf(diag.Place{File: o.plan}, "%v", err).WithFix("Give --plan the output of `terraform show -json PLANFILE`, in UTF-8.")
	}
	found, err := policy.Test(ctx, plan, tree, workspace, rules)
	return found.Redacted(change.NewRedactor(reading.Secrets...).Redact), err
}
