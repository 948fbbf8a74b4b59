// Package githubsim stands in for GitHub: one repository's REST API, its git server, and the OIDC issuer of Actions.
package githubsim

import (
	"context"
	"crypto/rsa"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"

	"github.com/rpp-project/rpp/internal/lab/clock"
	"github.com/rpp-project/rpp/internal/lab/traffic"
)

// The repository that the server holds.
const (
	Owner         = "acme"
	OwnerID       = 4242
	Name          = "infra"
	Repository    = Owner + "/" + Name
	RepositoryID  = 777
	DefaultBranch = "main"
	// ActionsBot is the author of whatever a job's token writes.
	ActionsBot = "github-actions[bot]"
)

const (
	apiPath  = "/api/v3"
	oidcPath = "/oidc/token"
	gitPath  = "/" + Repository + ".git/"
)

// Config is what a server needs.
type Config struct {
	// Dir is an empty folder for the git repository.
	Dir string
	// Files are the default branch's first commit.
	Files   []File
	Key     *rsa.PrivateKey
	Clock   *clock.Clock
	Traffic *traffic.Log
}

// Server is a running stand-in. Its methods are what people do on GitHub, and what they can see there.
type Server struct {
	config Config
	git    *repository
	http   *httptest.Server
	api    http.Handler

	mu       sync.Mutex
	lastID   int64
	branches map[string]string
	activity []activity
	pulls    []*pull
	comments []*Comment
	writes   []Comment
	statuses []Status
	runs     map[int64]*Run
	tokens   map[string]*Grant
	outages  []outage

	issues      []*Issue
	issueWrites []Issue

	protection Protection
	settings   Settings
	quirks     Quirks

	app       *App
	appTokens map[string]*AppToken
	teams     map[string]Team
	limits    limits
}

type outage struct {
	text   string
	status int
}

// Start creates the repository and listens on loopback.
func Start(ctx context.Context, config Config) (*Server, error) {
	git, err := initRepository(ctx, config.Dir, config.Clock)
	if err != nil {
		return nil, err
	}
	s := &Server{
		config: config, git: git, lastID: 1000,
		branches: map[string]string{}, runs: map[int64]*Run{}, tokens: map[string]*Grant{},
		appTokens: map[string]*AppToken{}, teams: map[string]Team{}, limits: newLimits(),
	}
	if err := s.Land(ctx, "acme-admin", Change{Message: "Start", Files: config.Files}); err != nil {
		return nil, err
	}
	s.api = s.routes()
	s.http = httptest.NewServer(http.HandlerFunc(s.serve))
	return s, nil
}

// Close stops the server.
func (s *Server) Close() { s.http.Close() }

// URL is the value of GITHUB_SERVER_URL.
func (s *Server) URL() string { return s.http.URL }

// APIURL is the value of GITHUB_API_URL.
func (s *Server) APIURL() string { return s.URL() + apiPath }

// Fail answers with the status to every path that contains the text, until Heal.
func (s *Server) Fail(text string, status int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.outages = append(s.outages, outage{text, status})
}

// Heal ends every failure.
func (s *Server) Heal() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.outages = nil
}

func (s *Server) outage(path string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	status := 0
	for _, o := range s.outages {
		if strings.Contains(path, o.text) {
			status = o.status
		}
	}
	return status
}

func (s *Server) nextID() int64 {
	s.lastID++
	return s.lastID
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	call := traffic.Call{
		Service: serviceOf(r.URL.Path), Method: r.Method,
		Path: strings.TrimPrefix(r.URL.Path, apiPath), Query: r.URL.RawQuery,
	}
	grant := s.authenticate(r, call.Service)
	asApp := s.authenticateApp(r, call.Service)
	if grant != nil {
		call.Caller = grant.Job
	} else if asApp != nil {
		call.Caller = AppCaller
	}
	w, failure := s.config.Traffic.Begin(w, call)
	defer traffic.End(w)
	if failure == 0 {
		failure = s.outage(call.Path)
	}
	w.Header().Set("Date", s.config.Clock.Now().Format(http.TimeFormat))

	switch {
	case failure != 0:
		problem(failure, http.StatusText(failure)).send(w)
	case asApp != nil:
		s.serveApp(w, r, asApp)
	case grant == nil:
		w.Header().Set("WWW-Authenticate", `Basic realm="GitHub"`)
		problem(http.StatusUnauthorized, "Bad credentials").send(w)
	case call.Service == traffic.Git:
		s.git.serve(w, r)
	case call.Service == traffic.OIDC:
		s.idToken(grant, r).send(w)
	case r.Method == http.MethodPost && r.URL.Path == graphQLPath:
		// A query is a read, and GraphQL has an allowance of its own.
		s.answer(r, s.query).send(w)
	case !s.admit(w, r, &s.limits.jobs):
	default:
		s.api.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), grantKey{}, grant)))
	}
}

func serviceOf(path string) traffic.Service {
	switch {
	case strings.HasPrefix(path, gitPath):
		return traffic.Git
	case path == oidcPath:
		return traffic.OIDC
	}
	return traffic.GitHub
}

// authenticate gives the running job that made the request, or nil.
func (s *Server) authenticate(r *http.Request, service traffic.Service) *Grant {
	_, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if service == traffic.Git {
		_, token, _ = r.BasicAuth()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	grant := s.tokens[token]
	if grant == nil || (service == traffic.OIDC) != (token == grant.IDRequestToken) {
		return nil
	}
	return grant
}
