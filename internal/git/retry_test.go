package git_test

import (
	"context"
	"errors"
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/rpp-project/rpp/internal/git"
)

func TestFetchIsTriedThreeTimes(t *testing.T) {
	t.Parallel()
	var tries atomic.Int32
	remote := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		tries.Add(1)
		w.WriteHeader(http.StatusBadGateway)
	})
	err := must(git.Init(t.Context(), t.TempDir())).Fetch(t.Context(), remote, nil, []string{"main"})
	if err == nil || tries.Load() != 3 {
		t.Errorf("after %d tries: %v", tries.Load(), err)
	}
}

func TestACancelledFetchSaysSo(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancelCause(t.Context())
	defer cancel(nil)
	remote := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		cancel(errors.New("a signal"))
		w.WriteHeader(http.StatusBadGateway)
	})
	if err := must(git.Init(ctx, t.TempDir())).Fetch(ctx, remote, nil, []string{"main"}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
