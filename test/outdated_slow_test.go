//go:build slow

package e2e

import (
	"sync"
	"testing"

	"github.com/rpp-project/rpp/internal/lab"
)

// The state never arrives, so only the job's own look at the branch can end its plan. That takes half a minute.
func TestAPlanUnderWayEndsAfterANewerPush(t *testing.T) {
	t.Parallel()
	r := start(t, "-- more/app/more.tf --\n# More.\n", lab.Options{})
	// The engine asks for no state that a listing does not show.
	check(t, r.AWS.Put("acme-tfstate", "app.tfstate", []byte(`{"version": 4, "serial": 1, "lineage": "empty"}`)))
	reading, ended, done := make(chan struct{}), make(chan struct{}), make(chan error, 1)
	began := sync.OnceFunc(func() { close(reading) })
	r.intercept(func(job lab.JobKind, kind string) int {
		if job == lab.Plan && kind == readState {
			began()
			<-ended
		}
		return 0
	})
	go func() {
		defer close(ended)
		done <- r.Do(t.Context(), openStep)
	}()
	select {
	case <-reading:
	case err := <-done:
		r.fatalf("the plan never read the state (%v)", err)
	}
	r.do("hold", "push app-dev 1 more")
	check(t, <-done)
	r.do("expect printed 'a newer push has replaced the commit'", "expect printed 'A newer push replaced this commit'")
	r.do("release", "expect status 1 rpp/plan success")
}
