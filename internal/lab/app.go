package lab

import (
	"context"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"strings"
	"sync"

	"github.com/rpp-project/rpp/internal/lab/githubsim"
	"github.com/rpp-project/rpp/internal/registry"
)

// appKey is not the OIDC issuer's, so that neither's tokens can pass for the other's.
var appKey = sync.OnceValues(func() (*rsa.PrivateKey, error) { return rsa.GenerateKey(rand.Reader, 2048) })

// installApp makes the App that a registry names, and stores its key where the registry says.
func (l *Lab) installApp(app *registry.GitHubApp) error {
	if app == nil {
		return nil
	}
	key, err := appKey()
	if err != nil {
		return err
	}
	l.GitHub.InstallApp(githubsim.App{ID: app.ID, Key: &key.PublicKey})
	l.AWS.SetSecret(string(app.PrivateKey), string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})))
	return nil
}

func (l *Lab) team(_ context.Context, a arguments) error {
	org, slug, _ := strings.Cut(a.word("TEAM"), "/")
	if !strings.EqualFold(org, githubsim.Owner) || slug == "" {
		return errors.New("name the team as " + githubsim.Owner + "/SLUG")
	}
	l.GitHub.SetTeam(slug, githubsim.Team{Members: a["MEMBER"]})
	return nil
}

func (l *Lab) secret(_ context.Context, a arguments) error {
	if !strings.HasPrefix(a.word("ARN"), "arn:") {
		return errors.New("name the secret by its ARN, as the registry does")
	}
	l.AWS.SetSecret(a.word("ARN"), a.word("TEXT"))
	return nil
}
