package dryrun

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/rpp-project/rpp/internal/engine/release"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/testenv"
)

func localStackAt(url string) *registry.Emulator {
	return &registry.Emulator{Kind: registry.LocalStack, URL: url}
}

// A second job takes LocalStack in the middle of the first's apply.
func TestRunThatLosesLocalStackGivesNoVerdict(t *testing.T) {
	t.Parallel()
	testenv.Tool(t, "terraform")
	testenv.Tool(t, "curl")
	var (
		server *httptest.Server
		second *claim
		late   atomic.Bool
	)
	server = testenv.LocalStackStandIn(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		if request.URL.Path == "/late" {
			late.Store(true)
		} else if err := prepare(request.Context(), localStackAt(server.URL), second); err != nil {
			t.Error(err)
		}
	}))
	second = newClaim("http://" + server.Listener.Addr().String())
	server.Start()
	defer server.Close()

	// The base fails, which would otherwise empty the emulator again, and then give a warning.
	calls := data("a", script("curl -s $AWS_ENDPOINT_URL/early; curl -sf $AWS_ENDPOINT_URL/late"))
	for name, base := range map[string]string{"in the head": "", "in the base": calls} {
		o := Options{
			Registry: &registry.Registry{Pipeline: &registry.Pipeline{Emulator: localStackAt(server.URL)}},
			Workspace: &registry.Workspace{
				Name: "app", Dir: "app", Engine: registry.Terraform, State: registry.State{Region: "us-east-1"},
				Roles: registry.ByPhase[registry.RoleARN]{Apply: "arn:aws:iam::111111111111:role/app"},
			},
			Binary: must(release.Find(t.Context(), release.Request{Engine: registry.Terraform})),
			Base:   commitOf(base), Head: commitOf(calls), Root: filepath.Join(t.TempDir(), "dry"),
		}
		o.Workspace.Allow.Programs.Any, o.Installed = true, nothingMade(t, o)
		second.taken.Store(false)
		if found, err := Run(t.Context(), o); found != nil || !strings.Contains(fmt.Sprint(err), "another dry run took it") {
			t.Errorf("%s: got %v and %v, want no verdict", name, found, err)
		}
		if err := second.check(t.Context()); err != nil || late.Load() {
			t.Errorf("%s: the first run disturbed the second: %v", name, err)
		}
	}
}

func TestTwoRunsThatShareOneRestartBothStop(t *testing.T) {
	t.Parallel()
	server := testenv.LocalStackStandIn(http.NotFoundHandler())
	server.Start()
	defer server.Close()
	first, second := newClaim(server.URL), newClaim(server.URL)
	must(0, first.restart(t.Context()))
	must(0, first.check(t.Context()))
	second.taken.Store(true)
	must(0, second.putMark(t.Context()))
	if first.check(t.Context()) == nil || second.check(t.Context()) == nil {
		t.Error("a run goes on beside another")
	}
}

func TestLocalStackWithAResetIsNotRestarted(t *testing.T) {
	t.Parallel()
	for status, want := range map[int]string{http.StatusOK: "<nil>", http.StatusInternalServerError: "answered 500"} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			if request.URL.Path != "/_localstack/state/reset" {
				t.Errorf("called %s", request.URL.Path)
			}
			w.WriteHeader(status)
		}))
		if err := prepare(t.Context(), localStackAt(server.URL), newClaim(server.URL)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%d: got %v, want %s", status, err, want)
		}
		server.Close()
	}
}

func TestContainerNeedsNoToken(t *testing.T) {
	cmd := container(t.Context(), &registry.Emulator{Kind: registry.LocalStack, Image: "image@sha256:00"}, "")
	if slices.Contains(cmd.Args, tokenVariable) || !slices.Contains(cmd.Args, "DISABLE_EVENTS=1") {
		t.Errorf("got %q, want no token and no telemetry", cmd.Args)
	}
}
