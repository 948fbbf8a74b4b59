package push

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/rpp-project/rpp/internal/pipeline/drift"
	"github.com/rpp-project/rpp/internal/pipeline/green"
	"github.com/rpp-project/rpp/internal/pipeline/job"
	"github.com/rpp-project/rpp/internal/pipeline/pullrequest"
	"github.com/rpp-project/rpp/internal/pipeline/pullrequest/apply"
	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/registry"
)

// Flow implements pipeline.Flow.
type Flow struct{ Env *job.Env }

// Route finds what the push has left that is not live.
func (f Flow) Route(ctx context.Context) (job.Matrices, error) {
	jobs, err := route(ctx, f.Env)
	if err != nil {
		jobs = job.Matrices{Done: true}
	}
	return jobs, err
}

// Plan plans the default branch, for the workspaces that this run's route job chose.
func (f Flow) Plan(ctx context.Context, names job.Names) error {
	return f.share(ctx, registry.Plan, names, pullrequest.PlanMerge, drift.PlanPushed)
}

// Apply carries out a merge. Route's record only says which pull request to ask GitHub and the gate about.
func (f Flow) Apply(ctx context.Context, names job.Names) error {
	return f.share(ctx, registry.Apply, names, apply.In, func(_ context.Context, _ *job.Job, _ *records.DriftSelection, names job.Names) error {
		return fmt.Errorf("no merged pull request of this push answers for %q, and a push alone applies nothing", names)
	})
}

// share hands each of a job's workspaces to its merged pull request, and the rest to direct.
func (f Flow) share(ctx context.Context, phase registry.Phase, names job.Names,
	merged func(context.Context, *job.Job, job.Names) error, direct func(context.Context, *job.Job, *records.DriftSelection, job.Names) error,
) error {
	j, err := f.Env.EnterToRunCode(ctx, phase)
	if err != nil {
		return err
	}
	selection, err := selectionOf(ctx, j)
	if err != nil {
		return err
	}
	var failures []error
	for _, number := range slices.Sorted(maps.Keys(selection.Merged)) {
		isOwn := func(name string) bool { return slices.Contains(selection.Merged[number], registry.WorkspaceName(name)) }
		if own := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !isOwn(name) }); len(own) > 0 {
			failures = append(failures, merged(ctx, j.ForPullRequest(number), own))
			names = slices.DeleteFunc(slices.Clone(names), isOwn)
		}
	}
	if len(names) > 0 {
		failures = append(failures, direct(ctx, j, &selection.Direct, names))
	}
	return errors.Join(failures...)
}

// Report tells each merged pull request, and each drift issue, what its applies did and its plans found.
func (f Flow) Report(ctx context.Context) error {
	j, err := f.Env.Enter(ctx, registry.Plan)
	if err != nil {
		return err
	}
	selection, err := selectionOf(ctx, j)
	if err != nil {
		return err
	}
	var failures []error
	for _, number := range slices.Sorted(maps.Keys(selection.Merged)) {
		if err := pullrequest.ReportMerge(ctx, j.ForPullRequest(number)); err != nil {
			failures = append(failures, fmt.Errorf("pull request #%d: %w", number, err))
		}
	}
	if len(selection.Direct.Plans) > 0 {
		failures = append(failures, drift.ReportPushed(ctx, j, &selection.Direct))
	}
	if selection.GreenLeft {
		failures = append(failures, green.AfterAnyChange(ctx, j))
	}
	return errors.Join(failures...)
}

func selectionOf(ctx context.Context, j *job.Job) (*records.PushSelection, error) {
	selection, err := j.Records.PushSelection(ctx, j.Run)
	if err == nil && selection == nil {
		err = errors.New("the run's route job did not finish")
	}
	return selection, err
}
