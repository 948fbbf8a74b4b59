package github

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rpp-project/rpp/internal/lab/clock"
	"github.com/rpp-project/rpp/internal/lab/githubsim"
	"github.com/rpp-project/rpp/internal/lab/traffic"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestApp(t *testing.T) {
	key := must(rsa.GenerateKey(rand.Reader, 2048))
	text := string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}))
	hub := must(githubsim.Start(t.Context(), githubsim.Config{Dir: t.TempDir(), Clock: new(clock.Clock), Traffic: new(traffic.Log)}))
	defer hub.Close()
	hub.InstallApp(githubsim.App{ID: 7, Key: &key.PublicKey})
	hub.SetTeam("storage", githubsim.Team{Members: []string{"Storage-Dev"}})
	var masked []string
	open := func(url string, id int64, text string) *App {
		return must(NewApp(url, id, text, func(secret string) { masked = append(masked, secret) }))
	}

	t.Run("a token for contents is narrow, masked and revoked", func(t *testing.T) {
		app := open(hub.APIURL(), 7, "\ufeff"+strings.ReplaceAll(text, "\n", "\r\n"))
		if _, err := app.ContentsToken(t.Context(), "acme", nil); err == nil {
			t.Error("got a token for every repository")
		}
		token := must(app.ContentsToken(t.Context(), "acme", []string{"infra"}))
		if err := token.Revoke(t.Context()); err != nil {
			t.Fatal(err)
		}
		got := hub.AppTokens()[0]
		if fmt.Sprint(got.Permissions, got.Repositories, got.Revoked) != "map[contents:read] [infra] true" || !slices.Contains(masked, token.Secret()) {
			t.Errorf("got %+v, and masked %d secrets", got, len(masked))
		}
	})
	t.Run("an old token for teams is replaced", func(t *testing.T) {
		app, before := open(hub.APIURL(), 7, text), len(hub.AppTokens())
		for i, want := range []int{1, 1, 2} {
			if i == 2 {
				reader := app.teamReaders["acme"]
				reader.until = reader.until.Add(-50 * time.Minute)
				app.teamReaders["acme"] = reader
			}
			members := must(app.Members(t.Context(), "acme/storage"))
			if got := len(hub.AppTokens()) - before; got != want || fmt.Sprint(members) != "[storage-dev]" {
				t.Errorf("read %d: %v with %d tokens, want %d", i, members, got, want)
			}
		}
	})
	t.Run("another id or key is refused", func(t *testing.T) {
		stranger := open(hub.APIURL(), 7, text)
		stranger.key = must(rsa.GenerateKey(rand.Reader, 2048))
		for _, app := range []*App{stranger, open(hub.APIURL(), 8, text)} {
			if _, err := app.Members(t.Context(), "acme/storage"); err == nil || !strings.Contains(err.Error(), "401") {
				t.Errorf("got %v", err)
			}
		}
	})
	t.Run("a token without the permission is not believed", func(t *testing.T) {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if strings.HasSuffix(r.URL.Path, "/members") {
				fmt.Fprint(w, `[]`)
				return
			}
			fmt.Fprint(w, `{"id":1,"token":"ghs_blind","permissions":{"metadata":"read"}}`)
		}))
		defer server.Close()
		if members, err := open(server.URL, 7, text).Members(t.Context(), "acme/storage"); err == nil {
			t.Errorf("got the members %v", members)
		}
	})
}
