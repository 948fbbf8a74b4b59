package apply

import (
	"context"
	"time"

	"github.com/rpp-project/rpp/internal/records"
)

const (
	// statePatience and recordPatience are how long an apply that has run waits for S3. A missing record can be worked
	// around, and a lost state cannot.
	statePatience  = 15 * time.Minute
	recordPatience = 5 * time.Minute
	// waitAfterCancel leaves a moment of a cancelled job's ten seconds for one try at each record that remains.
	waitAfterCancel = 8500 * time.Millisecond
)

// outlast gives a context that ends some time after another.
func outlast(ctx context.Context, by time.Duration) (context.Context, context.CancelFunc) {
	later, end := context.WithCancel(context.WithoutCancel(ctx))
	forget := context.AfterFunc(ctx, func() { time.AfterFunc(by, end) })
	return later, func() {
		forget()
		end()
	}
}

// patiently gives the context for recording what has been done. A refusal or a skip has nothing to lose, and ends promptly.
func (a *applying) patiently(ctx context.Context, limit time.Duration) context.Context {
	if outcome := a.attempt.Outcome; outcome == records.Refused || outcome == records.Skipped {
		return ctx
	}
	until := time.Now().Add(limit)
	return records.WithPatience(ctx, records.Patience{Until: until, Stop: a.timeLeft, Waiting: func(err error) {
		a.job.Log.Printf("Waiting for S3, for up to %s more: %v", time.Until(until).Round(time.Second), err)
	}})
}
