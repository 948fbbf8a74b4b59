package records

import (
	"context"
	"errors"
	"net/http"
	"time"

	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/cenkalti/backoff/v5"
)

const (
	// longestPause is short, so that a cancelled job's last seconds hold several tries.
	longestPause = 1500 * time.Millisecond
	tellEvery    = 30 * time.Second
)

// Patience is how long to outwait an S3 that fails. Without it, a call gets a few quick tries.
type Patience struct {
	Until time.Time
	// Stop ends the waiting early. It cuts off no call, and a later call still gets its quick tries.
	Stop context.Context
	// Waiting is told of the first failure, and of one every so often.
	Waiting func(error)
}

type patienceKey struct{}

// WithPatience makes the reads and writes under a context patient.
func WithPatience(ctx context.Context, patience Patience) context.Context {
	return context.WithValue(ctx, patienceKey{}, patience)
}

// persist repeats one request as it stands. A write whose answer was lost then meets its own key or nonce.
func persist[T any](ctx context.Context, s *Store, verb, key string, call func() (T, error)) (answer T, err error) {
	patience, patient := ctx.Value(patienceKey{}).(Patience)
	if !patient || !time.Now().Before(patience.Until) {
		return call()
	}
	pauses := backoff.NewExponentialBackOff()
	pauses.MaxInterval = longestPause
	var told time.Time
	// The last try's error says more than Retry's, which may be only that the waiting was stopped.
	_, _ = backoff.Retry(patience.Stop, func() (T, error) {
		if answer, err = call(); err != nil && (ctx.Err() != nil || s.isFinal(err)) {
			return answer, backoff.Permanent(err)
		}
		return answer, err
	}, backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(max(time.Until(patience.Until), 1)),
		backoff.WithNotify(func(err error, _ time.Duration) {
			if time.Since(told) >= tellEvery {
				told = time.Now()
				patience.Waiting(s.failed(verb, key, err))
			}
		}))
	return answer, err
}

// isFinal reports an answer that no waiting will change, such as a denial. A failure with no answer may pass: the
// network, a name that does not resolve, or a session that could not be renewed.
func (s *Store) isFinal(err error) bool {
	answer, answered := errors.AsType[*awshttp.ResponseError](err)
	if !answered {
		return false
	}
	status := answer.HTTPStatusCode()
	return status >= http.StatusMultipleChoices && status < http.StatusInternalServerError && !s.s3.Options().Retryer.IsErrorRetryable(err)
}
