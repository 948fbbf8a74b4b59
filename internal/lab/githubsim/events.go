package githubsim

import (
	"cmp"
	"context"
	"fmt"
	"strings"
)

// Event is what starts a workflow run. It is a snapshot: later changes do not reach it.
type Event struct {
	Name  string
	Actor string
	// Ref and Commit are what the run's workflow file is read from.
	Ref, Commit string
	// Fork marks an event of a fork's pull request or of its review, whose run has no OIDC token and cannot write.
	Fork bool

	headRef, baseRef string
	payload          object
}

// Payload is the content of the file at GITHUB_EVENT_PATH.
func (e Event) Payload() []byte { return e.payload.encode() }

// Action is the payload's action, such as "closed", or nothing.
func (e Event) Action() string {
	action, _ := e.payload["action"].(string)
	return action
}

// event makes an event that runs on the default branch.
func (s *Server) event(name, actor string, payload object) Event {
	payload["repository"], payload["sender"] = s.repositoryShape(Owner), s.userShape(actor)
	return Event{Name: name, Actor: actor, Ref: heads + DefaultBranch, Commit: s.branches[DefaultBranch], payload: payload}
}

func (s *Server) pullEvent(p *pull, actor string, payload object) Event {
	payload["number"], payload["pull_request"] = p.number, s.pullShape(p)
	event := s.event("pull_request", actor, payload)
	event.Fork, event.headRef, event.baseRef = p.fork, p.branch, p.base
	event.Ref, event.Commit = fmt.Sprintf("refs/pull/%d/merge", p.number), p.head
	if p.mergeCommit != "" && payload["review"] == nil {
		event.Ref, event.Commit = heads+p.base, p.mergeCommit
	}
	return event
}

func (s *Server) reviewEvent(p *pull, r *review, action string) Event {
	shape := s.reviewShape(p, r)
	shape["state"] = strings.ToLower(string(r.verdict))
	event := s.pullEvent(p, r.user, object{"action": action, "review": shape})
	event.Name, event.payload["pull_request"] = "pull_request_review", s.listedPullShape(p)
	delete(event.payload, "number")
	return event
}

// pushEvent tells that the default branch has just moved.
func (s *Server) pushEvent(user, before string) Event {
	after := s.branches[DefaultBranch]
	return s.event("push", user, object{
		"ref": heads + DefaultBranch, "before": before, "after": after, "created": false, "deleted": false, "forced": false,
		"base_ref": nil, "pusher": object{"name": user}, "head_commit": object{"id": after, "timestamp": s.config.Clock.Now()},
	})
}

// PushOfHead gives a push of a pull request's head whose payload names this branch, or else its own. The run's token
// names its own branch either way.
func (s *Server) PushOfHead(number int, branch string) (Event, error) {
	return withPull(s, number, func(p *pull) (Event, error) {
		event := s.pushEvent(p.author, p.baseHead)
		event.Ref, event.Commit = heads+p.branch, p.head
		event.payload["ref"], event.payload["after"] = heads+cmp.Or(branch, p.branch), p.head
		event.payload["head_commit"] = object{"id": p.head, "timestamp": p.updated}
		return event, nil
	})
}

func (s *Server) commentEvent(p *pull, comment *Comment) Event {
	return s.event("issue_comment", comment.User, object{
		"action": "created", "issue": s.issueShape(p), "comment": s.commentShape(*comment),
	})
}

// LatestEvent gives the event of a pull request's newest comment by a person, else that of its last push.
func (s *Server) LatestEvent(number int) (Event, error) {
	return withPull(s, number, func(p *pull) (Event, error) { return *cmp.Or(p.lastComment, p.lastPush), nil })
}

// Schedule gives the event of a timed run.
func (s *Server) Schedule() Event {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.event("schedule", "acme-admin", object{"schedule": "0 6 * * *"})
}

// Dispatch gives the event of a run that someone starts by hand, from a branch.
func (s *Server) Dispatch(user, branch string) (Event, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	event := s.event("workflow_dispatch", user, object{"ref": heads + branch, "workflow": callerWorkflow, "inputs": nil})
	if event.Ref, event.Commit = heads+branch, s.branches[branch]; event.Commit == "" {
		return Event{}, fmt.Errorf("there is no branch %q", branch)
	}
	return event, nil
}

// Enqueue puts a pull request in the merge queue. The event's Commit is the queue's merge.
func (s *Server) Enqueue(ctx context.Context, number int) (Event, error) {
	return s.EnqueueBehind(ctx, number, Event{})
}

// EnqueueBehind is Enqueue for a queue whose last entry has this event.
func (s *Server) EnqueueBehind(ctx context.Context, number int, ahead Event) (Event, error) {
	return s.withOpenPull(number, func(p *pull) (Event, error) {
		base := cmp.Or(ahead.Commit, s.branches[p.base])
		ref := fmt.Sprintf("%sgh-readonly-queue/%s/pr-%d-%s", heads, p.base, number, base)
		message := fmt.Sprintf("Merge pull request #%d", number)
		head, err := s.git.merge(ctx, []string{ref}, p.author, message, base, p.head)
		if err != nil {
			return Event{}, err
		}
		event := s.event("merge_group", p.author, object{"action": "checks_requested", "merge_group": object{
			"head_sha": head, "head_ref": ref, "base_sha": base, "base_ref": heads + p.base,
			"head_commit": object{"id": head, "message": message, "timestamp": s.config.Clock.Now()},
		}})
		event.Ref, event.Commit = ref, head
		return event, nil
	})
}
