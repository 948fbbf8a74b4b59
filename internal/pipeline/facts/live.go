package facts

import (
	"context"
	"maps"
	"slices"

	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/git"
	"github.com/rpp-project/rpp/internal/pipeline/job"
	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/registry"
)

// Live gives the live record of a workspace's state.
func (p *PullRequest) Live(ctx context.Context, workspace *registry.Workspace) (records.Live, error) {
	err := p.readLives(ctx, []*registry.Workspace{workspace})
	return p.lives[workspace.Name], err
}

func (p *PullRequest) readLives(ctx context.Context, workspaces []*registry.Workspace) error {
	unread := slices.DeleteFunc(slices.Clone(workspaces), func(workspace *registry.Workspace) bool {
		_, read := p.lives[workspace.Name]
		return read
	})
	lives, err := p.job.Records.Lives(ctx, unread)
	if err == nil {
		maps.Copy(p.lives, lives)
	}
	return err
}

// Applied picks the workspaces in which this pull request's apply is the last. A state with no live record is judged
// by its lock.
func (p *PullRequest) Applied(ctx context.Context, among []*registry.Workspace) (applied []*registry.Workspace, err error) {
	attempted := map[registry.WorkspaceName]bool{}
	renamed := false
	for _, name := range p.Ledger.Attempted() {
		attempted[name], renamed = true, renamed || !p.job.IsWorkspace(string(name))
	}
	if !renamed {
		among = slices.DeleteFunc(slices.Clone(among), func(workspace *registry.Workspace) bool { return !attempted[workspace.Name] })
	}
	if err := p.readLives(ctx, among); err != nil {
		return nil, err
	}
	for _, workspace := range among {
		applier := p.lives[workspace.Name].PullRequest
		if applier == 0 && attempted[workspace.Name] {
			lock, err := p.job.Records.Lock(ctx, workspace.Name)
			if err != nil {
				return nil, err
			}
			applier = lock.PullRequest
		}
		if applier == p.Number {
			applied = append(applied, workspace)
		}
	}
	return applied, nil
}

// Latest gives the head's newest result, or nil. A push that leaves the inputs and the terms as this pull request applied
// them keeps the plan that was applied.
func (p *PullRequest) Latest(ctx context.Context, workspace *registry.Workspace) (*records.Result, error) {
	if p.Ledger.HasResult(workspace.Name) {
		return p.Ledger.Latest(ctx, workspace.Name)
	}
	return p.kept.Get(workspace.Name, func() (*records.Result, error) {
		live, err := p.Live(ctx, workspace)
		if err != nil || live.PullRequest != p.Number {
			return nil, err
		}
		if same, err := IsLive(ctx, p.job, workspace, p.HeadCommit, live); err != nil || !same {
			return nil, err
		}
		return p.job.Records.AppliedResult(ctx, live, workspace.Name)
	})
}

// IsLive reports whether the last apply succeeded, and was of the files that a commit has and of today's terms.
func IsLive(ctx context.Context, j *job.Job, workspace *registry.Workspace, commit git.Hash, live records.Live) (bool, error) {
	if live.Outcome != records.Applied || live.LeftCode || len(live.Terms.Changed(workspace)) > 0 {
		return false, nil
	}
	inputs, err := j.Inputs(ctx, workspace, commit, live.WholeTree)
	return err == nil && gate.Inputs(inputs.Hash) == live.Inputs, err
}

// Other reads another pull request.
func (p *PullRequest) Other(ctx context.Context, number int) (gate.PullRequest, error) {
	if number == p.Number {
		return p.PullRequest, nil
	}
	return p.pulls.Get(number, func() (gate.PullRequest, error) { return p.job.GitHub.PullRequest(ctx, number) })
}

// StoredLock is the lock of a workspace's state.
type StoredLock struct {
	records.LockVersion
	// Name is the workspace's, or the one that it had when it was last applied.
	Name registry.WorkspaceName
}

// Lock reads a workspace's lock and asks GitHub about its holder, so that a lost event strands nothing.
func (p *PullRequest) Lock(ctx context.Context, workspace *registry.Workspace) (StoredLock, *gate.Lock, error) {
	stored, err := p.storedLock(ctx, workspace)
	if err != nil || stored.PullRequest == 0 {
		return stored, nil, err
	}
	lock, err := holderOf(ctx, p, stored.PullRequest)
	lock.Since = stored.Stored
	if err == nil && stored.Busy {
		var ended bool
		ended, err = p.runEnded(ctx, stored.Run)
		lock.Running = !ended
	}
	return stored, lock, err
}

func (p *PullRequest) storedLock(ctx context.Context, workspace *registry.Workspace) (stored StoredLock, err error) {
	live, err := p.Live(ctx, workspace)
	if err == nil {
		stored.LockVersion, stored.Name, err = p.job.Records.LockOfState(ctx, workspace.Name, live)
	}
	return stored, err
}

// otherApplier gives the pull request whose apply of a workspace is running or about to start, or zero.
func (p *PullRequest) otherApplier(ctx context.Context, workspace *registry.Workspace) (int, error) {
	live := p.lives[workspace.Name]
	coming := records.Coming{PullRequest: live.PullRequest, Run: live.Run}
	if live.Outcome != records.Started {
		comparison, err := p.comparisons.Get(workspace.Name, func() (records.Comparison, error) { return p.job.Records.Comparison(ctx, workspace.State) })
		if err != nil || comparison.Live != live.Version() {
			return 0, err
		}
		coming = comparison.Coming
	}
	// In its own run, the report comes after the apply.
	if coming.PullRequest == 0 || coming.PullRequest == p.Number || coming.Run == p.job.Run {
		return 0, nil
	}
	if ended, err := p.runEnded(ctx, coming.Run); err != nil || ended {
		return 0, err
	}
	return coming.PullRequest, nil
}
