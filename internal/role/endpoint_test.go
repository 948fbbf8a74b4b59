package role

import (
	"context"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"

	"github.com/rpp-project/rpp/internal/registry"
)

// open gives an endpoint that is not yet serving, and a session whose job has been cancelled.
func open(t *testing.T, s *standIn) (*Endpoint, *Session) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	session := must(must(Enter(ctx, installation, s.source, registry.Apply)).Assume(ctx, request()))
	endpoint := must(Listen())
	t.Cleanup(func() { _ = endpoint.Close() })
	return endpoint, session
}

func get(t *testing.T, endpoint *Endpoint, token string) (status int, body string) {
	r := must(http.NewRequestWithContext(t.Context(), http.MethodGet, endpoint.url, nil))
	r.Header.Set("Authorization", token)
	response, err := http.DefaultClient.Do(r)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	return response.StatusCode, string(must(io.ReadAll(response.Body)))
}

// sdkClient finds its credentials as Terraform does.
func sdkClient(t *testing.T, endpoint *Endpoint) aws.CredentialsProvider {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") && name != "AWS_ENDPOINT_URL" {
			t.Setenv(name, "")
		}
	}
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	for name, value := range endpoint.Env() {
		t.Setenv(name, value)
	}
	none := []string{}
	return must(config.LoadDefaultConfig(t.Context(), config.WithSharedConfigFiles(none), config.WithSharedCredentialsFiles(none))).Credentials
}

func TestTheEndpointNeedsItsTokenAndASession(t *testing.T) {
	endpoint, session := open(t, newStandIn(t, time.Hour))
	expect := func(token string, want int) {
		t.Helper()
		if status, body := get(t, endpoint, token); status != want || strings.Contains(body, "secret") != (want == http.StatusOK) {
			t.Errorf("got %d %s, want %d", status, body, want)
		}
	}
	expect(endpoint.token, http.StatusForbidden)
	endpoint.Serve(session)
	expect("", http.StatusUnauthorized)
	expect(endpoint.token[1:], http.StatusUnauthorized)
	expect(endpoint.token, http.StatusOK)
	if env := endpoint.Env(); len(env) != 2 || !strings.HasPrefix(env[EndpointURLVariable], "http://127.0.0.1:") {
		t.Error(env)
	}
	if err := endpoint.Close(); err != nil {
		t.Fatal(err)
	}
	expect(endpoint.token, 0)
}

func TestTheSDKOutlivesBothFirstSessions(t *testing.T) {
	s := newStandIn(t, 2*time.Second)
	endpoint, session := open(t, s)
	endpoint.Serve(session)
	client := sdkClient(t, endpoint)
	first := must(client.Retrieve(t.Context()))
	keys := map[string]bool{}
	for time.Since(first.Expires) < 500*time.Millisecond {
		held := must(client.Retrieve(t.Context()))
		if held.Expired() {
			t.Fatalf("%s has expired", held.AccessKeyID)
		}
		keys[held.AccessKeyID] = true
		time.Sleep(20 * time.Millisecond)
	}
	entries := 0
	s.locked(func() {
		for _, call := range s.calls {
			if call.Has("WebIdentityToken") {
				entries++
			}
		}
	})
	// The SDK asks every time for so short a session, and that must not reach STS every time.
	if len(keys) < 2 || len(keys) > 4 || entries < 2 {
		t.Errorf("%d workspace sessions and %d entry sessions", len(keys), entries)
	}
}

func TestRenewalComesHalfWayAndMayFail(t *testing.T) {
	s := newStandIn(t, time.Hour)
	endpoint, session := open(t, s)
	endpoint.Serve(session)
	r := session.credentials
	if early := time.Until(r.renewAt); early < 25*time.Minute || early > 30*time.Minute {
		t.Errorf("renews in %s", early)
	}
	_, first := get(t, endpoint, endpoint.token)
	age := func(left time.Duration) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.renewAt, r.current.Expires = time.Now().Add(-time.Second), time.Now().Add(left)
	}
	expect := func(want int, text string) {
		t.Helper()
		if status, body := get(t, endpoint, endpoint.token); status != want || !strings.Contains(body, text) {
			t.Fatalf("got %d %s, want %d with %s", status, body, want, text)
		}
	}
	firstKey, _, _ := strings.Cut(first, ",")

	s.locked(func() { s.refuse["AssumeRole"] = "AccessDenied" })
	age(time.Minute)
	expect(http.StatusOK, firstKey)
	age(-time.Second)
	expect(http.StatusServiceUnavailable, "could not be renewed")

	stall := make(chan struct{})
	s.locked(func() { s.stall = stall; clear(s.refuse) })
	age(time.Minute)
	status, body := get(t, endpoint, endpoint.token)
	close(stall)
	if status != http.StatusOK || !strings.Contains(body, firstKey) {
		t.Fatalf("while STS hangs: %d %s", status, body)
	}
	if _, body := get(t, endpoint, endpoint.token); strings.Contains(body, firstKey) || !strings.Contains(body, "AssumeRole-") {
		t.Errorf("after STS is back: %s", body)
	}
}
