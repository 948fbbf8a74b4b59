package githubsim

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

const (
	maxCommentLength     = 65536
	maxDescriptionLength = 140

	versionWithoutMergeCommit = "2026-03-10"
)

var commitPattern = regexp.MustCompile(`^[0-9a-f]{40}$`)

type endpoint func(*http.Request) reply

func (s *Server) repositoryEndpoints() map[string]endpoint {
	return map[string]endpoint{
		"GET ":                                      func(*http.Request) reply { return ok(s.repositoryShape(Owner)) },
		"GET /pulls":                                s.listPulls,
		"GET /pulls/{number}":                       s.onPull(s.getPull),
		"GET /pulls/{number}/reviews":               s.onPull(s.listReviews),
		"GET /issues/{number}/{part}":               s.getUnderIssues,
		"POST /issues/{number}/comments":            s.onThread(s.postComment),
		"GET /issues":                               s.listIssues,
		"POST /issues":                              s.postIssue,
		"PATCH /issues/{number}":                    s.patchIssue,
		"PATCH /issues/comments/{part}":             s.patchComment,
		"POST /statuses/{commit}":                   s.postStatus,
		"GET /commits/{commit}/status":              s.getCombinedStatus,
		"GET /commits/{commit}/pulls":               s.listCommitsPulls,
		"GET /contents/{path...}":                   s.getContents,
		"GET /codeowners/errors":                    s.getOwnersErrors,
		"GET /branches/{branch}/protection":         s.getProtection,
		"GET /rules/branches/{branch}":              s.listRules,
		"GET /activity":                             s.listActivity,
		"GET /collaborators/{user}/permission":      s.getPermission,
		"GET /actions/runs/{id}":                    s.getRun,
		"GET /actions/runs/{id}/attempts/{attempt}": s.getRun,
	}
}

// endpoints are keyed by method and path, as ServeMux writes them.
func (s *Server) endpoints() map[string]endpoint {
	all := map[string]endpoint{
		"GET /orgs/{org}/installation":               s.getInstallation,
		"POST /app/installations/{id}/access_tokens": s.postAppToken,
		"DELETE /installation/token":                 s.deleteAppToken,
		"GET /orgs/{org}/teams/{slug}/members":       s.listMembers,
	}
	for route, answer := range s.repositoryEndpoints() {
		all[strings.Replace(route, " ", " /repos/{owner}/{name}", 1)] = inRepository(permitted(route, answer))
	}
	return all
}

// Routes lists what the REST API serves, such as "GET /repos/{owner}/{name}/pulls".
func (s *Server) Routes() []string { return slices.Sorted(maps.Keys(s.endpoints())) }

func (s *Server) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) { notFound().send(w) })
	for route, answer := range s.endpoints() {
		mux.HandleFunc(strings.Replace(route, " ", " "+apiPath, 1), func(w http.ResponseWriter, r *http.Request) {
			s.answer(r, answer).send(w)
		})
	}
	return mux
}

// inRepository serves jobs only: what the App's tokens may read of a repository, they read through git.
func inRepository(answer endpoint) endpoint {
	return func(r *http.Request) reply {
		switch {
		case !strings.EqualFold(r.PathValue("owner")+"/"+r.PathValue("name"), Repository):
			return notFound()
		case appCallerOf(r) != nil:
			return notAccessible()
		}
		return answer(r)
	}
}

func (s *Server) answer(r *http.Request, answer endpoint) reply {
	s.mu.Lock()
	defer s.mu.Unlock()
	return answer(r)
}

// pathNumber gives zero, which names nothing, for what is not a number.
func pathNumber(r *http.Request, name string) int64 {
	n, _ := strconv.ParseInt(r.PathValue(name), 10, 64)
	return n
}

func (s *Server) onPull(answer func(*http.Request, *pull) reply) endpoint {
	return func(r *http.Request) reply {
		p, err := s.pull(int(pathNumber(r, "number")))
		if err != nil {
			return notFound()
		}
		return answer(r, p)
	}
}

// onThread serves what pull requests and issues have in common.
func (s *Server) onThread(answer func(*http.Request, int) reply) endpoint {
	return func(r *http.Request) reply {
		number := int(pathNumber(r, "number"))
		if number < 1 || number >= s.nextNumber() {
			return notFound()
		}
		return answer(r, number)
	}
}

func (s *Server) getPull(r *http.Request, p *pull) reply {
	shape := s.pullShape(p)
	if r.Header.Get("X-Github-Api-Version") >= versionWithoutMergeCommit {
		delete(shape, "merge_commit_sha")
	}
	return ok(shape)
}

func (s *Server) listPulls(r *http.Request) reply {
	query := r.URL.Query()
	state := cmp.Or(query.Get("state"), "open")
	pulls := slices.DeleteFunc(slices.Clone(s.pulls), func(p *pull) bool {
		return (state != "all" && state != p.state()) || cmp.Or(query.Get("base"), p.base) != p.base
	})
	if query.Get("direction") != "asc" {
		slices.Reverse(pulls)
	}
	return page(r, pulls, s.listedPullShape)
}

func (s *Server) listReviews(r *http.Request, p *pull) reply {
	return page(r, p.reviews, func(review *review) object { return s.reviewShape(p, review) })
}

// getUnderIssues tells issues/comments/ID from issues/N/comments, which ServeMux takes for a conflict.
func (s *Server) getUnderIssues(r *http.Request) reply {
	if r.PathValue("part") == "comments" {
		return s.onThread(func(r *http.Request, number int) reply { return page(r, s.commentsOn(number), s.commentShape) })(r)
	}
	comment := s.comment(pathNumber(r, "part"))
	if r.PathValue("number") != "comments" || comment == nil {
		return notFound()
	}
	return ok(s.commentShape(*comment))
}

// withBody checks a comment's body before it is written.
func withBody(r *http.Request, write func(body string) reply) reply {
	var request struct {
		Body string `json:"body"`
	}
	switch err := json.NewDecoder(r.Body).Decode(&request); {
	case err != nil:
		return problem(http.StatusBadRequest, "Problems parsing JSON")
	case strings.TrimSpace(request.Body) == "":
		return invalid("IssueComment", "body", "Body cannot be blank")
	case utf8.RuneCountInString(request.Body) > maxCommentLength:
		return invalid("IssueComment", "body", "Body is too long (maximum is 65536 characters)")
	}
	return write(request.Body)
}

func (s *Server) postComment(r *http.Request, number int) reply {
	return withBody(r, func(body string) reply {
		comment := s.addComment(number, ActionsBot, body)
		s.writes = append(s.writes, *comment)
		first := *comment
		first.Updated = first.Created
		return created(s.commentShape(first))
	})
}

func (s *Server) patchComment(r *http.Request) reply {
	comment := s.comment(pathNumber(r, "part"))
	if comment == nil {
		return notFound()
	}
	return withBody(r, func(body string) reply {
		comment.rewrite(body, s.config.Clock.Now())
		s.writes = append(s.writes, *comment)
		return ok(s.commentShape(*comment))
	})
}

func (s *Server) postStatus(r *http.Request) reply {
	status := Status{ID: s.nextID(), Commit: r.PathValue("commit"), Context: "default", Created: s.config.Clock.Now()}
	switch err := json.NewDecoder(r.Body).Decode(&status); {
	case err != nil:
		return problem(http.StatusBadRequest, "Problems parsing JSON")
	case !commitPattern.MatchString(status.Commit):
		return problem(http.StatusUnprocessableEntity, "No commit found for SHA: "+status.Commit)
	case !slices.Contains([]string{"error", "failure", "pending", "success"}, status.State):
		return invalid("Status", "state", "state is not included in the list")
	case utf8.RuneCountInString(status.Description) > maxDescriptionLength:
		return invalid("Status", "description", "description is too long (maximum is 140 characters)")
	case strings.ContainsFunc(status.Description, func(c rune) bool { return utf8.RuneLen(c) == 4 }):
		return invalid("Status", "description", "description doesn't accept 4-byte Unicode")
	}
	s.statuses = append(s.statuses, status)
	return created(s.statusShape(status))
}

// getCombinedStatus gives the newest status of each context.
func (s *Server) getCombinedStatus(r *http.Request) reply {
	commit := r.PathValue("commit")
	var newest []Status
	contexts, states := map[string]bool{}, map[string]bool{}
	for _, status := range slices.Backward(s.statuses) {
		if name := strings.ToLower(status.Context); status.Commit == commit && !contexts[name] {
			newest, contexts[name], states[status.State] = append(newest, status), true, true
		}
	}
	state := "success"
	if states["failure"] || states["error"] {
		state = "failure"
	} else if states["pending"] || len(newest) == 0 {
		state = "pending"
	}
	answer := page(r, newest, s.statusShape)
	answer.body = object{
		"state": state, "statuses": answer.body, "sha": commit, "total_count": len(newest), "repository": s.repositoryShape(Owner),
		"commit_url": s.apiLink("/commits/%s", commit), "url": s.apiLink("/commits/%s/status", commit),
	}
	return answer
}

// listActivity pages by cursor: "after" holds the id of the previous page's last entry.
func (s *Server) listActivity(r *http.Request) reply {
	ref := r.URL.Query().Get("ref")
	entries := slices.DeleteFunc(slices.Clone(s.activity), func(a activity) bool {
		return ref != "" && a.ref != ref && a.ref != heads+ref
	})
	if len(entries) > 0 && spend(&s.quirks.LateActivity) {
		entries = entries[:len(entries)-1]
	}
	if r.URL.Query().Get("direction") != "asc" {
		slices.Reverse(entries)
	}
	cursor := int64(queryNumber(r, "after", 0))
	entries = entries[slices.IndexFunc(entries, func(a activity) bool { return a.id == cursor })+1:]
	size := min(pageSize(r), len(entries))
	answer := ok(shapes(entries[:size], s.activityShape))
	if size < len(entries) {
		answer.links = []string{link(r, "next", "after", entries[size-1].id)}
	}
	return answer
}

func (s *Server) getPermission(r *http.Request) reply {
	user := s.userShape(r.PathValue("user"))
	user["role_name"] = "write"
	return ok(object{"permission": "write", "role_name": "write", "user": user})
}

func (s *Server) getRun(r *http.Request) reply {
	run := s.runs[pathNumber(r, "id")]
	if run == nil || cmp.Or(r.PathValue("attempt"), "1") != "1" {
		return notFound()
	}
	return ok(s.runShape(run))
}
