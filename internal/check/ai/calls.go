package ai

import (
	"context"
	"errors"
	"time"

	"github.com/rpp-project/rpp/internal/diag"
)

// asker makes exactly one call, and gives the answer's JSON.
type asker func(ctx context.Context, prompt string) ([]byte, error)

// busyError is a failure that may pass.
type busyError struct {
	reason string
	// wait is what the server asked for, if anything.
	wait time.Duration
}

func (e busyError) Error() string { return e.reason }

const longestWait = time.Minute

// caller counts a review's calls, retries included.
type caller struct {
	ask   asker
	calls int
}

func (c *caller) findings(ctx context.Context, prompt string) ([]finding, error) {
	last := busyError{reason: "retries used them up"}
	for pause := time.Second; c.calls < maxCalls; pause *= 2 {
		c.calls++
		answer, err := c.ask(ctx, prompt)
		if err == nil {
			return decode(answer)
		}
		if !errors.As(err, &last) {
			return nil, err
		}
		if c.calls == maxCalls {
			break
		}
		wait := min(pause, longestWait/2)
		if last.wait > 0 {
			wait = min(last.wait, longestWait)
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(wait):
		}
	}
	return nil, failure("the review reached its limit of %d calls: %s", maxCalls, last.reason).
		WithFix("Plan again later. If it recurs, raise the model's quota.")
}

func cutOff() diag.Diagnostic {
	return failure("the model's answer was cut off").WithFix("Plan again, or split the pull request.")
}

func declined() diag.Diagnostic {
	return failure("the model, or a filter in front of it, declined to review the change").
		WithFix("Plan again. If it recurs, ask the platform team to look at the model's filters.")
}

func malformed(why string) diag.Diagnostic {
	return failure("the model's answer is not a list of findings: %s", why).
		WithFix("Plan again. If it recurs, choose a model in pipeline.model that supports tools (Bedrock) or structured outputs (OpenAI).")
}
