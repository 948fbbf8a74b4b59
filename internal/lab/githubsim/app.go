package githubsim

import (
	"context"
	"crypto/rand"
	"crypto/rsa"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/rpp-project/rpp/internal/lab/traffic"
)

// AppCaller is the caller, in the traffic log, of whatever the App or one of its tokens asks.
const AppCaller = "app"

const (
	installationID   = 31
	maxJWTLifetime   = 10 * time.Minute
	appTokenLifetime = time.Hour
)

// Permissions maps a permission, such as "members", to "read" or "write".
type Permissions map[string]string

// App is a GitHub App that is installed in the organisation.
type App struct {
	ID  int64
	Key *rsa.PublicKey

	permissions Permissions
}

// AppToken is an installation token.
type AppToken struct {
	Token       string      `json:"-"`
	Permissions Permissions `json:"permissions"`
	// Repositories is empty for all of them.
	Repositories []string `json:"repositories"`
	Revoked      bool     `json:"-"`

	serial  int64
	expires time.Time
}

func (t *AppToken) reads(repository string) bool {
	return t.Permissions["contents"] != "" && (len(t.Repositories) == 0 || slices.Contains(t.Repositories, repository))
}

// InstallApp replaces the organisation's App. It may read members and contents.
func (s *Server) InstallApp(app App) {
	s.mu.Lock()
	defer s.mu.Unlock()
	app.permissions = Permissions{"members": "read", "contents": "read", "metadata": "read"}
	s.app = &app
}

// PermitApp replaces what the installed App may do.
func (s *Server) PermitApp(permissions Permissions) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.app.permissions = permissions
}

// AppTokens lists every installation token so far, oldest first.
func (s *Server) AppTokens() []AppToken {
	s.mu.Lock()
	defer s.mu.Unlock()
	var tokens []AppToken
	for _, token := range s.appTokens {
		tokens = append(tokens, *token)
	}
	slices.SortFunc(tokens, func(a, b AppToken) int { return int(a.serial - b.serial) })
	return tokens
}

// appCaller is the App itself, by its JWT, when it has no token.
type appCaller struct{ token *AppToken }

type appCallerKey struct{}

func appCallerOf(r *http.Request) *appCaller {
	caller, _ := r.Context().Value(appCallerKey{}).(*appCaller)
	return caller
}

// authenticateApp goes by the real clock, which is the one that signs.
func (s *Server) authenticateApp(r *http.Request, service traffic.Service) *appCaller {
	_, secret, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if service == traffic.Git {
		_, secret, _ = r.BasicAuth()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.app == nil || service == traffic.OIDC {
		return nil
	}
	if token := s.appTokens[secret]; token != nil && !token.Revoked && time.Now().Before(token.expires) {
		return &appCaller{token}
	}
	var claims jwt.RegisteredClaims
	_, err := jwt.ParseWithClaims(secret, &claims, func(*jwt.Token) (any, error) { return s.app.Key, nil },
		jwt.WithValidMethods([]string{"RS256"}), jwt.WithIssuer(strconv.FormatInt(s.app.ID, 10)), jwt.WithIssuedAt(), jwt.WithExpirationRequired())
	if err != nil || service == traffic.Git || claims.IssuedAt == nil || time.Until(claims.ExpiresAt.Time) > maxJWTLifetime {
		return nil
	}
	return &appCaller{}
}

func (s *Server) serveApp(w http.ResponseWriter, r *http.Request, caller *appCaller) {
	switch token := caller.token; {
	case serviceOf(r.URL.Path) != traffic.Git:
		if s.admit(w, r, &s.limits.app) {
			s.api.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), appCallerKey{}, caller)))
		}
	case token.reads(Name):
		s.git.serve(w, r)
	default:
		notFound().send(w)
	}
}

func byJWT(r *http.Request) bool { return appCallerOf(r) != nil && appCallerOf(r).token == nil }

func needsJWT() reply {
	return problem(http.StatusUnauthorized, "A JSON web token could not be decoded")
}

// appTokenOf gives the installation token that made a request, or nil.
func appTokenOf(r *http.Request) *AppToken {
	if caller := appCallerOf(r); caller != nil {
		return caller.token
	}
	return nil
}

func (s *Server) getInstallation(r *http.Request) reply {
	if !byJWT(r) {
		return needsJWT()
	}
	if !strings.EqualFold(r.PathValue("org"), Owner) {
		return notFound()
	}
	self, now := s.APIURL()+"/app/installations/"+strconv.Itoa(installationID), s.config.Clock.Now()
	// GitHub's description wants an account to have the fields of a user and of an enterprise at once.
	account := s.userShape(Owner)
	maps.Copy(account, object{"name": Owner, "slug": Owner, "created_at": now, "updated_at": now})
	return ok(withLinks(object{
		"id": installationID, "app_id": s.app.ID, "app_slug": "rpp", "account": account,
		"target_id": OwnerID, "target_type": "Organization", "repository_selection": "all",
		"permissions": s.app.permissions, "events": []string{}, "single_file_name": nil,
		"created_at": now, "updated_at": now, "suspended_by": nil, "suspended_at": nil,
	}, self, "access_tokens", "repositories", "html"))
}

func (s *Server) postAppToken(r *http.Request) reply {
	token := &AppToken{Token: "ghs_" + rand.Text(), serial: s.nextID(), expires: time.Now().Add(appTokenLifetime)}
	switch {
	case !byJWT(r):
		return needsJWT()
	case pathNumber(r, "id") != installationID:
		return notFound()
	case r.ContentLength != 0 && json.NewDecoder(r.Body).Decode(token) != nil:
		return problem(http.StatusBadRequest, "Problems parsing JSON")
	case slices.ContainsFunc(token.Repositories, func(name string) bool { return name != Name && s.git.neighbours[name] == nil }):
		return problem(http.StatusUnprocessableEntity, "There is at least one repository that does not exist or is not accessible to the parent installation.")
	}
	for name, level := range token.Permissions {
		if held := s.app.permissions[name]; held != level && held != "write" {
			return problem(http.StatusUnprocessableEntity, "The permissions requested are not granted to this installation.")
		}
	}
	if len(token.Permissions) == 0 {
		token.Permissions = maps.Clone(s.app.permissions)
	}
	s.appTokens[token.Token] = token
	selection := "all"
	if len(token.Repositories) > 0 {
		selection = "selected"
	}
	return created(object{
		"token": token.Token, "expires_at": token.expires.UTC().Truncate(time.Second),
		"permissions": token.Permissions, "repository_selection": selection,
	})
}

func (s *Server) deleteAppToken(r *http.Request) reply {
	token := appTokenOf(r)
	if token == nil {
		return notAccessible()
	}
	token.Revoked = true
	return reply{status: http.StatusNoContent}
}
