package job

import (
	"cmp"
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/rpp-project/rpp/internal/change"
	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/registry"
)

// AuditEvent starts an audit event with all that the job knows. With no person, it is whoever caused the run.
func (j *Job) AuditEvent(kind records.EventKind, name registry.WorkspaceName, person registry.Login, summary change.Summary) records.Event {
	counts := summary.Counts()
	event := records.Event{
		Time: time.Now().UTC().Truncate(time.Millisecond), Kind: kind, Repo: j.Repo, PullRequest: j.Runner.Event.PullRequest,
		Workspace: name, Person: cmp.Or(person, j.Entry.Claims.Actor), Roles: []registry.RoleARN{j.Entry.Role},
		RunID: j.Run.ID, RunAttempt: j.Run.Attempt,
		Added: counts.Add + counts.Replace, Changed: counts.Change, Destroyed: counts.Destroy + counts.Replace,
	}
	if workspace := j.Registry().Workspace(name); workspace != nil {
		event.Team = workspace.Team
	}
	return event
}

var eventKinds = map[records.Outcome]records.EventKind{
	records.Started: records.StartEvent, records.Applied: records.ApplyEvent, records.ApplyFailed: records.ApplyEvent,
	records.Refused: records.RefusalEvent, records.Unlocked: records.UnlockEvent,
}

// AuditAttempt records a command's effect on a workspace. A skip has none.
func (j *Job) AuditAttempt(ctx context.Context, person registry.Login, attempt records.Attempt) error {
	kind, audited := eventKinds[attempt.Outcome]
	if !audited {
		return nil
	}
	event := j.AuditEvent(kind, attempt.Workspace, person, attempt.Summary)
	event.Outcome, event.Attempt = string(attempt.Outcome), attempt.ID
	event.Commit, event.Plan = attempt.Plan.Head, attempt.Plan.ID
	event.Approvers, event.Codes = attempt.Approvers, attempt.Refusals.Codes()
	event.Exception, event.Reason = attempt.Exception, attempt.Reason
	event.NoteRequest(attempt.Request)
	if attempt.Role != "" {
		event.Roles = append(event.Roles, attempt.Role)
	}
	return j.Records.SaveEvent(ctx, j.Phase, event)
}

// AuditAttempts records several side by side.
func (j *Job) AuditAttempts(ctx context.Context, person registry.Login, attempts []records.Attempt) error {
	var group errgroup.Group
	group.SetLimit(records.Parallel)
	for _, attempt := range attempts {
		group.Go(func() error { return j.AuditAttempt(ctx, person, attempt) })
	}
	return group.Wait()
}
