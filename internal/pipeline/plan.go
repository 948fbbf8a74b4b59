package pipeline

import (
	"context"
	"errors"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/rpp-project/rpp/internal/actions"
	"github.com/rpp-project/rpp/internal/check"
	"github.com/rpp-project/rpp/internal/check/guard"
	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/engine"
	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/role"
)

// Plan plans workspaces at the pull request's head, one after another, each with its own session and folder.
func (j *Job) Plan(ctx context.Context, names []string) error {
	if err := j.enterToRunCode(ctx, registry.Plan); err != nil {
		return err
	}
	if j.runner.Event.Name.ChecksDrift() {
		return j.planDrift(ctx, names)
	}
	p, err := j.look(ctx)
	if err != nil {
		return err
	}
	return j.each(ctx, names, func(workspace *registry.Workspace) error {
		return p.planWorkspace(ctx, workspace, summaryShare(len(names)))
	})
}

// summaryShare is the room that each of a job's workspaces has in its summary.
func summaryShare(workspaces int) int { return (actions.SummaryLimit - 1024) / workspaces }

// each works through a job's workspaces. One's failure does not stop the next; a cancellation does.
func (j *Job) each(ctx context.Context, names []string, work func(*registry.Workspace) error) error {
	var outcome error
	for _, typed := range names {
		if ctx.Err() != nil {
			return errCancelled
		}
		workspace, unknown := j.workspace(typed)
		var err error = unknown
		if unknown == nil {
			j.log.Printf("== %s", workspace.Name)
			err = work(workspace)
		}
		if err != nil {
			outcome = ErrFailed
			if !errors.Is(err, ErrFailed) {
				j.log.Annotate(asDiagnostic(err))
			}
		}
	}
	return outcome
}

// planning is one workspace's plan in the making.
type planning struct {
	*pull
	workspace *registry.Workspace
	person    registry.Login
	result    *records.Result
	// removed is set when the pull request deletes the root, and runsPrograms when a downloaded module runs one.
	removed, runsPrograms bool
	// text is the plan as people read it, and role is set once it is assumed.
	text string
	role registry.RoleARN
	// tidying removes the workdir while the result is recorded.
	tidying sync.WaitGroup
}

func (p *pull) newResult(name registry.WorkspaceName) *records.Result {
	return &records.Result{
		ID: gate.PlanID(p.run.NewID()), PullRequest: p.pr.Number, Workspace: name, Head: p.pr.Head, Run: p.run, Outcome: records.PlanFailed,
	}
}

func (p *pull) planWorkspace(ctx context.Context, workspace *registry.Workspace, summaryRoom int) error {
	plan := &planning{pull: p, workspace: workspace, result: p.newResult(workspace.Name)}
	defer plan.tidying.Wait()
	wait, err := plan.admit(ctx)
	if err != nil {
		refusals := p.asRefusals(err)
		return errors.Join(refusals, p.auditAttempt(ctx, plan.person, refused(workspace.Name, refusals)), plan.recordIfOwed(ctx, refusals))
	}
	if wait != "" {
		p.log.Printf("%s", wait)
		return nil
	}
	if err := plan.make(ctx); err != nil {
		if ctx.Err() != nil {
			return errCancelled
		}
		plan.result.Outcome, plan.result.Failure = records.PlanFailed, p.failureText(err)
	}
	return plan.record(ctx, summaryRoom)
}

// admit asks the gate. Any event may start a plan that would run by itself, so a comment matters only if it is an
// `rpp plan` for this workspace.
func (p *planning) admit(ctx context.Context) (wait string, err error) {
	var request *gate.Command
	command, err := p.command(ctx)
	if err != nil && !errors.As(err, new(gate.Refusals)) {
		return "", err
	}
	if p.person = command.By; command.Verb == gate.VerbPlan && command.Covers(p.workspace.Name) {
		request = &command
	}
	// Route adds a dependent to its upstream's plan, whoever asked for that. It then runs as it would by itself.
	if request != nil && len(p.workspace.DependsOn) > 0 {
		if owed, err := p.owesPlan(ctx, p.workspace.Name); err != nil {
			return "", err
		} else if owed {
			request = nil
		}
	}
	affects, err := p.scopeAmong(ctx, p.workspace)
	if err != nil {
		return "", err
	}
	p.removed = affects.removed[p.workspace.Name]
	return p.admitPlan(ctx, p.workspace, request, affects.affects(p.workspace.Name))
}

// make fills in the result. A finding that is an error stops it early, and is no error of its own.
func (p *planning) make(ctx context.Context) error {
	if err := p.noteLastApply(ctx); err != nil {
		return err
	}
	if p.removed {
		return p.retire(ctx)
	}
	tree, err := p.git.Tree(ctx, p.head)
	if err != nil {
		return err
	}
	if !p.passes(p.newsworthy(ctx, check.Code(tree, p.registry(), p.workspace))) || !p.scan(ctx, tree) {
		return nil
	}
	if waits, err := p.surelyWaits(ctx, p.workspace); err != nil || waits {
		p.result.Outcome, p.text = records.Deferred, "The plan waits for an apply of a workspace in `depends_on`."
		return err
	}
	version, err := engine.WantedVersion(tree, p.workspace)
	if err != nil {
		return err
	}
	work, err := p.openWorkdir(ctx, p.workspace, p.head, version)
	if err != nil {
		return err
	}
	defer p.tidying.Go(work.close)

	session, err := p.assumePlanRole(ctx)
	if err != nil {
		return err
	}

	var noting errgroup.Group
	noting.Go(work.NoteExport)
	unformatted, err := p.unformatted(ctx, work)
	if err := errors.Join(err, noting.Wait()); err != nil || !p.passes(check.Unformatted(p.workspace, unformatted)) {
		return err
	}
	if err := p.initialise(ctx, work, session); err != nil {
		return err
	}
	var downloaded diag.List
	downloaded, p.runsPrograms = guard.Downloaded(work.Code(), p.registry(), p.workspace)
	if !p.passes(p.newsworthy(ctx, downloaded)) {
		return nil
	}
	if err := work.Plan(ctx); err != nil {
		return err
	}
	return p.seal(ctx, work)
}

func (p *planning) assumePlanRole(ctx context.Context) (*role.Session, error) {
	session, err := p.assume(ctx, p.workspace, p.person)
	if err == nil {
		p.role = p.workspace.Roles.Plan
	}
	return session, err
}

func (p *planning) noteLastApply(ctx context.Context) (err error) {
	if p.result.AfterUpstreams, err = upstreamApplies(ctx, p.workspace, p.lastApplyIfOver); err != nil {
		return err
	}
	last, err := p.lastApplyIfOver(ctx, p.workspace.Name)
	if err != nil || last == nil {
		return err
	}
	p.result.After = last.ID
	p.result.AfterOther, err = p.displacer(ctx, p.workspace.Name, last)
	return err
}
