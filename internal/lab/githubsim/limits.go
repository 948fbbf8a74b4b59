package githubsim

import (
	"net/http"
	"strconv"
	"time"
)

// allowance is a number of calls in each window, which opens with its first call.
type allowance struct {
	calls  int
	window time.Duration

	used  int
	reset time.Time
}

type limits struct {
	// Every job of the repository draws on one allowance, and the App on another. Writes draw on a third as well.
	jobs, app, writes allowance
}

func newLimits() limits {
	return limits{
		jobs: allowance{calls: 1000, window: time.Hour}, app: allowance{calls: 5000, window: time.Hour},
		writes: allowance{calls: 80, window: time.Minute},
	}
}

// SetRateLimit replaces the jobs' allowance of 1,000 calls an hour, and starts it afresh.
func (s *Server) SetRateLimit(calls int, window time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.limits.jobs = allowance{calls: calls, window: window}
}

func (a *allowance) take(now time.Time) bool {
	if !now.Before(a.reset) {
		a.used, a.reset = 0, now.Add(a.window)
	}
	if a.used == a.calls {
		return false
	}
	a.used++
	return true
}

// admit counts a call. Past a limit, it answers the call itself.
func (s *Server) admit(w http.ResponseWriter, r *http.Request, primary *allowance) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	now, header := s.config.Clock.Now(), w.Header()
	within := primary.take(now)
	header.Set("X-Ratelimit-Limit", strconv.Itoa(primary.calls))
	header.Set("X-Ratelimit-Remaining", strconv.Itoa(primary.calls-primary.used))
	header.Set("X-Ratelimit-Reset", strconv.FormatInt(primary.reset.Unix(), 10))
	switch writes := &s.limits.writes; {
	case !within:
		problem(http.StatusForbidden, "API rate limit exceeded for installation.").send(w)
	case primary == &s.limits.jobs && r.Method != http.MethodGet && !writes.take(now):
		header.Set("Retry-After", strconv.Itoa(int(writes.reset.Sub(now).Seconds())))
		problem(http.StatusForbidden, "You have exceeded a secondary rate limit.").send(w)
	default:
		return true
	}
	return false
}
