package pipeline

import (
	"cmp"
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/rpp-project/rpp/internal/change"
	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/registry"
)

// event starts an audit event with all that the job knows. With no person, it is whoever caused the run.
func (j *Job) event(kind records.EventKind, name registry.WorkspaceName, person registry.Login, summary change.Summary) records.Event {
	counts := summary.Counts()
	event := records.Event{
		Time: time.Now().UTC().Truncate(time.Millisecond), Kind: kind, Repo: j.repo, PullRequest: j.runner.Event.PullRequest,
		Workspace: name, Person: cmp.Or(person, j.entry.Claims.Actor), Roles: []registry.RoleARN{j.entry.Role},
		RunID: j.run.ID, RunAttempt: j.run.Attempt,
		Added: counts.Add + counts.Replace, Changed: counts.Change, Destroyed: counts.Destroy + counts.Replace,
	}
	if workspace := j.registry().Workspaces[name]; workspace != nil {
		event.Team = workspace.Team
	}
	return event
}

var eventKinds = map[records.Outcome]records.EventKind{
	records.Started: records.StartEvent, records.Applied: records.ApplyEvent, records.ApplyFailed: records.ApplyEvent,
	records.Refused: records.RefusalEvent, records.Unlocked: records.UnlockEvent,
}

// auditAttempt records a command's effect on a workspace. A skip has none.
func (j *Job) auditAttempt(ctx context.Context, person registry.Login, attempt records.Attempt) error {
	kind, audited := eventKinds[attempt.Outcome]
	if !audited {
		return nil
	}
	event := j.event(kind, attempt.Workspace, person, attempt.Summary)
	event.Outcome, event.Attempt = string(attempt.Outcome), attempt.ID
	event.Commit, event.Plan = attempt.Plan.Head, attempt.Plan.ID
	event.Approvers, event.Codes = attempt.Approvers, attempt.Refusals.Codes()
	if attempt.Role != "" {
		event.Roles = append(event.Roles, attempt.Role)
	}
	return j.records.SaveEvent(ctx, j.phase, event)
}

func (j *Job) auditRefusals(ctx context.Context, person registry.Login, attempts []records.Attempt) error {
	var group errgroup.Group
	group.SetLimit(records.Parallel)
	for _, attempt := range attempts {
		group.Go(func() error { return j.auditAttempt(ctx, person, attempt) })
	}
	return group.Wait()
}
