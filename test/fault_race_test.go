package e2e

import (
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/rpp-project/rpp/internal/lab"
)

// during holds a step still at one call while other steps run. The call is then served, or failed with a status, as
// are the job's later ones of its kind.
func (r rig) during(step string, target point, status int, meanwhile ...string) {
	r.t.Helper()
	var mu sync.Mutex
	seen, resumed := 0, false
	held, resume, done := make(chan struct{}), make(chan struct{}), make(chan error, 1)
	r.intercept(func(job lab.JobKind, kind string) int {
		if job != target.job || kind != target.kind {
			return 0
		}
		mu.Lock()
		seen++
		isTarget, isLater := seen == target.nth, resumed
		mu.Unlock()
		if isTarget {
			close(held)
			<-resume
		}
		if isTarget || isLater {
			return status
		}
		return 0
	})
	defer r.Traffic.Intercept(nil)
	go func() { done <- r.Do(r.t.Context(), step) }()
	select {
	case <-held:
	case err := <-done:
		r.fatalf("%s never came to %s (%v)", step, target, err)
	}
	defer func() {
		mu.Lock()
		resumed = true
		mu.Unlock()
		close(resume)
		check(r.t, <-done)
	}()
	r.do(meanwhile...)
}

func (r rig) expectApplySessions(want int) {
	r.t.Helper()
	got := 0
	for _, session := range r.SoFar().Sessions {
		if session.RoleName() == "app-apply" {
			got++
		}
	}
	if got != want {
		r.fatalf("the apply role was assumed %d times, want %d", got, want)
	}
}

func TestRaceOfTwoApplies(t *testing.T) {
	t.Parallel()
	applying, aboutToLock := point{lab.Apply, writeState, 1}, point{lab.Apply, writeLock, 1}
	t.Run("while one runs", func(t *testing.T) {
		t.Parallel()
		r := start(t, otherChange, lab.Options{})
		r.do(openStep, approveStep, "open app-dev other", "review app-lead 2 approve")
		r.during(applyStep, applying, 0,
			applyStep, "expect says 1 locked", "call apply 1 app",
			"comment app-dev 1 'rpp unlock app'", "expect says 1 locked",
			// Even a closed pull request holds the lock until its job has ended.
			"close 1", "comment app-dev 2 'rpp apply'", "expect says 2 locked", "call apply 2 app")
		r.expectApplySessions(1)
		r.do("expect state app terraform_data.queue")
	})
	for name, rival := range map[string]struct{ step, state string }{
		"from one pull request": {applyStep, "terraform_data.queue"},
		"from two":              {"comment app-dev 2 'rpp apply'", "terraform_data.other"},
	} {
		t.Run("for a free lock, "+name, func(t *testing.T) {
			t.Parallel()
			r := start(t, otherChange, lab.Options{})
			r.do(openStep, approveStep, "open app-dev other", "review app-lead 2 approve")
			r.during(applyStep, aboutToLock, 0, rival.step)
			r.expectApplySessions(1)
			r.do("expect says 1 locked", "expect state app "+rival.state)
			r.expectNoStatusRunning()
		})
	}
}

func TestRaceWithThePreparationOfAnApply(t *testing.T) {
	t.Parallel()
	for step, code := range map[string]string{
		"dismiss app-lead 1":       "approval-missing",
		"review app-ops 1 changes": "changes-requested",
		"push app-dev 1 other":     "no-plan",
		"close 1":                  "closed",
	} {
		t.Run(step, func(t *testing.T) {
			t.Parallel()
			r := start(t, otherChange, lab.Options{})
			r.do(openStep, approveStep)
			r.during(applyStep, point{lab.Apply, writeLock, 1}, 0, step)
			r.expectApplySessions(0)
			r.do("expect says 1 "+code, "expect state app")
			r.expectNoStatusRunning()
		})
	}
}

// expectShown checks that every plan comment, and not only the last, has the text.
func (r rig) expectShown(text string) {
	r.t.Helper()
	comments := r.SoFar().Comments()
	for _, comment := range comments {
		if strings.Contains(comment.Body, "#### `app`") && !strings.Contains(comment.Body, text) {
			r.fatalf("a plan comment lacks %q:\n%s", text, comment.Body)
		}
	}
}

func TestRaceOfAnOlderRunWithANewerPush(t *testing.T) {
	t.Parallel()
	for _, at := range []point{
		{lab.Route, writeStatus, 1}, {lab.Plan, assumeRole, 1},
		{lab.Report, readRegistry, 1}, {lab.Report, addComment, 1}, {lab.Report, "PUT showings/N/N.json", 1}, {lab.Report, writeStatus, 1},
	} {
		t.Run(at.String(), func(t *testing.T) {
			t.Parallel()
			r := start(t, otherChange, lab.Options{})
			r.during(openStep, at, 0, "push app-dev 1 other")
			r.expectShown("terraform_data.other")
			if at.kind == addComment || strings.HasPrefix(at.kind, "PUT showings/") {
				// Two plans may have been shown in one second, and a tie refuses.
				r.do(planStep)
			}
			r.do(approveStep, applyStep)
			r.expectRecovered("terraform_data.other terraform_data.queue")
		})
	}
}

func TestRaceOfAnOlderRunWithANewerOnOneCommit(t *testing.T) {
	t.Parallel()
	for name, older := range map[string]struct {
		at     point
		status int
	}{
		"slow to say that it plans": {point{lab.Route, writeStatus, 1}, 0},
		"slow to plan":              {point{lab.Plan, "PUT results/N/N/app/N.json", 1}, 0},
		"slow to comment":           {point{lab.Report, editComment, 1}, 0},
		"slow to set a status":      {point{lab.Report, writeStatus, 2}, 0},
		"whose plan fails":          {point{lab.Plan, assumeRole, 1}, http.StatusForbidden},
		"whose report fails":        {point{lab.Report, "GET pulls/N", 1}, http.StatusForbidden},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := start(t, openStep, lab.Options{})
			r.during(planStep, older.at, older.status, planStep, approveStep, applyStep, "expect status 1 rpp/apply success")
			r.expectRecovered("terraform_data.queue")
		})
	}
}
