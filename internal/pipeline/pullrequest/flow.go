// Package pullrequest is the flow of a pull request: its route and report jobs, and all that they write to GitHub.
// The plan and apply jobs have packages of their own, so that a plan cannot name what only an apply may do.
package pullrequest

import (
	"context"
	"errors"

	"github.com/rpp-project/rpp/internal/pipeline/job"
	"github.com/rpp-project/rpp/internal/pipeline/pullrequest/apply"
	"github.com/rpp-project/rpp/internal/pipeline/pullrequest/plan"
)

// Flow implements pipeline.Flow.
type Flow struct{ Env *job.Env }

// Route decides which workspaces the run plans or applies. When no job is needed, it answers at once by itself.
func (f Flow) Route(ctx context.Context) (job.Matrices, error) {
	if why := ignored(f.Env.Runner.Event); why != "" {
		f.Env.Log.Printf("Nothing to do: %s.", why)
		return job.Matrices{Done: true}, nil
	}
	out := &publisher{env: f.Env}
	jobs, err := route(ctx, out)
	if err != nil {
		// If even that cannot be said, report gets its turn.
		jobs = job.Matrices{Done: out.reportFailure(ctx, err, nil) == nil}
	}
	return jobs, err
}

// Plan plans the head.
func (f Flow) Plan(ctx context.Context, workspaces job.Names) error {
	return plan.Run(ctx, f.Env, workspaces)
}

// Apply carries out `rpp apply`, `rpp emergency` or `rpp unlock`.
func (f Flow) Apply(ctx context.Context, workspaces job.Names) error {
	return apply.Run(ctx, f.Env, workspaces)
}

// Report answers the run's command, and brings the plan comment and the statuses up to date.
func (f Flow) Report(ctx context.Context) error {
	if why := ignored(f.Env.Runner.Event); why != "" {
		f.Env.Log.Printf("Nothing to report: %s.", why)
		return nil
	}
	out := &publisher{env: f.Env}
	r, err := newReporter(ctx, out)
	if err != nil {
		return errors.Join(err, out.reportFailure(ctx, err, presumedRouting(ctx, f.Env)))
	}
	if err := r.report(ctx); err != nil {
		return errors.Join(err, out.reportFailure(ctx, err, r.routing))
	}
	return nil
}
