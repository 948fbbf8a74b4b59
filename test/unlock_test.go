package e2e

import (
	"net/http"
	"strings"
	"testing"

	"github.com/rpp-project/rpp/internal/lab"
	"github.com/rpp-project/rpp/internal/lab/traffic"
)

const engineLock = "app.tfstate.tflock"

func (r rig) holdsEngineLock() bool {
	objects, err := r.AWS.Objects("acme-tfstate", engineLock)
	check(r.t, err)
	return len(objects) > 0
}

func TestUnlockClearsTheLockThatAnEndedJobLeft(t *testing.T) {
	t.Parallel()
	r := start(t, "open app-dev queue\nreview app-lead 1 approve", lab.Options{})
	r.Traffic.Intercept(func(call traffic.Call) int {
		if strings.HasSuffix(call.Path, ".tfstate") && call.Method == http.MethodPut {
			_ = r.Kill()
			return http.StatusForbidden
		}
		// On a busy machine the engine can outlive its job long enough to unlock.
		if strings.HasSuffix(call.Path, engineLock) && call.Method == http.MethodDelete {
			return http.StatusForbidden
		}
		return 0
	})
	r.do("comment app-dev 1 'rpp apply'")
	r.Traffic.Intercept(nil)
	r.do(
		"comment app-dev 1 'rpp plan'",
		"comment app-dev 1 'rpp apply'",
		"expect says 1 'could not take its own lock'",
		"comment dns-dev 1 'rpp unlock app'",
		"expect says 1 not-owner",
	)
	if !r.holdsEngineLock() {
		r.fatalf("the killed job left no lock")
	}
	r.do(
		"comment app-dev 1 'rpp unlock app'",
		"expect says 1 'is cleared too'",
		"comment app-dev 1 'rpp apply'",
		"expect state app terraform_data.queue",
	)
}

func TestUnlockLeavesSomeoneElsesLock(t *testing.T) {
	t.Parallel()
	r := start(t, "open app-dev queue\nreview app-lead 1 approve", lab.Options{})
	check(t, r.AWS.Put("acme-tfstate", engineLock,
		[]byte(`{"ID":"by-hand","Operation":"OperationTypeApply","Who":"app-ops@laptop","Created":"2030-01-01T00:00:00Z"}`)))
	r.do(
		"comment app-dev 1 'rpp apply'",
		"expect says 1 'could not take its own lock'",
		"expect status 1 rpp/apply pending",
		"comment app-dev 1 'rpp unlock app'",
		"expect says 1 'terraform force-unlock by-hand'",
	)
	if !r.holdsEngineLock() {
		r.fatalf("rpp removed a lock that was not its own")
	}
}
