package job

import (
	"context"

	"github.com/rpp-project/rpp/internal/engine"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/role"
	"github.com/rpp-project/rpp/internal/secret"
	"github.com/rpp-project/rpp/internal/tfstate"
)

// Access is a workspace's role and secrets of the job's phase, as a run asks for them.
type Access struct {
	job       *Job
	workspace *registry.Workspace
	person    registry.Login
	// Assumed is the workspace's role, once a session of it has been issued.
	Assumed registry.RoleARN
}

// Access assumes nothing yet. With no person, the session is named for whoever caused the run.
func (j *Job) Access(workspace *registry.Workspace, person registry.Login) *Access {
	return &Access{job: j, workspace: workspace, person: person}
}

// Session assumes the workspace's role.
func (a *Access) Session(ctx context.Context) (*role.Session, error) {
	j := a.job
	session, err := j.Entry.Assume(ctx, role.Request{Registry: j.Registry(), Workspace: a.workspace, PullRequest: j.Runner.Event.PullRequest, Person: a.person})
	if err == nil {
		a.Assumed = a.workspace.Roles.In(j.Phase)
	}
	return session, err
}

// State assumes the role to reach the workspace's state without the engine.
func (a *Access) State(ctx context.Context) (*tfstate.State, error) {
	session, err := a.Session(ctx)
	if err != nil {
		return nil, err
	}
	return tfstate.Open(session.StateConfig(), a.workspace.State), nil
}

// SetProfiles has each of the code's profiles stand for its role of this phase.
func (a *Access) SetProfiles(_ context.Context, session *engine.Session) error {
	return session.UseProfiles(a.job.Phase)
}

// Secrets reads the secrets of this phase with the workspace's role, and masks them before any use.
func (a *Access) Secrets(ctx context.Context, session *role.Session) (map[string]string, error) {
	env, err := secret.ForPhase(ctx, session.Config(), a.workspace, a.job.Phase)
	for _, value := range env {
		a.job.mask(value)
	}
	return env, err
}

// mask hides a secret in all that rpp writes, and in whatever else reaches the runner's log.
func (e *Env) mask(value string) {
	e.Secrets.Add(value)
	e.Log.Mask(value)
}
