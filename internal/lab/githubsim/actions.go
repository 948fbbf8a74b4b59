package githubsim

import (
	"cmp"
	"crypto/rand"
	"net/http"
	"strconv"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

// Issuer is the issuer of GitHub's OIDC tokens.
const Issuer = "https://token.actions.githubusercontent.com"

const (
	idTokenLifetime = 5 * time.Minute
	callerWorkflow  = ".github/workflows/terraform.yml"
	centralCommit   = "c0ffee0000000000000000000000000000000000"
)

// Run is a workflow run. The lab makes only first attempts.
type Run struct {
	ID    int64
	Event Event

	number           int
	started, updated time.Time
	conclusion       string
}

// StartRun starts a run, which is in progress until FinishRun.
func (s *Server) StartRun(event Event) *Run {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := s.config.Clock.Now()
	run := &Run{ID: s.nextID(), Event: event, number: len(s.runs) + 1, started: now, updated: now}
	s.runs[run.ID] = run
	return run
}

// FinishRun completes a run.
func (s *Server) FinishRun(run *Run, succeeded bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	run.conclusion, run.updated = "failure", s.config.Clock.Now()
	if succeeded {
		run.conclusion = "success"
	}
}

// Permit says which job asks for tokens, and what it may do.
type Permit struct {
	Job string
	// Workflow is the job_workflow_ref claim.
	Workflow string
	// Permissions is the job's section of that name. Nil reads everything and writes nothing.
	Permissions Permissions
}

// Grant holds a running job's tokens.
type Grant struct {
	Permit
	Token string
	// IDRequestURL and IDRequestToken are empty in a fork's run.
	IDRequestURL, IDRequestToken string

	run *Run
}

// Grant issues a job's tokens, which work until Revoke.
func (s *Server) Grant(run *Run, permit Permit) *Grant {
	s.mu.Lock()
	defer s.mu.Unlock()
	grant := &Grant{Permit: permit, Token: "ghs_" + rand.Text(), run: run}
	s.tokens[grant.Token] = grant
	if run.Event.Fork {
		return grant
	}
	grant.IDRequestURL, grant.IDRequestToken = s.URL()+oidcPath+"?api-version=2.0", rand.Text()
	s.tokens[grant.IDRequestToken] = grant
	return grant
}

// Revoke ends a job's tokens.
func (s *Server) Revoke(grant *Grant) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.tokens, grant.Token)
	delete(s.tokens, grant.IDRequestToken)
}

// idToken signs a job's claims. Their times are real, like those of the sessions that they buy.
func (s *Server) idToken(grant *Grant, r *http.Request) reply {
	run, event, now := grant.run, grant.run.Event, time.Now()
	s.mu.Lock()
	visibility, refused := s.settings.visibility(), spend(&s.quirks.RefusedTokens)
	s.mu.Unlock()
	if refused {
		return problem(http.StatusForbidden, "Forbidden")
	}
	subject := "ref:" + event.Ref
	if event.Name == "pull_request" || event.Name == "pull_request_review" {
		subject = "pull_request"
	}
	token, err := jwt.NewWithClaims(jwt.SigningMethodRS256, jwt.MapClaims{
		"iss": Issuer, "sub": "repo:" + Repository + ":" + subject, "jti": rand.Text(),
		"aud": cmp.Or(r.URL.Query().Get("audience"), s.URL()+"/"+Owner),
		"iat": now.Unix(), "nbf": now.Add(-idTokenLifetime).Unix(), "exp": now.Add(idTokenLifetime).Unix(),
		"actor": event.Actor, "actor_id": strconv.FormatInt(userID(event.Actor), 10),
		"event_name": event.Name, "ref": event.Ref, "ref_type": "branch", "sha": event.Commit,
		"base_ref": event.baseRef, "head_ref": event.headRef,
		"repository": Repository, "repository_id": strconv.Itoa(RepositoryID), "repository_visibility": visibility,
		"repository_owner": Owner, "repository_owner_id": strconv.Itoa(OwnerID),
		"run_id": strconv.FormatInt(run.ID, 10), "run_number": strconv.Itoa(run.number), "run_attempt": "1",
		"check_run_id": strconv.FormatInt(run.ID, 10), "runner_environment": "github-hosted",
		"workflow": "Terraform", "workflow_ref": Repository + "/" + callerWorkflow + "@" + event.Ref,
		"workflow_sha": event.Commit, "job_workflow_ref": grant.Workflow, "job_workflow_sha": centralCommit,
	}).SignedString(s.config.Key)
	if err != nil {
		return problem(http.StatusInternalServerError, err.Error())
	}
	return ok(object{"value": token})
}
