// Package github is what rpp asks of GitHub's API, in rpp's own types.
package github

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"strings"
	"time"

	api "github.com/google/go-github/v93/github"

	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/version"
)

const (
	pageSize = 100
	// maxListed bounds every list, so that a flood of comments ends in a refusal and not in a spent rate limit.
	maxListed = 10_000
)

// Client speaks for one repository.
type Client struct {
	api         *api.Client
	owner, name string
	graphQL     string
	sleep       func(context.Context, time.Duration) error
}

// New makes a client that uses a job's token.
func New(apiURL, token string, repo registry.Repo) (*Client, error) {
	client, err := newAPI(apiURL, token)
	if err != nil {
		return nil, err
	}
	return &Client{api: client, owner: repo.Owner(), name: repo.Name(), graphQL: graphQLURL(apiURL), sleep: sleep}, nil
}

func newAPI(apiURL, token string) (*api.Client, error) {
	base := strings.TrimSuffix(apiURL, "/") + "/"
	return api.NewClient(
		api.WithTransport(&retryTransport{next: http.DefaultTransport, sleep: sleep}),
		api.WithURLs(&base, &base),
		api.WithAuthToken(token),
		api.WithUserAgent("rpp/"+version.Number),
		api.WithDisableRateLimitCheck(),
	)
}

// account is a user, or the actor of a push.
type account interface {
	GetLogin() string
	GetType() string
}

// loginOf names an account. A bot is what GitHub's type says, whatever its login.
func loginOf(user account) registry.Login {
	login := registry.NewLogin(user.GetLogin())
	if login != "" && user.GetType() == "Bot" {
		return login.AsBot()
	}
	return login
}

// collect reads every page. A list with a page missing is no answer at all.
func collect[T any](what string, pages iter.Seq2[T, error]) ([]T, error) {
	var all []T
	for item, err := range pages {
		if err != nil {
			return nil, failed(what, err)
		}
		if all = append(all, item); len(all) > maxListed {
			return nil, fmt.Errorf("GitHub has more than %d entries when asked to %s", maxListed, what)
		}
	}
	return all, nil
}

// failed says what was asked and what came back, without go-github's dump of the request.
func failed(what string, err error) error {
	var answer *api.ErrorResponse
	switch {
	case errors.As(err, new(*api.RateLimitError)), errors.As(err, new(*api.AbuseRateLimitError)):
		return fmt.Errorf("GitHub's rate limit was spent when asked to %s", what)
	case errors.As(err, &answer) && answer.Response != nil:
		return fmt.Errorf("GitHub answered %d (%s) when asked to %s", answer.Response.StatusCode, answer.Message, what)
	}
	return fmt.Errorf("GitHub did not answer when asked to %s: %w", what, err)
}

func isNotFound(err error) bool {
	var answer *api.ErrorResponse
	return errors.As(err, &answer) && answer.Response != nil && answer.Response.StatusCode == http.StatusNotFound
}
