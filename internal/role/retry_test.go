package role

import (
	"context"
	"errors"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rpp-project/rpp/internal/registry"
)

func TestPassingFailuresAreRetriedAndARefusalIsNot(t *testing.T) {
	s := newStandIn(t, time.Hour)
	s.tokenFailures, s.tokenStatus, s.keyFailures = signInTries-1, http.StatusForbidden, signInTries-1
	if _, err := Enter(t.Context(), installation, s.source, registry.Plan); err != nil || len(s.calls) != signInTries {
		t.Fatalf("after %d calls: %v", len(s.calls), err)
	}
	s.calls, s.refuse["AssumeRoleWithWebIdentity"] = nil, "AccessDenied"
	if _, err := Enter(t.Context(), installation, s.source, registry.Plan); err == nil || len(s.calls) != 1 {
		t.Fatalf("after %d calls: %v", len(s.calls), err)
	}
}

func TestRetriesDifferAndEndInTimeWithTheLastAnswer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		busy := errors.New("busy")
		lasts := func(eachTry time.Duration) time.Duration {
			start := time.Now()
			_, err := retryWithJitter(t.Context(), func(ctx context.Context) (int, error) {
				select {
				case <-time.After(eachTry):
					return 0, busy
				case <-ctx.Done():
					return 0, ctx.Err()
				}
			})
			if !errors.Is(err, busy) {
				t.Errorf("got %v", err)
			}
			return time.Since(start)
		}
		if first, second := lasts(0), lasts(0); first == second {
			t.Errorf("two jobs both paused for %s", first)
		}
		if took := lasts(7 * time.Second); took > 20*time.Second {
			t.Errorf("it took %s", took)
		}
	})
}
