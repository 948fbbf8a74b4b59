// Package push is the flow of a push to the default branch. It applies nothing: what is not live is planned, and
// reported on the merged pull request, or else as drift.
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
	"github.com/rpp-project/rpp/internal/pipeline/pullrequest/plan"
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
	j, err := f.Env.EnterToRunCode(ctx, registry.Plan)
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
			failures = append(failures, plan.In(ctx, j.ForPullRequest(number), own))
			names = slices.DeleteFunc(slices.Clone(names), isOwn)
		}
	}
	if len(names) > 0 {
		failures = append(failures, drift.PlanPushed(ctx, j, &selection.Direct, names))
	}
	return errors.Join(failures...)
}

// Apply refuses: an apply needs an owner's command on a pull request.
func (Flow) Apply(context.Context, job.Names) error {
	return errors.New("a push concerns no pull request, and applies nothing")
}

// Report tells each merged pull request, and each drift issue, what its plans found.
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
		failures = append(failures, green.AfterPush(ctx, j, j.Registry().In(j.Repo)))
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
