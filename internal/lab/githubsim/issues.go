package githubsim

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

// Issue is an issue. It takes its number from the same series as pull requests.
type Issue struct {
	Number                   int
	User, Title, Body        string
	Created, Updated, Closed time.Time

	id int64
}

// Open reports whether the issue is open.
func (i Issue) Open() bool { return i.Closed.IsZero() }

func (i Issue) state() string {
	if i.Open() {
		return "open"
	}
	return "closed"
}

// Settings are those of the repository's settings that rpp reads. The zero value is private, with issues on.
type Settings struct{ Public, IssuesOff bool }

func (s Settings) visibility() string {
	if s.Public {
		return "public"
	}
	return "private"
}

// Configure changes the repository's settings.
func (s *Server) Configure(settings Settings) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.settings = settings
}

func (s *Server) nextNumber() int { return len(s.pulls) + len(s.issues) + 1 }

func (s *Server) issue(number int) *Issue {
	if i := slices.IndexFunc(s.issues, func(issue *Issue) bool { return issue.Number == number }); i >= 0 {
		return s.issues[i]
	}
	return nil
}

func (s *Server) addIssue(user, title, body string) *Issue {
	now := s.config.Clock.Now()
	issue := &Issue{id: s.nextID(), Number: s.nextNumber(), User: user, Title: title, Body: body, Created: now, Updated: now}
	s.issues = append(s.issues, issue)
	return issue
}

// OpenIssue opens an issue as a person, or as another workflow's ActionsBot, and gives its number.
func (s *Server) OpenIssue(user, title, body string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.addIssue(user, title, body).Number
}

// SetIssueOpen closes or reopens an issue by hand.
func (s *Server) SetIssueOpen(number int, open bool) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	issue := s.issue(number)
	if issue == nil {
		return fmt.Errorf("there is no issue %d", number)
	}
	if issue.Closed = s.config.Clock.Now(); open {
		issue.Closed = time.Time{}
	}
	return nil
}

// EditIssue replaces an issue's body by hand.
func (s *Server) EditIssue(number int, body string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	issue := s.issue(number)
	if issue == nil {
		return fmt.Errorf("there is no issue %d", number)
	}
	issue.Body, issue.Updated = body, s.config.Clock.Now()
	return nil
}

// Issues lists the issues as they stand, oldest first.
func (s *Server) Issues() []Issue {
	s.mu.Lock()
	defer s.mu.Unlock()
	issues := make([]Issue, len(s.issues))
	for i, issue := range s.issues {
		issues[i] = *issue
	}
	return issues
}

// IssueWrites lists every version of an issue that a job wrote, oldest first.
func (s *Server) IssueWrites() []Issue {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.issueWrites)
}

// listIssues includes the pull requests, as GitHub does, newest first.
func (s *Server) listIssues(r *http.Request) reply {
	query := r.URL.Query()
	wanted := func(state, user string) bool {
		return slices.Contains([]string{"all", state}, cmp.Or(query.Get("state"), "open")) && strings.EqualFold(cmp.Or(query.Get("creator"), user), user)
	}
	var numbers []int
	for _, issue := range s.issues {
		if wanted(issue.state(), issue.User) && !s.settings.IssuesOff {
			numbers = append(numbers, issue.Number)
		}
	}
	for _, p := range s.pulls {
		if wanted(p.state(), p.author) {
			numbers = append(numbers, p.number)
		}
	}
	slices.SortFunc(numbers, func(a, b int) int { return b - a })
	return page(r, numbers, func(number int) object {
		if p, err := s.pull(number); err == nil {
			return s.issueShape(p)
		}
		return s.plainIssueShape(s.issue(number))
	})
}

// writeIssue checks a request, and applies it to an issue or, given none, to a new one.
func (s *Server) writeIssue(r *http.Request, issue *Issue, answer func(object) reply) reply {
	var request struct{ Title, Body, State string }
	if issue != nil {
		request.Title, request.Body, request.State = issue.Title, issue.Body, issue.state()
	}
	switch err := json.NewDecoder(r.Body).Decode(&request); {
	case s.settings.IssuesOff:
		return problem(http.StatusGone, "Issues has been disabled in this repository.")
	case err != nil:
		return problem(http.StatusBadRequest, "Problems parsing JSON")
	case strings.TrimSpace(request.Title) == "":
		return invalid("Issue", "title", "Title cannot be blank")
	case utf8.RuneCountInString(request.Body) > maxCommentLength:
		return invalid("Issue", "body", "Body is too long (maximum is 65536 characters)")
	}
	if issue == nil {
		issue = s.addIssue(ActionsBot, "", "")
	}
	issue.Title, issue.Body, issue.Updated, issue.Closed = request.Title, request.Body, s.config.Clock.Now(), time.Time{}
	if request.State == "closed" {
		issue.Closed = issue.Updated
	}
	s.issueWrites = append(s.issueWrites, *issue)
	return answer(s.plainIssueShape(issue))
}

func (s *Server) postIssue(r *http.Request) reply { return s.writeIssue(r, nil, created) }

func (s *Server) patchIssue(r *http.Request) reply {
	issue := s.issue(int(pathNumber(r, "number")))
	if issue == nil {
		return notFound()
	}
	return s.writeIssue(r, issue, func(shape object) reply { return ok(shape) })
}

func (s *Server) plainIssueShape(issue *Issue) object {
	self := s.apiLink("/issues/%d", issue.Number)
	return withLinks(object{
		"id": issue.id, "node_id": nodeID("I", issue.id), "number": issue.Number, "title": issue.Title, "body": orNull(issue.Body),
		"user": s.userShape(issue.User), "author_association": "NONE", "state": issue.state(), "locked": false,
		"labels": []object{}, "milestone": nil, "assignee": nil, "assignees": []object{}, "comments": len(s.commentsOn(issue.Number)),
		"created_at": issue.Created, "updated_at": issue.Updated, "closed_at": orNull(issue.Closed),
		"url": self, "repository_url": s.apiLink(""), "html_url": s.webLink("/issues/%d", issue.Number),
	}, self, "labels", "events", "comments")
}
