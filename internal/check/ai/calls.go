package ai

import (
	"context"
	"errors"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/rpp-project/rpp/internal/diag"
)

// asker makes exactly one call, and gives the answer's JSON.
type asker func(ctx context.Context, prompt string) ([]byte, error)

// busyError is a failure that is worth a retry.
type busyError struct {
	reason string
	// wait is what the server asked for, if anything.
	wait time.Duration
}

func (e busyError) Error() string { return e.reason }

// badAnswerError is a failure of one answer. The model is there, and may do better with another change.
type badAnswerError struct{ problem diag.Diagnostic }

func (e badAnswerError) Error() string { return e.problem.Error() }

func (e badAnswerError) Unwrap() error { return e.problem }

const longestWait = time.Minute

// neverReset keeps the pauses growing after a Retry-After, where the library would go back to the shortest.
type neverReset struct{ backoff.BackOff }

func (neverReset) Reset() {}

// caller counts a review's calls, retries included.
type caller struct {
	ask   asker
	calls int
}

func (c *caller) findings(ctx context.Context, prompt string) ([]finding, error) {
	if c.calls >= maxCalls {
		return nil, outOfCalls("retries used them up")
	}
	pauses := &backoff.ExponentialBackOff{InitialInterval: time.Second, Multiplier: 2, MaxInterval: longestWait / 2}
	var busy busyError
	answer, err := backoff.Retry(ctx, func() ([]byte, error) {
		c.calls++
		answer, err := c.ask(ctx, prompt)
		switch {
		case err == nil:
			return answer, nil
		case !errors.As(err, &busy):
			return nil, backoff.Permanent(err)
		case busy.wait > 0:
			return nil, errors.Join(err, &backoff.RetryAfterError{Duration: min(busy.wait, longestWait)})
		}
		return nil, err
	}, backoff.WithBackOff(neverReset{pauses}), backoff.WithMaxTries(uint(maxCalls-c.calls)))
	switch {
	case errors.As(err, &busy):
		return nil, outOfCalls(busy.reason)
	case err != nil:
		return nil, err
	}
	return decode(answer)
}

func outOfCalls(reason string) diag.Diagnostic {
	return failure("the review reached its limit of %d calls: %s", maxCalls, reason).
		WithFix("Plan again later. If it recurs, raise the model's quota.")
}

func cutOff() error {
	return badAnswerError{failure("the model's answer was cut off").WithFix("Plan again, or split the pull request.")}
}

func declined() error {
	return badAnswerError{failure("the model, or a filter in front of it, declined to review the change").
		WithFix("Plan again. If it recurs, ask the platform team to look at the model's filters.")}
}

func malformed(why string) error {
	return badAnswerError{failure("the model's answer is not a list of findings: %s", why).
		WithFix("Plan again. If it recurs, choose a model in pipeline.model that supports tools (Bedrock) or structured outputs (OpenAI).")}
}
