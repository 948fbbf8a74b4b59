package github

import (
	"context"
	"crypto/rsa"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"
	api "github.com/google/go-github/v93/github"
)

const (
	// GitHub refuses a JWT that is issued in its future or lasts over ten minutes, and a runner's clock may be off.
	jwtBackdating = time.Minute
	jwtLifetime   = 8 * time.Minute

	readAccess = "read"
)

// App is a GitHub App, which reads what a job's own token cannot. It is not safe for concurrent use.
type App struct {
	apiURL string
	id     int64
	key    *rsa.PrivateKey
	mask   func(secret string)

	// These are by organisation.
	installations map[string]int64
	teamReaders   map[string]teamReader
}

// NewApp takes an App's id and its key in PEM form. It calls nobody yet. Every token passes through mask before use.
func NewApp(apiURL string, id int64, pem string, mask func(secret string)) (*App, error) {
	key, err := jwt.ParseRSAPrivateKeyFromPEM([]byte(strings.TrimSpace(strings.TrimPrefix(pem, "\ufeff"))))
	if err != nil {
		// The parser's own message could quote the key.
		return nil, errors.New("it is not an RSA private key in PEM form")
	}
	return &App{
		apiURL: apiURL, id: id, key: key, mask: mask,
		installations: map[string]int64{}, teamReaders: map[string]teamReader{},
	}, nil
}

// Token is an installation token. It lasts an hour, unless it is revoked.
type Token struct {
	value string
	api   *api.Client
}

// Secret gives the token itself, which git takes as the password of x-access-token.
func (t *Token) Secret() string { return t.value }

// Revoke ends the token.
func (t *Token) Revoke(ctx context.Context) error {
	if _, err := t.api.Apps.RevokeInstallationToken(ctx); err != nil {
		return failed("revoke the App's token", err)
	}
	return nil
}

// ContentsToken gives a token that can read these repositories of one organisation, and do nothing else. Their names
// have no owner.
func (a *App) ContentsToken(ctx context.Context, org string, repos []string) (*Token, error) {
	if len(repos) == 0 {
		// GitHub would take that for all of them.
		return nil, errors.New("a token for contents must name its repositories")
	}
	return a.contentsToken(ctx, org, repos)
}

// AllContentsToken gives a token that can read every repository of an organisation that the App is installed on.
func (a *App) AllContentsToken(ctx context.Context, org string) (*Token, error) {
	return a.contentsToken(ctx, org, nil)
}

func (a *App) contentsToken(ctx context.Context, org string, repos []string) (*Token, error) {
	return a.token(ctx, org, "Contents", &api.InstallationTokenOptions{
		Repositories: repos, Permissions: &api.InstallationPermissions{Contents: new(readAccess)},
	}, (*api.InstallationPermissions).GetContents)
}

// token asks for one permission, and checks that the answer grants it.
func (a *App) token(ctx context.Context, org, permission string, options *api.InstallationTokenOptions,
	granted func(*api.InstallationPermissions) string,
) (*Token, error) {
	self, err := a.asItself()
	if err != nil {
		return nil, err
	}
	installation, err := a.installation(ctx, self, org)
	if err != nil {
		return nil, err
	}
	what := fmt.Sprintf("give App %d a token with read access to %s in %s", a.id, permission, org)
	answer, _, err := self.Apps.CreateInstallationToken(ctx, installation, options)
	if err != nil {
		return nil, failed(what, err)
	}
	a.mask(answer.GetToken())
	if answer.GetToken() == "" || granted(answer.GetPermissions()) != readAccess {
		return nil, fmt.Errorf("GitHub granted something else when asked to %s", what)
	}
	client, err := newAPI(a.apiURL, answer.GetToken())
	return &Token{value: answer.GetToken(), api: client}, err
}

func (a *App) installation(ctx context.Context, self *api.Client, org string) (int64, error) {
	if id, known := a.installations[org]; known {
		return id, nil
	}
	found, _, err := self.Apps.GetOrganizationInstallation(ctx, org)
	if err != nil {
		return 0, failed(fmt.Sprintf("find App %d's installation in %s", a.id, org), err)
	}
	a.installations[org] = found.GetID()
	return found.GetID(), nil
}

func (a *App) asItself() (*api.Client, error) {
	now := time.Now()
	signed, err := jwt.NewWithClaims(jwt.SigningMethodRS256, jwt.RegisteredClaims{
		Issuer:   strconv.FormatInt(a.id, 10),
		IssuedAt: jwt.NewNumericDate(now.Add(-jwtBackdating)), ExpiresAt: jwt.NewNumericDate(now.Add(jwtLifetime)),
	}).SignedString(a.key)
	if err != nil {
		return nil, fmt.Errorf("cannot sign as App %d: %w", a.id, err)
	}
	a.mask(signed)
	return newAPI(a.apiURL, signed)
}
