package cli

import (
	"bytes"
	"context"
	"os"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/rpp-project/rpp/internal/change"
	"github.com/rpp-project/rpp/internal/check"
	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/registry"
)

// checkEach checks the workspaces side by side, and gives their findings in order.
func (o checkOptions) checkEach(ctx context.Context, at checkout) diag.List {
	defer collectRarely()()
	found := make([]diag.List, len(at.workspaces))
	var checks errgroup.Group
	checks.SetLimit(runtime.GOMAXPROCS(0))
	for i, workspace := range at.workspaces {
		checks.Go(func() error { found[i] = o.check(ctx, at, workspace); return nil })
	}
	_ = checks.Wait() // None fails.
	return slices.Concat(found...)
}

// check runs the checks that need no engine. One that --only or --plan asks for runs even if the registry has it off.
func (o checkOptions) check(ctx context.Context, at checkout, workspace *registry.Workspace) diag.List {
	subject := &check.Subject{
		Registry: at.registry, Rules: at.rules, Workspace: workspace, Code: at.tree, Now: time.Now(),
		Selection: check.Selection{Only: o.only, Asked: append([]check.Name{check.Policy}, o.only...), KeepGoing: true},
	}
	run := func(when check.When) diag.List {
		found, err := check.Run(ctx, subject, when)
		if err != nil {
			found = append(found, diag.From(err))
		}
		return found
	}
	found := run(check.OnCode)
	if o.plan == "" {
		return found
	}
	plan, reading, err := readPlan(o.plan)
	if err != nil {
		return append(found, diag.Errorf(diag.Place{File: o.plan}, "%v", err).WithFix("Give --plan the output of `terraform show -json PLANFILE`, in UTF-8."))
	}
	subject.Plan, subject.Secrets = check.Plan{JSON: plan, Summary: reading.Summary}, change.NewRedactor(reading.Secrets...)
	return append(found, run(check.OnPlan)...)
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

// skippedChecksNote says when a pass here is not the whole of what the pipeline will ask.
func (o checkOptions) skippedChecksNote(workspaces []*registry.Workspace) string {
	hasPolicies := func(workspace *registry.Workspace) bool { return workspace.Checks.Policy != registry.Off }
	if len(o.only) > 0 || o.plan != "" || !slices.ContainsFunc(workspaces, hasPolicies) {
		return ""
	}
	return " The policies did not run: they need --workspace and --plan."
}
