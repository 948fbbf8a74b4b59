package role

import (
	"context"
	"errors"
	"time"

	"github.com/cenkalti/backoff/v5"
)

const (
	// callTimeout bounds one step of the chain, with its retries.
	callTimeout = 20 * time.Second
	// attempts is for the SDK's own retries, of server errors and throttling.
	attempts = 4
	// signInTries leaves pauses of 4 to 12 s in all.
	signInTries = 6
)

var firstPause = 250 * time.Millisecond

// retryWithJitter spreads out the jobs of a matrix, which fail together. When time runs out it gives the last answer,
// which says more than the deadline does.
func retryWithJitter[T any](ctx context.Context, try func(context.Context) (T, error)) (T, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	pauses := backoff.NewExponentialBackOff()
	pauses.InitialInterval, pauses.Multiplier = firstPause, 2
	var last error
	value, err := backoff.Retry(ctx, func() (T, error) { return try(ctx) },
		backoff.WithBackOff(pauses), backoff.WithMaxTries(signInTries), backoff.WithNotify(func(err error, _ time.Duration) { last = err }))
	if err != nil && last != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		err = last
	}
	return value, err
}
