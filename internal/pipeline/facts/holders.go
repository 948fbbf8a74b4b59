package facts

import (
	"context"
	"maps"
	"slices"

	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/pipeline/job"
	"github.com/rpp-project/rpp/internal/registry"
)

// LearnMergedHolders asks in one call which of the pull requests that last held some locks are merged, which would
// otherwise cost a call each. A merge is never undone, so the job keeps the answer. A failure only loses the saving.
func LearnMergedHolders(ctx context.Context, j *job.Job, workspaces []*registry.Workspace) {
	if len(workspaces) <= 2 {
		return
	}
	locks, err := j.Records.Locks(ctx, workspaces)
	if err != nil {
		return
	}
	holders := map[int]bool{}
	for _, lock := range locks {
		if lock.PullRequest != 0 && lock.PullRequest != j.Runner.Event.PullRequest {
			holders[lock.PullRequest] = true
		}
	}
	merged, _ := j.GitHub.MergedAmong(ctx, slices.Sorted(maps.Keys(holders)))
	for _, number := range merged {
		j.KnownMerged[number] = true
	}
}

// holderOf describes a lock's holder.
func holderOf(ctx context.Context, p *PullRequest, number int) (*gate.Lock, error) {
	if p.job.KnownMerged[number] {
		return &gate.Lock{PullRequest: number, Merged: true}, nil
	}
	holder, err := p.Other(ctx, number)
	if err == nil && holder.Merged != nil {
		p.job.KnownMerged[number] = true
	}
	return &gate.Lock{PullRequest: number, Open: holder.Open, Merged: holder.Merged != nil}, err
}
