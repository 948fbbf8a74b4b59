package pipeline

import (
	"context"
	"sync"

	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/role"
	"github.com/rpp-project/rpp/internal/secret"
	"github.com/rpp-project/rpp/internal/sensitive"
	"github.com/rpp-project/rpp/internal/tfstate"
)

// initialise readies a fresh workdir for a plan, with all that the plan phase may reach. The secrets come last, so
// that no process has both them and the App's token.
func (j *Job) initialise(ctx context.Context, work *workdir, session *role.Session) (err error) {
	if err := j.ensureState(ctx, work.workspace.State, session); err != nil {
		return err
	}
	work.endpoint.Serve(session)
	j.secrets.Add(sensitive.InVariables(work.Code(), work.workspace)...)
	work.finder = sensitive.NewFinder(j.secrets, j.registry(), work.workspace, session.Config())
	var reading sync.WaitGroup
	defer reading.Wait()
	reading.Go(func() { work.finder.InAllowedStates(ctx) })
	if err := work.InitAfter(ctx, j.privateModules(work.workspace)); err != nil {
		return err
	}
	if work.workspace.Checks.DryRun != registry.Off {
		if work.leftByInit, err = work.Made(); err != nil {
			return err
		}
	}
	return j.handOverSecrets(ctx, work, session)
}

// ensureState writes a CLI workspace's first state. The engine would try to, and a plan's session may not.
func (j *Job) ensureState(ctx context.Context, at registry.State, session *role.Session) error {
	if at.CLIWorkspace == "" {
		return nil
	}
	if exists, err := tfstate.Open(session.Config(), at).Exists(ctx); err != nil || exists {
		return err
	}
	creator, err := session.FirstStateConfig(ctx)
	if err != nil {
		return err
	}
	j.log.Printf("The CLI workspace %s has no state, so rpp creates an empty one.", at.CLIWorkspace)
	return tfstate.Open(creator, at).CreateEmpty(ctx)
}

// handOverSecrets reads the secrets of this job's phase with the workspace's role, and masks them before any use.
func (j *Job) handOverSecrets(ctx context.Context, work *workdir, session *role.Session) error {
	env, err := secret.ForPhase(ctx, session.Config(), work.workspace, j.phase)
	if err != nil {
		return err
	}
	for _, value := range env {
		j.mask(value)
	}
	work.SetSecrets(env)
	return nil
}

// mask hides a secret in all that rpp writes, and in whatever else reaches the runner's log.
func (j *Job) mask(value string) {
	j.secrets.Add(value)
	j.log.Mask(value)
}
