// Package plan is a pull request's plan job.
package plan

import (
	"context"
	"errors"

	"github.com/rpp-project/rpp/internal/change"
	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/git"
	"github.com/rpp-project/rpp/internal/pipeline/facts"
	"github.com/rpp-project/rpp/internal/pipeline/job"
	"github.com/rpp-project/rpp/internal/plaintext"
	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/render"
	"github.com/rpp-project/rpp/internal/run"
	"github.com/rpp-project/rpp/internal/tfcode"
)

// Run plans workspaces at the pull request's head, one after another, each with its own session and folder.
func Run(ctx context.Context, env *job.Env, names job.Names) error {
	j, err := env.EnterToRunCode(ctx, registry.Plan)
	if err != nil {
		return err
	}
	return In(ctx, j, names)
}

// In is Run for a job that holds its role already.
func In(ctx context.Context, j *job.Job, names job.Names) error {
	pr, err := facts.Load(ctx, j)
	if err != nil {
		return err
	}
	diff := &diff{job: j, pr: pr}
	return untilOutdated(ctx, j, pr, func(ctx context.Context) error {
		return j.Each(ctx, names, func(workspace *registry.Workspace) error {
			p := &planning{job: j, pr: pr, diff: diff, workspace: workspace, result: NewResult(j, pr, workspace.Name)}
			if err := p.run(ctx, job.SummaryShare(len(names))); !errors.Is(context.Cause(ctx), errOutdated) {
				return err
			}
			return nil
		})
	})
}

// NewResult starts the record of a plan, as one that failed.
func NewResult(j *job.Job, pr *facts.PullRequest, name registry.WorkspaceName) *records.Result {
	return &records.Result{ID: gate.PlanID(j.Run.NewID()), PullRequest: pr.Number, Workspace: name, Head: pr.Head, Run: j.Run, Outcome: records.PlanFailed}
}

// planning is one workspace's plan in the making.
type planning struct {
	job       *job.Job
	pr        *facts.PullRequest
	diff      *diff
	workspace *registry.Workspace
	person    registry.Login
	access    *job.Access
	result    *records.Result
	// removed is set when the pull request deletes the root. With mayBeGone, it may have been added and deleted here.
	removed, mayBeGone bool
	// code is the commit that a destroy runs in place of a head that has no code.
	code git.Hash
	// text is the plan as people read it.
	text string
	// inspected is set once the code has passed its first checks.
	inspected *run.Inspected
}

func (p *planning) run(ctx context.Context, summaryRoom int) error {
	wait, err := p.admit(ctx)
	if err != nil {
		refusals := p.job.AsRefusals(err)
		return errors.Join(refusals, p.job.AuditAttempt(ctx, p.person, records.Refusal(p.workspace.Name, refusals)), p.recordIfOwed(ctx, refusals))
	}
	if wait != "" {
		p.job.Log.Printf("%s", wait)
		return nil
	}
	p.access = p.job.Access(p.workspace, p.person)
	err = p.plan(ctx)
	if p.inspected != nil {
		defer p.inspected.Close() //nolint:errcheck // If the folder stays, the job's next workspace cannot start, and says so.
	}
	if refused, ok := errors.AsType[refusedRequest](err); ok {
		return p.refuseRequest(ctx, refused.Refusals)
	}
	if err != nil {
		if ctx.Err() != nil {
			return job.ErrCancelled
		}
		p.result.Outcome, p.result.Failure = records.PlanFailed, p.job.FailureText(err)
	}
	return p.record(ctx, summaryRoom)
}

// admit asks the gate. Any event may start a plan that would run by itself, so a comment matters only if it asks
// for this workspace's plan.
func (p *planning) admit(ctx context.Context) (wait string, err error) {
	var request *gate.Command
	command, err := p.pr.Command(ctx)
	if err != nil && !errors.As(err, new(gate.Refusals)) {
		return "", err
	}
	if p.person = command.By; command.Verb.Plans() && command.Covers(p.workspace.Name) {
		request = &command
	}
	// Route adds a dependent to its upstream's plan, whoever asked for that. It then runs as it would by itself.
	if request != nil && len(p.workspace.DependsOn) > 0 {
		if owed, err := p.pr.OwesPlan(ctx, p.workspace.Name); err != nil {
			return "", err
		} else if owed {
			request = nil
		}
	}
	scope, err := p.pr.ScopeAmong(ctx, p.workspace)
	if err != nil {
		return "", err
	}
	applied, err := p.pr.Applied(ctx, []*registry.Workspace{p.workspace})
	if err != nil {
		return "", err
	}
	p.removed, p.mayBeGone = scope.Removed[p.workspace.Name], len(applied) > 0 || p.pr.Merged != nil
	return p.pr.AdmitPlan(ctx, p.workspace, request, scope.Affects(p.workspace.Name))
}

// plan fills in the result. A finding that is an error stops it early, and is no error of its own.
func (p *planning) plan(ctx context.Context) error {
	if err := p.pr.NoteApplies(ctx, p.workspace, p.result); err != nil {
		return err
	}
	mode, err := p.followRequest(ctx)
	if err != nil {
		return err
	}
	request, err := p.job.Request(ctx, p.workspace, p.pr.HeadCommit)
	if err != nil {
		return err
	}
	lacksCode := tfcode.LacksCode(request.Source.Files, p.workspace)
	gone := p.removed || p.mayBeGone && lacksCode
	if !gone {
		if behind, err := p.lacksNewRoot(ctx, request.Source.Files); err != nil || behind {
			return err
		}
	}
	if gone || lacksCode && (mode.Destroy || p.workspace.Pattern != "") {
		if destroys, err := p.retire(ctx); err != nil || !destroys {
			return err
		}
		if p.code, err = p.lastCode(ctx); err != nil {
			return err
		}
		if request, err = p.job.Request(ctx, p.workspace, p.code); err != nil {
			return err
		}
	}
	request.Now, request.Mode, request.PullRequest = p.pr.ReadAt, mode, workspaceDiff{p.diff, p.workspace, p.access, mode, p.code}
	var found diag.List
	p.inspected, found = run.Inspect(ctx, request)
	if p.result.Findings = append(p.result.Findings, found...); p.inspected == nil {
		return ctx.Err()
	}
	if status, err := p.pr.Status(ctx, p.workspace); err != nil || status.SurelyWaits {
		p.result.Outcome, p.text = records.Deferred, "The plan waits for an apply of a workspace in `depends_on`."
		return err
	}
	planned, err := p.inspected.Plan(ctx, p.access)
	p.result.Findings = append(p.result.Findings, planned.Findings...)
	if err != nil || planned.Plan == nil {
		return err
	}
	p.result.Findings = append(p.result.Findings, p.notReplaced(mode, planned.Plan.Summary)...)
	return p.store(ctx, planned)
}

// store keeps the plan, with the hashes that bind it to what reviewers will see.
func (p *planning) store(ctx context.Context, planned run.Result) error {
	plan, result := planned.Plan, p.result
	inputs, err := p.job.Inputs(ctx, p.workspace, p.pr.HeadCommit, plan.RunsPrograms)
	if err != nil {
		return err
	}
	covered, err := p.job.DigestInputs(ctx, p.workspace, inputs, gate.Commit(p.code))
	if err != nil {
		return err
	}
	p.text, result.Summary = plan.Text, plan.Summary
	result.Excerpt, result.Cut = plaintext.Head(p.text, render.CommentLimit)
	result.Seal = records.Seal{
		Digest: change.Parts{Inputs: covered, Files: plan.Artifacts.Hash, Changes: plan.Changes}.Digest(),
		File:   change.Hash(plan.File), Text: plan.TextHash, TextUnmasked: true,
		Code: gate.Commit(p.code), WholeTree: inputs.WholeTree, EngineVersion: planned.EngineVersion,
		Terms: gate.TermsOf(p.workspace).WithInputs(gate.Inputs(inputs.Hash)),
	}
	// A plan that a check blocks is shown with the findings, and never stored.
	if result.Findings.HasErrors() {
		return nil
	}
	result.Outcome = records.Planned
	if result.Summary.Empty() {
		return nil
	}
	notes, err := p.othersWork(ctx)
	if result.Findings = append(result.Findings, notes...); err != nil {
		return err
	}
	return p.job.Records.SavePlan(ctx, result, records.PlanFiles{Plan: plan.File, Made: plan.Artifacts.Archive, Text: []byte(p.text)})
}
