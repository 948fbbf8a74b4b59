package actions

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"

	"github.com/rpp-project/rpp/internal/registry"
)

// EventName is the kind of event that started the run.
type EventName string

// The events that rpp runs on.
const (
	PullRequest       EventName = "pull_request"
	PullRequestReview EventName = "pull_request_review"
	Push              EventName = "push"
	IssueComment      EventName = "issue_comment"
	MergeGroup        EventName = "merge_group"
	Schedule          EventName = "schedule"
	WorkflowDispatch  EventName = "workflow_dispatch"
)

var supportedEvents = []EventName{PullRequest, PullRequestReview, Push, IssueComment, MergeGroup, Schedule, WorkflowDispatch}

// ChecksDrift reports whether the event asks for a plan of the default branch.
func (n EventName) ChecksDrift() bool { return n == Schedule || n == WorkflowDispatch }

func eventFix() string {
	var names []string
	for _, name := range supportedEvents {
		names = append(names, string(name))
	}
	return "Keep the calling workflow's `on:` to these events: " + strings.Join(names, ", ") + "."
}

// Event is what started the run. It is a hint: a job asks GitHub before it relies on any of it.
type Event struct {
	Name   EventName
	Action string
	// PullRequest is zero when the event concerns none, such as a comment on a plain issue.
	PullRequest int
	// Fork is known only for a pull request's own events, and a review's.
	Fork        bool
	CommentID   int64
	CommentBody string
	CommentBy   registry.Login
	// HeadSHA is the head of the pull request or of the merge group. A comment has none.
	HeadSHA string
	// BaseChanged marks an `edited` event that gave the pull request another base.
	BaseChanged bool
	// Before is a pushed branch's earlier tip, or the commit that a merge group is built on. HeadSHA is the new one.
	Before string
	// SelfTest is set when the run was started by hand with that box ticked.
	SelfTest bool
}

type branchPayload struct {
	SHA  string `json:"sha"`
	Repo struct {
		FullName string `json:"full_name"`
	} `json:"repo"`
}

type payload struct {
	Action string `json:"action"`
	Before string `json:"before"`
	After  string `json:"after"`
	Inputs struct {
		SelfTest json.RawMessage `json:"self-test"`
	} `json:"inputs"`
	PullRequest struct {
		Number int           `json:"number"`
		Head   branchPayload `json:"head"`
		Base   branchPayload `json:"base"`
	} `json:"pull_request"`
	Changes struct {
		Base *struct{} `json:"base"`
	} `json:"changes"`
	Issue struct {
		Number      int       `json:"number"`
		PullRequest *struct{} `json:"pull_request"`
	} `json:"issue"`
	Comment struct {
		ID   int64  `json:"id"`
		Body string `json:"body"`
		User struct {
			Login string `json:"login"`
		} `json:"user"`
	} `json:"comment"`
	MergeGroup struct {
		HeadSHA string `json:"head_sha"`
		HeadRef string `json:"head_ref"`
		BaseSHA string `json:"base_sha"`
	} `json:"merge_group"`
}

func readEvent(name EventName, path string) (Event, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return Event{}, err
	}
	var p payload
	if err := json.Unmarshal(text, &p); err != nil {
		return Event{}, err
	}
	event := Event{Name: name, Action: p.Action}
	switch name {
	case WorkflowDispatch:
		// GitHub's payload has it as text, and its API takes a boolean too.
		event.SelfTest = strings.Trim(string(p.Inputs.SelfTest), `"`) == "true"
	case Push:
		event.Before, event.HeadSHA = p.Before, p.After
	case PullRequest, PullRequestReview:
		err = event.readPullRequest(p)
	case IssueComment:
		err = event.readComment(p)
	case MergeGroup:
		err = event.readMergeGroup(p)
	}
	return event, err
}

func (e *Event) readPullRequest(p payload) error {
	pull := p.PullRequest
	if pull.Number <= 0 {
		return errors.New("it has no pull_request.number")
	}
	e.PullRequest, e.HeadSHA = pull.Number, pull.Head.SHA
	// A deleted fork leaves the head with no repository.
	e.Fork = pull.Head.Repo.FullName == "" || !strings.EqualFold(pull.Head.Repo.FullName, pull.Base.Repo.FullName)
	e.BaseChanged = p.Action == "edited" && p.Changes.Base != nil
	return nil
}

func (e *Event) readComment(p payload) error {
	if p.Issue.Number <= 0 || p.Comment.ID <= 0 {
		return errors.New("it needs issue.number and comment.id")
	}
	e.CommentID, e.CommentBody, e.CommentBy = p.Comment.ID, p.Comment.Body, registry.NewLogin(p.Comment.User.Login)
	if p.Issue.PullRequest != nil {
		e.PullRequest = p.Issue.Number
	}
	return nil
}

// queueRef reads only the last part of the ref: the base branch, before it, may look the same.
var queueRef = regexp.MustCompile(`/pr-([1-9]\d*)-[^/]*$`)

func (e *Event) readMergeGroup(p payload) (err error) {
	match := queueRef.FindStringSubmatch(p.MergeGroup.HeadRef)
	if match == nil || p.MergeGroup.HeadSHA == "" {
		return fmt.Errorf("it needs merge_group.head_sha and a head_ref that names a pull request, not %q", p.MergeGroup.HeadRef)
	}
	e.HeadSHA, e.Before = p.MergeGroup.HeadSHA, p.MergeGroup.BaseSHA
	e.PullRequest, err = strconv.Atoi(match[1])
	return err
}
