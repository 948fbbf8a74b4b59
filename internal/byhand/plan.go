// Package byhand makes the pipeline's plan of a working tree, with a person's own credentials. It keeps nothing, and
// writes neither to the checkout nor to AWS.
package byhand

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/rpp-project/rpp/internal/change"
	"github.com/rpp-project/rpp/internal/check"
	"github.com/rpp-project/rpp/internal/check/guard"
	"github.com/rpp-project/rpp/internal/check/identity"
	"github.com/rpp-project/rpp/internal/check/policy"
	"github.com/rpp-project/rpp/internal/check/semgrep"
	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/engine"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/role"
	"github.com/rpp-project/rpp/internal/sandbox"
	"github.com/rpp-project/rpp/internal/sensitive"
)

// Request says what to plan.
type Request struct {
	Registry  *registry.Registry
	Rules     registry.Rules
	Workspace *registry.Workspace
	// Code is the working tree, as check.WorkingTree shows it.
	Code fs.FS
	// Progress gets a line as each step begins.
	Progress io.Writer
}

// planning is one plan in the making.
type planning struct {
	Request
	result  Result
	secrets *change.Redactor
	// stateless is set for a CLI workspace that has no state in the bucket.
	stateless bool
}

// Plan runs the checks and the plan. Whatever stops it is an error among the result's diagnostics.
func Plan(ctx context.Context, request Request) Result {
	p := &planning{Request: request, result: newResult(request.Workspace), secrets: change.NewRedactor()}
	err := p.make(engine.WithProgress(ctx, func(step string) { p.say("  %s", step) }))
	switch {
	case ctx.Err() != nil:
		// A check that was cut short has not failed.
		p.result.Diagnostics = diag.List{diag.Errorf(diag.Place{}, "the plan was interrupted, and has changed nothing")}
	case err != nil:
		p.passes(diag.List{p.explain(err)})
	}
	p.result.Diagnostics = p.result.Diagnostics.Redacted(p.secrets.Redact).Sorted()
	return p.result
}

func (p *planning) make(ctx context.Context) error {
	p.say("Checking the code of %s in %s", p.Workspace.Name, p.Workspace.Dir)
	if !p.passes(check.Code(p.Code, p.Registry, p.Workspace)) ||
		!p.central(check.Semgrep, func() (diag.List, error) { return semgrep.Scan(ctx, p.Code, p.Workspace, p.Rules) }) {
		return nil
	}
	binary, err := p.findEngine(ctx)
	if err != nil {
		return err
	}
	own, err := p.signIn(ctx)
	if err != nil {
		return err
	}
	endpoint, err := role.Listen()
	if err != nil {
		return err
	}
	defer endpoint.Close()
	root, err := os.MkdirTemp("", "rpp-")
	if err != nil {
		return err
	}
	defer p.remove(root)
	session, err := p.open(ctx, own, engine.Options{Binary: binary, Root: root, Env: endpoint.Env()})
	if err != nil {
		return err
	}
	if unformatted, err := session.Unformatted(ctx); err != nil || !p.passes(check.Unformatted(p.Workspace, unformatted)) {
		return err
	}
	if err := p.lend(ctx, own, endpoint, session); err != nil {
		return err
	}
	return p.run(ctx, session, sensitive.NewFinder(p.secrets, p.Registry, p.Workspace, own))
}

func (p *planning) run(ctx context.Context, session *engine.Session, finder *sensitive.Finder) error {
	p.secrets.Add(sensitive.InVariables(p.Code, p.Workspace)...)
	finder.InAllowedStates(ctx)
	p.say("Installing modules and providers")
	if err := session.InitAfter(ctx, p.privateModules); err != nil {
		return err
	}
	if downloaded, _ := guard.Downloaded(session.Code(), p.Registry, p.Workspace); !p.passes(downloaded) {
		return nil
	}
	p.say("Planning, without a lock")
	if err := session.Plan(ctx); err != nil {
		return finder.AfterFailedPlan(ctx, session, err)
	}
	saved, err := session.SavedPlan()
	if err != nil {
		return err
	}
	notes, err := finder.InNewPlan(ctx, saved)
	if p.passes(notes); err != nil {
		return err
	}
	// The pipeline refuses a plan whose files cannot travel to the apply.
	if _, err := session.Made(); err != nil {
		return err
	}
	// The engine falls back to the default CLI workspace when it cannot list the one that was selected.
	if !p.stateless {
		if err := session.CheckEmbedded(); err != nil {
			return fmt.Errorf("this is not the plan that the pipeline would make: %w", err)
		}
	}
	p.say("Reading the plan")
	shown, err := session.Show(ctx)
	if err != nil {
		return err
	}
	reading, err := change.Read(shown.JSON)
	if err != nil {
		return err
	}
	p.secrets.Add(reading.Secrets...)
	p.result.Plan = &Changes{Summary: reading.Summary, Counts: reading.Counts(), Text: p.secrets.Redact(shown.Text)}
	warnings, err := check.EngineWarnings(session, p.secrets.Redact)
	if err != nil {
		return err
	}
	p.passes(warnings)
	// Here the plan's identity is the person's. The same code would take the plan role's in the pipeline.
	if p.central(check.PlanIdentity, func() (diag.List, error) { return identity.Check(shown.JSON, session.Code(), p.Workspace) }) {
		p.central(check.Policy, func() (diag.List, error) { return policy.Test(ctx, shown.JSON, session.Code(), p.Workspace, p.Rules) })
	}
	return nil
}

func (p *planning) findEngine(ctx context.Context) (engine.Binary, error) {
	if !sandbox.Confined {
		p.say("warning: %s", sandbox.Unconfined)
	}
	wanted, err := engine.WantedVersion(p.Code, p.Workspace)
	if err != nil {
		return engine.Binary{}, err
	}
	cache, err := engineCache()
	if err != nil {
		return engine.Binary{}, err
	}
	p.say("Finding %s", strings.TrimSpace(string(p.Workspace.Engine)+" "+wanted))
	binary, err := engine.Find(ctx, engine.Want{Engine: p.Workspace.Engine, Version: wanted, Mirror: p.mirror(), CacheDir: cache})
	if err == nil {
		p.result.EngineVersion = binary.Version
		p.say("  %s is %s", binary.Path, binary.Version)
	}
	return binary, err
}

func (p *planning) central(name check.Name, run func() (diag.List, error)) bool {
	return p.passes(check.Central{Terms: p.Workspace.Checks, Now: time.Now()}.Run(name, func() (diag.List, error) {
		p.say("Running the check %s", name)
		return run()
	}))
}

// passes adds findings to the result, and reports whether the plan may go on.
func (p *planning) passes(found diag.List) bool {
	p.result.Diagnostics = append(p.result.Diagnostics, found...)
	return !found.HasErrors()
}

func (p *planning) say(format string, args ...any) {
	fmt.Fprintln(p.Progress, printable(p.secrets.Redact(fmt.Sprintf(format, args...))))
}

func (p *planning) explain(err error) diag.Diagnostic {
	problem := diag.Errorf(diag.Place{}, "%v", err)
	if failure := (*engine.Failure)(nil); errors.As(err, &failure) {
		problem = diag.Errorf(diag.Place{}, "%s failed", failure.Command).WithSnippet(p.secrets.RedactErrors(failure.Output))
		if strings.Contains(failure.Output, "Failed to download module") {
			problem.Fix = "The engine cannot see your git credentials or SSH keys. For a private module on GitHub, set GH_TOKEN."
		}
		return problem
	}
	errors.As(err, &problem)
	return problem
}
