package github

import (
	"bytes"
	"context"
	"io"
	"math/rand/v2"
	"net/http"
	"strconv"
	"strings"
	"time"
)

const (
	// The tries of one request, and the pauses between them, end within 20 s.
	maxTries     = 4
	tryTimeout   = 10 * time.Second
	retryWindow  = 9 * time.Second
	firstBackOff = 250 * time.Millisecond

	// A rate limit that lifts soon is waited for. A longer one is a refusal: a job should not idle for an hour.
	maxRateLimitWait = 3 * time.Minute
	secondaryWait    = time.Minute

	maxReplyBytes = 64 << 20
)

// retryTransport repeats a request after a server error, and waits out a short rate limit.
type retryTransport struct {
	next  http.RoundTripper
	sleep func(context.Context, time.Duration) error
}

func (t *retryTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	var limited, failing time.Duration
	for try := 0; ; try++ {
		began := time.Now()
		response, body, err := t.once(request)
		pause, isLimit := rateLimitPause(response, body, try)
		switch {
		case isLimit:
			limited += pause
		case (err != nil || response.StatusCode >= http.StatusInternalServerError) && repeatable(request):
			pause = firstBackOff<<try + rand.N(firstBackOff)
			failing += time.Since(began) + pause
		default:
			return response, err
		}
		if try+1 == maxTries || limited > maxRateLimitWait || failing > retryWindow {
			return response, err
		}
		if err := t.sleep(request.Context(), pause); err != nil {
			return nil, err
		}
	}
}

// once reads the whole reply, so that a connection that breaks in the body is repeated too.
func (t *retryTransport) once(request *http.Request) (*http.Response, []byte, error) {
	ctx, cancel := context.WithTimeout(request.Context(), tryTimeout)
	defer cancel()
	attempt := request.Clone(ctx)
	if request.GetBody != nil {
		var err error
		if attempt.Body, err = request.GetBody(); err != nil {
			return nil, nil, err
		}
	}
	response, err := t.next.RoundTrip(attempt)
	if err != nil {
		return nil, nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxReplyBytes))
	if err != nil {
		return nil, nil, err
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	return response, body, nil
}

// repeatable is false for a request that creates a comment or an issue: GitHub may have made it before it failed.
func repeatable(request *http.Request) bool {
	path := request.URL.Path
	return request.Method != http.MethodPost || !strings.HasSuffix(path, "/comments") && !strings.HasSuffix(path, "/issues")
}

// rateLimitPause reports whether the reply is a rate limit, and how long GitHub asks to be left alone.
func rateLimitPause(response *http.Response, body []byte, try int) (time.Duration, bool) {
	if response == nil || response.StatusCode != http.StatusForbidden && response.StatusCode != http.StatusTooManyRequests {
		return 0, false
	}
	header := response.Header
	if seconds, err := strconv.ParseInt(header.Get("Retry-After"), 10, 32); err == nil {
		return time.Duration(seconds) * time.Second, true
	}
	if reset, err := strconv.ParseInt(header.Get("X-Ratelimit-Reset"), 10, 64); err == nil && header.Get("X-Ratelimit-Remaining") == "0" {
		now, err := http.ParseTime(header.Get("Date"))
		if err != nil {
			now = time.Now()
		}
		return max(time.Unix(reset, 0).Sub(now), 0) + time.Second, true
	}
	return secondaryWait << try, bytes.Contains(bytes.ToLower(body), []byte("rate limit"))
}

func sleep(ctx context.Context, pause time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(pause):
		return nil
	}
}
