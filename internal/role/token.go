package role

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/golang-jwt/jwt/v5"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/registry"
)

const (
	audience = "sts.amazonaws.com"
	// tokenTryTimeout leaves time to ask again after a request that stalls.
	tokenTryTimeout = 8 * time.Second
	answerLimit     = 1 << 20
)

// TokenSource is where the runner gives out OIDC tokens.
type TokenSource struct{ URL, Bearer string }

// Claims are what GitHub's OIDC token says of the job.
type Claims struct {
	Repo           registry.Repo  `json:"repository"`
	RepoID         int64          `json:"repository_id,string"`
	OwnerID        int64          `json:"repository_owner_id,string"`
	Actor          registry.Login `json:"actor"`
	Event          string         `json:"event_name"`
	Ref            string         `json:"ref"`
	SHA            string         `json:"sha"`
	JobWorkflowRef string         `json:"job_workflow_ref"`
	RunID          int64          `json:"run_id,string"`
	RunAttempt     int            `json:"run_attempt,string"`
	// Issuer is copied from the token's registered claims.
	Issuer string `json:"-"`
}

func (s TokenSource) token(ctx context.Context) (string, error) {
	if s.URL == "" || s.Bearer == "" {
		return "", diag.Errorf(diag.Place{}, "this job cannot ask for an OIDC token: ACTIONS_ID_TOKEN_REQUEST_URL or its token is not set").
			WithFix("Give the calling job `permissions: id-token: write`. A fork's pull request never gets a token.")
	}
	token, err := retryWithJitter(ctx, s.request)
	if err != nil {
		return "", fmt.Errorf("asking GitHub for an OIDC token: %w", err)
	}
	return token, nil
}

func (s TokenSource) request(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, tokenTryTimeout)
	defer cancel()
	address, err := url.Parse(s.URL)
	if err != nil {
		return "", backoff.Permanent(err)
	}
	query := address.Query()
	query.Set("audience", audience)
	address.RawQuery = query.Encode()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return "", backoff.Permanent(err)
	}
	request.Header.Set("Authorization", "Bearer "+s.Bearer)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	if status := response.StatusCode; status != http.StatusOK {
		err := fmt.Errorf("it answered %s", response.Status)
		switch {
		case status == http.StatusForbidden:
			// A job that may have no token is given no address to ask at, so this is seldom a refusal.
			return "", fmt.Errorf("%w. GitHub does that in passing when many jobs ask at once, so run the job again. "+
				"If it lasts, check the runner's proxy, and that the calling job has `id-token: write`", err)
		case status < http.StatusInternalServerError && status != http.StatusTooManyRequests:
			return "", backoff.Permanent(err)
		}
		return "", err
	}
	var answer struct {
		Value string `json:"value"`
	}
	if err := json.NewDecoder(io.LimitReader(response.Body, answerLimit)).Decode(&answer); err != nil {
		return "", fmt.Errorf("reading its answer: %w", err)
	}
	return answer.Value, nil
}

// readClaims does not check the signature. STS does, before anyone sees the claims.
func readClaims(token string) (Claims, error) {
	var payload struct {
		jwt.RegisteredClaims
		Claims
	}
	if _, _, err := jwt.NewParser().ParseUnverified(token, &payload); err != nil {
		return Claims{}, fmt.Errorf("GitHub's OIDC token is not a JWT that rpp can read: %w", err)
	}
	claims := payload.Claims
	claims.Issuer = payload.RegisteredClaims.Issuer
	claims.Repo = registry.NewRepo(string(claims.Repo))
	claims.Actor = registry.NewLogin(string(claims.Actor))
	if claims.Repo.Name() == "" {
		return Claims{}, errors.New("GitHub's OIDC token names no repository")
	}
	return claims, nil
}
