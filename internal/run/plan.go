package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/rpp-project/rpp/internal/change"
	"github.com/rpp-project/rpp/internal/check"
	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/engine/planfile"
	"github.com/rpp-project/rpp/internal/engine/release"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/role"
	"github.com/rpp-project/rpp/internal/tfstate"
	"github.com/rpp-project/rpp/internal/tgcode"
)

// Inspected is code that has passed the checks that need no engine.
type Inspected struct {
	work    workdir
	subject *check.Subject
	// inspection is what Inspect found.
	inspection diag.List
	result     Result
	// unit is nil for a plain root.
	unit *unitRun
}

// Result is what planning found.
type Result struct {
	// Findings are those since the inspection. An error among them stopped the plan, or blocks it.
	Findings diag.List
	// Plan is nil when the engine did not get that far.
	Plan *Plan
	// EngineVersion is set once the engine is found.
	EngineVersion string
}

// Plan is a saved plan, with all that its apply will need.
type Plan struct {
	Summary change.Summary
	// Changes covers all that the apply would do.
	Changes change.Digest
	// Text has its secrets masked, and TextHash is of the engine's own text.
	Text     string
	TextHash change.Digest
	// File holds secrets in the clear.
	File []byte
	// Artifacts are the downloaded modules, the provider lock file and the files that the plan made.
	Artifacts planfile.Artifacts
	// RunsPrograms is set when the guard found one that change detection cannot see. It may read any file.
	RunsPrograms bool
}

// Inspect checks the code, with no engine and no credentials. It gives nil if a finding is an error.
func Inspect(ctx context.Context, request Request) (*Inspected, diag.List) {
	subject := request.subject()
	found, err := check.Run(ctx, subject, check.OnCode)
	if err != nil {
		found = append(found, diag.From(err))
	}
	if found.HasErrors() {
		return nil, found
	}
	return &Inspected{work: workdir{request: request}, subject: subject, inspection: found}, found
}

// UseNoState has Plan start from an empty state and write none, for a CLI workspace that has none yet. That plan cannot be applied.
func (i *Inspected) UseNoState() { i.work.withoutState = true }

// Plan makes the plan, and runs each later check. A finding is no error. Call it once, and then Close.
func (i *Inspected) Plan(ctx context.Context, access Access) (Result, error) {
	defer i.work.startRemoval()
	err := i.plan(ctx, &keptAccess{Access: access})
	if failed, is := errors.AsType[FailedChecks](err); is {
		i.result.Findings, err = append(i.result.Findings, failed.Findings...), nil
	}
	return i.result, cmp.Or(err, ctx.Err())
}

// Close waits until the run's folder is gone.
func (i *Inspected) Close() error { return i.work.close() }

// open readies the engine in an export of the root.
func (i *Inspected) open(ctx context.Context, access *keptAccess) error {
	work, request := &i.work, i.work.request
	version, err := release.VersionFor(i.subject.Code, i.subject.Workspace)
	if err != nil {
		return err
	}
	var program release.Terragrunt
	var finding errgroup.Group
	if request.Workspace.Terragrunt {
		finding.Go(func() (err error) {
			program, err = release.FindTerragrunt(ctx, request.Workspace.TerragruntVersion, request.mirror(), request.EngineCache)
			return err
		})
	}
	if err := cmp.Or(work.prepare(ctx, version), finding.Wait()); err != nil {
		return err
	}
	if access.endpoint = work.endpoint; request.Workspace.Terragrunt {
		if err := i.layOutUnit(ctx, access, program, version); err != nil {
			return err
		}
	}
	return work.open(ctx)
}

func (i *Inspected) plan(ctx context.Context, access *keptAccess) error {
	work, request := &i.work, i.work.request
	if err := i.open(ctx, access); err != nil {
		return err
	}
	i.subject.Session, i.subject.Code, i.result.EngineVersion = work.engine, work.engine.Code(), work.engine.Binary().Version
	i.subject.Tokens = work.options.Tokens
	session, err := access.Session(ctx)
	if err != nil {
		return err
	}

	var snapshot errgroup.Group
	snapshot.Go(work.engine.SnapshotFiles)
	passed, err := i.passes(ctx, check.OnExport)
	if err := errors.Join(err, snapshot.Wait()); err != nil || !passed {
		return err
	}
	request.say("Installing modules and providers")
	if err := i.initialise(ctx, access, session); err != nil {
		return err
	}
	if passed, err := i.passes(ctx, check.OnDownloads); !passed {
		return err
	}
	request.say("Planning, without a lock")
	if err := work.engine.PlanAs(ctx, request.Mode); err != nil {
		return work.finder.AfterFailedPlan(ctx, work.engine, err)
	}
	request.say("Reading the plan")
	if err := i.readPlan(ctx); err != nil {
		return err
	}
	if i.unit != nil {
		if err := i.unit.runHooks(ctx, tgcode.AfterPlan, work.root.Dir, work.root.Env); err != nil {
			return err
		}
	}
	_, err = i.passes(ctx, check.OnPlan)
	return err
}

// passes runs one step's checks, and reports whether the plan may go on.
func (i *Inspected) passes(ctx context.Context, when check.When) (bool, error) {
	found, err := check.Run(ctx, i.subject, when)
	i.result.Findings = append(i.result.Findings, found...)
	return err == nil && !found.HasErrors(), err
}

// initialise hands over the secrets last, so that no process has both them and the token for private modules.
func (i *Inspected) initialise(ctx context.Context, access Access, session *role.Session) (err error) {
	work := &i.work
	if err := work.ensureState(ctx, session); err != nil {
		return err
	}
	if err := work.serve(ctx, access, session); err != nil {
		return err
	}
	var reading sync.WaitGroup
	defer reading.Wait()
	reading.Go(func() { work.finder.InAllowedStates(ctx) })
	if err := work.engine.InitAfter(ctx, access.DownloadModules); err != nil {
		return err
	}
	if work.request.PullRequest != nil && work.request.Workspace.Checks.DryRun != registry.Off {
		if i.subject.Installed, err = work.engine.PackArtifacts(nil); err != nil {
			return err
		}
	}
	return work.handOverSecrets(ctx, access, session)
}

// ensureState writes a CLI workspace's first state. The engine would try to, and a plan's session may not.
func (w *workdir) ensureState(ctx context.Context, session *role.Session) error {
	at := w.request.Workspace.State
	if at.CLIWorkspace == "" || w.withoutState {
		return nil
	}
	if exists, err := tfstate.Open(session.StateConfig(), at).Exists(ctx); err != nil || exists {
		return err
	}
	creator, err := session.FirstStateConfig(ctx)
	if err != nil {
		return err
	}
	w.request.say(fmt.Sprintf("The CLI workspace %s has no state, so rpp creates an empty one.", at.CLIWorkspace))
	return tfstate.Open(creator, at).CreateEmpty(ctx)
}

// readPlan verifies the saved plan while the engine loads the providers' schemas to show it.
func (i *Inspected) readPlan(ctx context.Context) error {
	showCtx, stopShow := context.WithCancel(ctx)
	defer stopShow()
	var shown shownPlan
	var showing errgroup.Group
	showing.Go(func() (err error) {
		shown, err = i.work.show(showCtx)
		return err
	})
	plan := &Plan{RunsPrograms: i.subject.RunsPrograms}
	err := i.verify(ctx, plan)
	if err != nil {
		stopShow()
	}
	if err := cmp.Or(err, showing.Wait()); err != nil {
		return err
	}
	plan.Summary, plan.Changes = shown.Summary, shown.Changes
	plan.Text, plan.TextHash = i.work.request.Secrets.Redact(shown.Text), change.Hash([]byte(shown.Text))
	i.result.Plan, i.subject.Plan = plan, check.Plan{JSON: shown.JSON, Text: plan.Text, Summary: plan.Summary}
	return nil
}

// verify fills in the plan's files, and refuses a plan that an apply would refuse.
func (i *Inspected) verify(ctx context.Context, plan *Plan) (err error) {
	session := i.work.engine
	root, err := i.work.storedRoot()
	if err != nil {
		return err
	}
	if plan.Artifacts, err = session.PackArtifacts(root); err != nil {
		return err
	}
	// This also catches an engine that fell back to the default CLI workspace, because it could not list the chosen one.
	if !i.work.withoutState {
		if err := session.CheckEmbedded(); err != nil {
			return fmt.Errorf("the saved plan could never be applied: %w", err)
		}
	}
	if plan.File, err = session.SavedPlan(); err != nil {
		return err
	}
	notes, err := i.work.finder.InNewPlan(ctx, plan.File)
	i.result.Findings = append(i.result.Findings, notes...)
	return err
}
