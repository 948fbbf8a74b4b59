// Package selftest is the flow that a team starts by hand, to learn from a real runner whether an installation works.
//
// Any writer can start it, from any branch, and no gate is asked. So it runs none of the repository's code, writes
// nothing, and shows no secret.
package selftest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/pipeline/job"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/render"
)

// Flow implements pipeline.Flow.
type Flow struct{ Env *job.Env }

// Route asks for one plan job. It needs no role, so that a refused one is reported like any other fault.
func (Flow) Route(context.Context) (job.Matrices, error) {
	return job.Matrices{Plan: []job.Batch{{Name: "self-test", Workspaces: "self-test"}}}, nil
}

// Plan tries all that a plan needs, and prints a line for each.
func (f Flow) Plan(ctx context.Context, _ job.Names) error {
	t := &test{env: f.Env}
	t.check("sandbox", func() (string, error) { return confines(ctx, f.Env.Runner.Temp) })
	t.check("sockets", func() (string, error) { return socketsClosed(waysOut(os.Getenv("DOCKER_HOST"))) })
	t.check("OIDC claims", func() (string, error) { return claims(ctx, f.Env) })
	j := t.enter(ctx, "plan.yml")
	if j == nil {
		t.lines = append(t.lines, render.SelfTestLine{Name: "the rest", Text: "not tried, since it needs the entry role and the registry"})
		return t.finish()
	}
	t.check("records", func() (string, error) { return usesRecords(ctx, j) })
	t.check("activity record", func() (string, error) { return knowsPusher(ctx, j) })
	t.workspaceRoles(ctx, j)
	return t.finish()
}

// Apply refuses.
func (Flow) Apply(context.Context, job.Names) error { return errors.New("a self-test applies nothing") }

// Report tries the other workflow that the entry role must trust.
func (f Flow) Report(ctx context.Context) error {
	t := &test{env: f.Env}
	t.enter(ctx, "rpp.yml")
	return t.finish()
}

type test struct {
	env   *job.Env
	lines []render.SelfTestLine
}

// check adds a line: what was found, or the error with its fix. It reports whether the check passed.
func (t *test) check(name string, try func() (string, error)) bool {
	found, err := try()
	line := render.SelfTestLine{Name: name, Passed: err == nil, Text: found}
	if err != nil {
		cause := diag.From(err)
		line.Text, line.Fix = t.env.Secrets.Redact(cause.Message), cause.Fix
		if line.Fix == "" {
			line.Fix = "Try again. If it lasts, ask the platform team to run `rpp doctor`."
		}
	}
	t.lines = append(t.lines, line)
	return line.Passed
}

func (t *test) enter(ctx context.Context, workflow string) (j *job.Job) {
	t.check("entry role from "+workflow, func() (_ string, err error) {
		if j, err = t.env.Enter(ctx, registry.Plan); err != nil {
			return "", err
		}
		return fmt.Sprintf("assumed %s, and read the registry", j.Entry.Role), nil
	})
	return j
}

func (t *test) finish() (err error) {
	for _, line := range t.lines {
		verdict, text := "ok  ", line.Text
		if !line.Passed {
			verdict, err = "FAIL", job.ErrFailed
		}
		if line.Fix != "" {
			text = strings.TrimSuffix(text, ".") + ". Fix: " + line.Fix
		}
		t.env.Log.Printf("%s %s: %s", verdict, line.Name, strings.Join(strings.Fields(text), " "))
	}
	if unwritten := t.env.Runner.AddSummary(render.SelfTest(t.lines)); unwritten != nil {
		return unwritten
	}
	return err
}

func fault(fix, format string, args ...any) error {
	return diag.Errorf(diag.Place{}, format, args...).WithFix("%s", fix)
}
