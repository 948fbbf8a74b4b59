package role

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rpp-project/rpp/internal/registry"
)

// standIn is GitHub's token service and STS. It accepts each OIDC token once, and only its own keys.
type standIn struct {
	source TokenSource

	mu            sync.Mutex
	lifetime      time.Duration
	tokenFailures int
	tokenStatus   int
	keyFailures   int
	refuse        map[string]string // from an STS action to an error code
	stall         chan struct{}
	serial        int
	unusedTokens  map[string]bool
	calls         []url.Values
}

var installation = Installation{Account: "999999999999", Region: "us-east-1", Bucket: "records"}

func init() { firstPause = time.Millisecond }

func newStandIn(t *testing.T, lifetime time.Duration) *standIn {
	s := &standIn{lifetime: lifetime, tokenStatus: http.StatusBadGateway, refuse: map[string]string{}, unusedTokens: map[string]bool{}}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /token", s.token)
	routes.HandleFunc("POST /", s.sts)
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	s.source = TokenSource{URL: server.URL + "/token?api-version=2", Bearer: "runner-secret"}
	t.Setenv("AWS_ENDPOINT_URL", server.URL)
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	return s
}

func (s *standIn) locked(do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	do()
}

func (s *standIn) token(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.tokenFailures > 0 {
		s.tokenFailures--
		w.WriteHeader(s.tokenStatus)
		return
	}
	if r.Header.Get("Authorization") != "Bearer runner-secret" || r.URL.RawQuery != "api-version=2&audience=sts.amazonaws.com" {
		w.WriteHeader(http.StatusUnauthorized)
		return
	}
	s.serial++
	claims := `{"repository":"Acme/Infra","repository_id":"777","repository_owner_id":"4242","actor":"Storage-Dev",
		"event_name":"pull_request","ref":"refs/pull/12/merge","sha":"abc","run_id":"42","run_attempt":"2","iss":"https://git.example.com/_services/token",
		"job_workflow_ref":"acme/rpp/.github/workflows/plan.yml@refs/heads/main"}`
	encode := base64.RawURLEncoding.EncodeToString
	token := encode([]byte(`{"alg":"RS256"}`)) + "." + encode([]byte(claims)) + "." + encode(fmt.Append(nil, s.serial))
	s.unusedTokens[token] = true
	fmt.Fprintf(w, `{"value":%q}`, token)
}

func (s *standIn) sts(w http.ResponseWriter, r *http.Request) {
	action := r.FormValue("Action")
	var stall chan struct{}
	s.locked(func() { stall = s.stall })
	if stall != nil {
		<-stall
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls = append(s.calls, r.Form)
	if s.keyFailures > 0 {
		s.keyFailures--
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprint(w, `<ErrorResponse><Error><Code>InvalidIdentityToken</Code>
			<Message>Couldn't retrieve verification key from your identity provider</Message></Error></ErrorResponse>`)
		return
	}
	code := s.refuse[action]
	token := r.FormValue("WebIdentityToken")
	if !s.unusedTokens[token] && !strings.Contains(r.Header.Get("Authorization"), "Credential=AssumeRoleWithWebIdentity-") {
		code = "InvalidClientTokenId"
	}
	if code != "" {
		w.WriteHeader(http.StatusForbidden)
		fmt.Fprintf(w, `<ErrorResponse><Error><Code>%s</Code><Message>no</Message></Error></ErrorResponse>`, code)
		return
	}
	delete(s.unusedTokens, token)
	s.serial++
	fmt.Fprintf(w, `<%[1]sResponse><%[1]sResult><Credentials><AccessKeyId>%[1]s-%[2]d</AccessKeyId>
		<SecretAccessKey>secret</SecretAccessKey><SessionToken>token</SessionToken><Expiration>%[3]s</Expiration>
		</Credentials></%[1]sResult></%[1]sResponse>`, action, s.serial, time.Now().Add(s.lifetime).UTC().Format(time.RFC3339Nano))
}

func request() Request {
	ws := &registry.Workspace{
		Name: "storage-prod", Repo: "acme/infra",
		State: registry.State{Bucket: "states", Key: "prod.tfstate", Region: "eu-west-1"},
		Roles: registry.ByPhase[registry.RoleARN]{
			Plan: "arn:aws:iam::111111111111:role/storage-plan", Apply: "arn:aws:iam::111111111111:role/storage-apply",
		},
	}
	reg := &registry.Registry{Workspaces: map[registry.WorkspaceName]*registry.Workspace{ws.Name: ws}}
	return Request{Registry: reg, Workspace: ws, PullRequest: 12, Person: "dependabot[bot]"}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
