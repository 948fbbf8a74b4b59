package byhand

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/rpp-project/rpp/internal/change"
	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/engine"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/run"
	"github.com/rpp-project/rpp/internal/sandbox"
	"github.com/rpp-project/rpp/internal/tfstate"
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

// planning is one plan in the making. It is also the run's access, with the person's own credentials.
type planning struct {
	Request
	result  Result
	secrets *change.Redactor
	own     aws.Config
}

// Plan runs the checks and the plan. Whatever stops it is an error among the result's diagnostics.
func Plan(ctx context.Context, request Request) Result {
	p := &planning{Request: request, result: newResult(request.Workspace), secrets: change.NewRedactor()}
	err := p.plan(engine.WithProgress(ctx, func(step string) { p.say("  %s", step) }))
	switch {
	case ctx.Err() != nil:
		// A check that was cut short has not failed.
		p.result.Diagnostics = diag.List{diag.Errorf(diag.Place{}, "the plan was interrupted, and has changed nothing")}
	case err != nil:
		p.note(p.explain(err))
	}
	p.result.Diagnostics = p.result.Diagnostics.Redacted(p.secrets.Redact).Sorted()
	return p.result
}

func (p *planning) plan(ctx context.Context) error {
	cache, err := engineCache()
	if err != nil {
		return err
	}
	root := filepath.Join(os.TempDir(), "rpp-"+strings.ToLower(rand.Text()[:10]))
	p.say("Checking the code of %s in %s", p.Workspace.Name, p.Workspace.Dir)
	inspected, found := run.Inspect(ctx, run.Request{
		Registry: p.Registry, Rules: p.Rules, Workspace: p.Workspace, Source: workingTree(p.Code), Root: root, EngineCache: cache,
		RegistryToken: p.registryToken, Secrets: p.secrets, Now: time.Now(), Progress: func(step string) { p.say("%s", step) },
	})
	if p.note(found...); inspected == nil {
		return nil
	}
	if !sandbox.Confined {
		p.say("warning: %s", sandbox.Unconfined)
	}
	if p.own, err = p.signIn(ctx); err != nil {
		return err
	}
	if err := p.avoidFirstState(ctx, inspected); err != nil {
		return err
	}
	planned, err := inspected.Plan(ctx, p)
	p.note(planned.Findings...)
	if p.result.EngineVersion = planned.EngineVersion; planned.Plan != nil {
		p.result.Plan = &Changes{Summary: planned.Plan.Summary, Counts: planned.Plan.Summary.Counts(), Text: planned.Plan.Text}
	}
	if left := inspected.Close(); left != nil {
		p.note(diag.Errorf(diag.Place{}, "cannot remove the plan's folder: %v", left).WithFix("Remove %s yourself: it holds secrets in the clear.", root))
	}
	return err
}

// avoidFirstState keeps the engine from writing the first state of a CLI workspace that has none.
func (p *planning) avoidFirstState(ctx context.Context, inspected *run.Inspected) error {
	at := p.Workspace.State
	if at.CLIWorkspace == "" {
		return nil
	}
	exists, err := tfstate.Open(p.own, at).Exists(ctx)
	if err != nil {
		return diag.Errorf(diag.Place{}, "%v", err).WithFix("Use credentials that may read the state of %s: set AWS_PROFILE.", p.Workspace.Name)
	}
	if !exists {
		p.note(diag.Warningf(diag.Place{}, "the CLI workspace %q has no state yet, so this plan starts from an empty one and writes none", at.CLIWorkspace))
		inspected.UseNoState()
	}
	return nil
}

func (p *planning) note(found ...diag.Diagnostic) {
	p.result.Diagnostics = append(p.result.Diagnostics, found...)
}

func (p *planning) say(format string, args ...any) {
	fmt.Fprintln(p.Progress, printable(p.secrets.Redact(fmt.Sprintf(format, args...))))
}

func (p *planning) explain(err error) diag.Diagnostic {
	problem := diag.Errorf(diag.Place{}, "%v", err)
	if failure := (*engine.Failure)(nil); errors.As(err, &failure) {
		problem = diag.Errorf(diag.Place{}, "%s failed", failure.Command).WithSnippet(run.ErrorText(p.secrets, failure))
		if strings.Contains(failure.Output, "Failed to download module") {
			problem.Fix = "The engine cannot see your git credentials or SSH keys. For a private module on GitHub, set GH_TOKEN."
		}
		return problem
	}
	errors.As(err, &problem)
	return problem
}
