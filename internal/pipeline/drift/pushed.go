package drift

import (
	"context"

	"github.com/rpp-project/rpp/internal/pipeline/job"
	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/registry"
)

// SelectPushed chooses workspaces that a push has changed with no pull request to answer for them. One that a pull
// request holds is planned too: the push is news whoever holds it.
func SelectPushed(ctx context.Context, j *job.Job, workspaces []*registry.Workspace) (records.DriftSelection, error) {
	selection := records.DriftSelection{Run: j.Run, Plans: map[registry.WorkspaceName]string{}}
	locks, err := j.Records.Locks(ctx, workspaces)
	for name, lock := range locks {
		selection.Plans[name] = lock.Nonce
	}
	return selection, err
}

// PlanPushed is Flow.Plan for those.
func PlanPushed(ctx context.Context, j *job.Job, selection *records.DriftSelection, names job.Names) error {
	d, err := admit(ctx, j)
	if err != nil {
		return err
	}
	return d.planSelected(ctx, selection, names)
}

// ReportPushed is Flow.Report for those. It leaves every other workspace's issue alone.
func ReportPushed(ctx context.Context, j *job.Job, selection *records.DriftSelection) error {
	d, err := admit(ctx, j)
	if err != nil {
		return err
	}
	d.pushed = true
	return d.report(ctx, selection)
}
