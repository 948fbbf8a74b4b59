package githubsim

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// Verdict is the state of a review.
type Verdict string

// The states of a review.
const (
	Approved         Verdict = "APPROVED"
	ChangesRequested Verdict = "CHANGES_REQUESTED"
	Commented        Verdict = "COMMENTED"
	dismissed        Verdict = "DISMISSED"
)

type review struct {
	id           int64
	user, commit string
	verdict      Verdict
	at           time.Time
}

// Comment is a comment on a pull request or, by the same number, an issue.
type Comment struct {
	ID               int64
	Pull             int
	User, Body       string
	Created, Updated time.Time
	// edited is when the text last changed, which only GraphQL tells. Hiding a comment moves Updated alone.
	edited time.Time
}

// Status is a commit status.
type Status struct {
	ID          int64     `json:"-"`
	Commit      string    `json:"-"`
	Created     time.Time `json:"-"`
	Context     string    `json:"context"`
	State       string    `json:"state"`
	Description string    `json:"description"`
	TargetURL   string    `json:"target_url"`
}

// Review submits a review of a pull request's head.
func (s *Server) Review(user string, number int, verdict Verdict) (Event, error) {
	return withPull(s, number, func(p *pull) (Event, error) {
		r := &review{s.nextID(), user, p.head, verdict, s.config.Clock.Now()}
		p.reviews = append(p.reviews, r)
		return s.reviewEvent(p, r, "submitted"), nil
	})
}

// Dismiss dismisses a user's last review that gave a verdict. GitHub cannot dismiss a mere comment.
func (s *Server) Dismiss(user string, number int) (Event, error) {
	return withPull(s, number, func(p *pull) (Event, error) {
		for _, r := range slices.Backward(p.reviews) {
			if strings.EqualFold(r.user, user) && r.verdict != Commented {
				r.verdict = dismissed
				return s.reviewEvent(p, r, "dismissed"), nil
			}
		}
		return Event{}, fmt.Errorf("%s has no review to dismiss on pull request %d", user, number)
	})
}

// Comment adds a user's comment.
func (s *Server) Comment(user string, number int, body string) (Event, error) {
	return withPull(s, number, func(p *pull) (Event, error) {
		event := s.commentEvent(p, s.addComment(p.number, user, body))
		if !isBot(user) {
			p.lastComment = &event
		}
		return event, nil
	})
}

func (s *Server) addComment(number int, user, body string) *Comment {
	now := s.config.Clock.Now()
	comment := &Comment{ID: s.nextID(), Pull: number, User: user, Body: body, Created: now, Updated: now}
	if s.quirks.SlowComments {
		comment.Updated = now.Add(time.Second)
	}
	s.comments = append(s.comments, comment)
	if p, err := s.pull(number); err == nil {
		p.updated = now
	}
	return comment
}

// Edit rewrites any comment, as everyone with write access can. Its author stays the same.
func (s *Server) Edit(id int64, body string) error {
	return s.withComment(id, func(c *Comment) { c.rewrite(body, s.config.Clock.Now()) })
}

// EditAtOnce is Edit in the second of the comment's making.
func (s *Server) EditAtOnce(id int64, body string) error {
	return s.withComment(id, func(c *Comment) { c.rewrite(body, c.Created) })
}

// Hide hides any comment, as everyone with write access can.
func (s *Server) Hide(id int64) error {
	return s.withComment(id, func(c *Comment) { c.Updated = s.config.Clock.Now() })
}

func (c *Comment) rewrite(body string, at time.Time) { c.Body, c.Updated, c.edited = body, at, at }

func (s *Server) withComment(id int64, action func(*Comment)) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	comment := s.comment(id)
	if comment == nil {
		return fmt.Errorf("there is no comment %d", id)
	}
	action(comment)
	return nil
}

func (s *Server) comment(id int64) *Comment {
	for _, comment := range s.comments {
		if comment.ID == id {
			return comment
		}
	}
	return nil
}

// Comments lists a pull request's comments as they stand, oldest first.
func (s *Server) Comments(number int) ([]Comment, error) {
	return withPull(s, number, func(p *pull) ([]Comment, error) { return s.commentsOn(p.number), nil })
}

func (s *Server) commentsOn(number int) []Comment {
	var comments []Comment
	for _, comment := range s.comments {
		if comment.Pull == number {
			comments = append(comments, *comment)
		}
	}
	return comments
}

// Writes lists every version of a comment that a job wrote, oldest first.
func (s *Server) Writes() []Comment {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.writes)
}

// Statuses lists every status of every commit, oldest first.
func (s *Server) Statuses() []Status {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.statuses)
}

// Status gives the newest status of a context on a pull request's head. Its State is empty when there is none.
func (s *Server) Status(number int, context string) (Status, error) {
	return withPull(s, number, func(p *pull) (Status, error) {
		for _, status := range slices.Backward(s.statuses) {
			if status.Commit == p.head && strings.EqualFold(status.Context, context) {
				return status, nil
			}
		}
		return Status{}, nil
	})
}
