package e2e

import (
	"net/http"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/rpp-project/rpp/internal/lab"
	"github.com/rpp-project/rpp/internal/records"
)

const (
	writeRescue = "PUT rescued/app/N.tfstate"
	// quickTries is how often rpp tries a call that it does not wait for.
	quickTries = 4
)

func TestAnApplyThatHasRunOutwaitsS3(t *testing.T) {
	t.Parallel()
	r := secondChange(t, "true")
	// The first event is the start, and the first write of the lock takes it.
	firstOfTheEnd := map[string]int{writeRescue: 1, writeEnd: 1, writeEvent: 2, writeLock: 2}
	r.watch(applyStep, func(at point) int {
		first, failing := firstOfTheEnd[at.kind]
		switch {
		case at.kind == writeState:
			return http.StatusForbidden
		case failing && at.job == lab.Apply && at.nth >= first && at.nth <= first+quickTries:
			return http.StatusServiceUnavailable
		}
		return 0
	})
	contains(t, "the log", r.job("apply app").Log, "Waiting for S3", "cannot write s3://"+lab.RecordsBucket+"/rescued/")
	contains(t, "the audit trail", r.auditWords("--kind apply"), "Failed: 1. Unknown: 0.")
	r.expectRescued()
	if lock := decoded[records.Lock](r, records.Locks)[0]; lock.Busy || lock.Rescued.Address == "" {
		r.fatalf("the lock does not tell of the end: %+v", lock)
	}
	r.recover()
	r.expectRecovered(allThree)
	r.expectNothingLost()
}

func TestACancelEndsTheWaitForS3(t *testing.T) {
	t.Parallel()
	r := start(t, openStep+"\n"+approveStep, lab.Options{})
	points := r.watch(applyStep, func(at point) int {
		if at.kind != writeEnd {
			return 0
		}
		if at.nth == 1 {
			r.signal(syscall.SIGINT)
		}
		return http.StatusServiceUnavailable
	})
	// A job that went on for its five minutes would have made hundreds of tries.
	if !slices.Contains(points, point{lab.Apply, writeEnd, quickTries + 1}) || slices.Contains(points, point{lab.Apply, writeEnd, 20 * quickTries}) {
		r.fatalf("want tries for a few seconds, got %v", points)
	}
	if lock := decoded[records.Lock](r, records.Locks)[0]; lock.Busy {
		r.fatalf("the lock was not let go")
	}
}

func TestARefusalDoesNotWaitForS3(t *testing.T) {
	t.Parallel()
	r := start(t, openStep+"\n"+approveStep, lab.Options{})
	points := r.watch(applyStep, func(at point) int {
		if at.job == lab.Apply && (at.kind == writeEvent || at.kind == writeEnd) && at.nth <= 3*quickTries {
			return http.StatusServiceUnavailable
		}
		return 0
	})
	r.do("! expect assumed app-apply", "! expect printed 'Waiting for S3'")
	if slices.Contains(points, point{lab.Apply, writeEnd, quickTries + 1}) {
		r.fatalf("the refusal's record was waited for")
	}
}

func TestAJobRepeatsACallThatS3NeverAnswers(t *testing.T) {
	t.Parallel()
	r := start(t, "", lab.Options{})
	stalled, repeated := point{lab.Route, readRegistry, 1}, make(chan struct{})
	r.strike(openStep, stalled, func(at point) int {
		switch at {
		case point{lab.Route, readRegistry, 2}:
			close(repeated)
		case stalled:
			select {
			case <-repeated:
			case <-time.After(time.Minute):
				t.Error("the job still waits for its first try")
			}
		}
		return 0
	})
	r.do("expect status 1 rpp/plan success")
}
