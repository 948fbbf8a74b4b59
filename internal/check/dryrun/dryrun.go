package dryrun

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/rpp-project/rpp/internal/change"
	"github.com/rpp-project/rpp/internal/check/guard"
	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/engine"
	"github.com/rpp-project/rpp/internal/engine/planfile"
	"github.com/rpp-project/rpp/internal/engine/release"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/sandbox"
	"github.com/rpp-project/rpp/internal/tfcode"
)

// Name is the check's name.
const Name = "dry_run"

const timeLimit = 30 * time.Minute

// Commit is a commit's files, rooted at the repository.
type Commit interface {
	fs.FS
	Export(ctx context.Context, dir string) error
}

// Options describe one workspace's dry run.
type Options struct {
	Registry   *registry.Registry
	Workspace  *registry.Workspace
	Binary     release.Binary
	Base, Head Commit
	// Mode is that of the real plan, and so of the head's.
	Mode change.Mode
	// Installed is what the real init left, so the head runs the modules that the guard judged. What the real plan
	// made must stay out, since it can hold secrets.
	Installed planfile.Artifacts
	// Download, if set, fetches the base's private modules.
	Download engine.Download
	Tokens   engine.RegistryTokens
	// Root is a folder to make and remove. Base and head use it in turn, since a state can hold paths.
	Root string
	// LayOut is set for a Terragrunt unit.
	LayOut LayOut
}

// LayOut turns the export of a commit, in a run's folder, into a unit's root. It checks the unit before it runs
// anything, and gives the root's workspace and the guard's findings.
type LayOut func(ctx context.Context, commit fs.FS, root string) (*registry.Workspace, diag.List, error)

type run struct {
	Options
	emulator *registry.Emulator
	relay    *relay
	claim    *claim
	accounts accounts
	// applied is the open session, once it may have made something.
	applied *engine.DryRun
}

// outcome is what an applied commit left: its state, and what a new plan would still change.
type outcome struct {
	state     []byte
	remaining change.Summary
}

// Run gives errors for the head's faults, and warnings for what it could not try.
// An error means that it could not run, and says nothing about the change.
func Run(ctx context.Context, o Options) (diag.List, error) {
	r := &run{Options: o, emulator: o.Registry.Pipeline.Emulator}
	if r.emulator == nil {
		return nil, diag.Errorf(diag.Place{}, "the registry names no emulator").WithFix("Set `pipeline.emulator`, or turn `checks.dry_run` off.")
	}
	if err := r.checkCommit(r.Head); err != nil {
		return nil, err
	}
	r.claim = newClaim(address(r.emulator))
	var err error
	if r.relay, err = listen(ctx, address(r.emulator), r.claim); err != nil {
		return nil, err
	}
	defer r.relay.close()
	limited, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	found, err := r.baseThenHead(limited)
	if limited.Err() != nil {
		found, err = nil, diag.Errorf(diag.Place{}, "it was cancelled, or took over %.0f minutes", timeLimit.Minutes())
	} else if lost := r.claim.check(limited); lost != nil {
		found, err = nil, lost
	}
	r.destroyApplied(limited)
	return found, errors.Join(err, engine.Remove(r.Root))
}

func (r *run) baseThenHead(ctx context.Context) (diag.List, error) {
	if err := r.startClean(ctx); err != nil {
		return nil, err
	}
	base, baseErr := r.base(ctx)
	if baseErr != nil {
		// The pull request may be the fix, so the head gets its turn.
		if err := r.startClean(ctx); err != nil {
			return nil, err
		}
	}
	head, err := r.apply(ctx, r.Head, r.Mode, &r.Installed, base.state)
	var found diag.List
	if err != nil {
		if found, err = r.findingsOf(err, baseErr); err != nil {
			return nil, err
		}
	}
	found = append(found, r.unsettled(head.remaining, base.remaining)...)
	if baseErr != nil {
		found = append(found, named(ruleBaseSkipped, diag.Warningf(diag.Place{},
			"the dry run applied the head from nothing, because the base could not be applied: %s", r.reason(baseErr))))
	}
	return found.Sorted(), nil
}

func (r *run) base(ctx context.Context) (outcome, error) {
	if tfcode.LacksCode(r.Base, r.Workspace) {
		return outcome{}, nil
	}
	if err := r.checkCommit(r.Base); err != nil {
		return outcome{}, err
	}
	return r.apply(ctx, r.Base, change.Mode{}, nil, nil)
}

// checkCommit leaves a unit to LayOut.
func (r *run) checkCommit(commit Commit) error {
	if r.LayOut != nil {
		return nil
	}
	return r.checkAllowed(guard.Check(commit, r.Registry, r.Workspace))
}

// checkAllowed refuses code that the guard refuses, and code that would run a program when applied.
func (r *run) checkAllowed(found diag.List) error {
	if i := slices.IndexFunc(found, func(d diag.Diagnostic) bool { return d.Severity == diag.Error }); i >= 0 {
		return found[i]
	}
	// A provisioner's command is a line for a shell, so its first words do not say what it runs.
	if effects := guard.Provisioners(found); len(effects) > 0 && !r.Workspace.Allow.Programs.Any {
		return diag.Errorf(effects[0].Place, "a dry run applies unreviewed code, so the provisioner or action at %s counts as a program", effects[0].Place).
			WithFix("Remove it, or ask the platform team for `allow.programs: true`.")
	}
	return nil
}

func (r *run) apply(ctx context.Context, commit Commit, mode change.Mode, installed *planfile.Artifacts, state []byte) (outcome, error) {
	session, err := r.open(ctx, commit, state)
	if err != nil {
		return outcome{}, err
	}
	if installed == nil && r.Download != nil {
		if err := r.Download(ctx, session); err != nil {
			return outcome{}, err
		}
	}
	if err := session.Init(ctx, installed); err != nil {
		return outcome{}, err
	}
	downloaded, _ := guard.Downloaded(session.Code(), r.Registry, session.Workspace())
	if err := r.checkAllowed(downloaded); err != nil {
		return outcome{}, err
	}
	r.applied = session
	if err := session.Plan(ctx, mode); err != nil {
		return outcome{}, err
	}
	if err := session.Apply(ctx); err != nil {
		return outcome{}, faultOf(ruleApplyFailed, err)
	}
	if mode.Destroy {
		return outcome{}, nil
	}
	plan, err := session.PlanAgain(ctx)
	if err != nil {
		return outcome{}, faultOf(ruleUnsettled, err)
	}
	var reading change.Reading
	if plan != nil {
		if reading, err = change.Read(plan); err != nil {
			return outcome{}, err
		}
	}
	if state, err = session.State(); err != nil {
		return outcome{}, err
	}
	return outcome{state: state, remaining: reading.Summary}, nil
}

func (r *run) open(ctx context.Context, commit Commit, state []byte) (*engine.DryRun, error) {
	r.applied = nil
	if err := errors.Join(engine.Remove(r.Root), os.Mkdir(r.Root, 0o700)); err != nil {
		return nil, err
	}
	if err := commit.Export(ctx, engine.CodeDir(r.Root)); err != nil {
		return nil, err
	}
	workspace := r.Workspace
	if r.LayOut != nil {
		laid, found, err := r.LayOut(ctx, commit, r.Root)
		if err := cmp.Or(err, r.checkAllowed(found)); err != nil {
			return nil, err
		}
		workspace = laid
	}
	return engine.OpenDryRun(engine.Options{
		Binary: r.Binary, Workspace: workspace, Root: r.Root, Mirror: r.Registry.Pipeline.Mirror, Tokens: r.Tokens,
		Env: r.accounts.environment(r.Workspace), Network: sandbox.OnlyPort(r.relay.port),
	}, engine.DryRunOptions{Endpoint: r.relay.url(), Credentials: r.accounts.profiles(r.Workspace), State: state})
}

// startClean empties LocalStack or moto. Any other emulator may be shared, so the run takes an account of its own.
func (r *run) startClean(ctx context.Context) error {
	r.destroyApplied(ctx)
	if r.emulator.Kind == registry.OtherEmulator {
		r.accounts = newAccount()
	}
	return prepare(ctx, r.emulator, r.claim)
}

// destroyApplied frees the names that all accounts share, such as a bucket's, on an emulator that is never emptied.
func (r *run) destroyApplied(ctx context.Context) {
	if r.applied != nil && r.emulator.Kind == registry.OtherEmulator {
		_ = r.applied.Destroy(ctx) // What is left says nothing about the change.
	}
	r.applied = nil
}
