package pipeline

import (
	"context"
	"errors"

	"github.com/rpp-project/rpp/internal/actions"
	"github.com/rpp-project/rpp/internal/pipeline/drift"
	"github.com/rpp-project/rpp/internal/pipeline/job"
	"github.com/rpp-project/rpp/internal/pipeline/pullrequest"
	"github.com/rpp-project/rpp/internal/pipeline/push"
	"github.com/rpp-project/rpp/internal/pipeline/selftest"
	"github.com/rpp-project/rpp/internal/registry"
)

// Flow is what the jobs do for one kind of event.
type Flow interface {
	// Route gives the jobs to start, also with an error.
	Route(context.Context) (job.Matrices, error)
	Plan(ctx context.Context, workspaces job.Names) error
	Apply(ctx context.Context, workspaces job.Names) error
	Report(context.Context) error
}

// FlowOf picks the flow for the event that started the run.
func FlowOf(env *job.Env) Flow {
	switch event := env.Runner.Event.Name; {
	case env.Runner.Event.SelfTest:
		return selftest.Flow{Env: env}
	case event.ChecksDrift():
		return drift.Flow{Env: env}
	case event == actions.Push:
		return push.Flow{Env: env}
	}
	return pullrequest.Flow{Env: env}
}

// Route runs the flow's route job, and writes its outputs.
func Route(ctx context.Context, env *job.Env) error {
	jobs, err := FlowOf(env).Route(ctx)
	return errors.Join(err, env.SetMatrices(jobs))
}

// StartEmulator is a step before a plan job.
func StartEmulator(ctx context.Context, env *job.Env, workspaces job.Names) error {
	j, err := env.Enter(ctx, registry.Plan)
	if err != nil {
		return err
	}
	return j.StartEmulator(ctx, workspaces)
}
