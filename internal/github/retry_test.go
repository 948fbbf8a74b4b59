package github

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
)

type answer struct {
	status int
	header map[string]string
	body   string
}

func TestRetries(t *testing.T) {
	noon := time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	spentUntil := func(wait time.Duration) answer {
		return answer{status: 403, header: map[string]string{
			"X-Ratelimit-Remaining": "0", "X-Ratelimit-Reset": fmt.Sprint(noon.Add(wait).Unix()), "Date": noon.Format(http.TimeFormat),
		}}
	}
	for name, test := range map[string]struct {
		path              string
		answers           []answer
		status, requests  int
		atLeast, lessThan time.Duration
	}{
		"a passing server error":   {"/statuses", []answer{{status: 502}, {status: 200}}, 200, 2, firstBackOff, time.Second},
		"a lasting server error":   {"/statuses", []answer{{status: 500}}, 500, maxTries, time.Second, 20 * time.Second},
		"a comment is not doubled": {"/comments", []answer{{status: 502}, {status: 200}}, 502, 1, 0, 1},
		"a denial":                 {"/statuses", []answer{{status: 403, body: "Resource not accessible"}}, 403, 1, 0, 1},
		"retry-after": {
			"/comments", []answer{{status: 429, header: map[string]string{"Retry-After": "7"}}, {status: 200}}, 200, 2, 7 * time.Second, 8 * time.Second,
		},
		"a limit that lifts soon":  {"/statuses", []answer{spentUntil(30 * time.Second), {status: 200}}, 200, 2, 30 * time.Second, 32 * time.Second},
		"a limit that lifts later": {"/statuses", []answer{spentUntil(time.Hour)}, 403, 1, 0, 1},
		"a secondary limit": {
			"/statuses", []answer{{status: 403, body: "You have exceeded a secondary rate limit"}, {status: 200}}, 200, 2, time.Minute, 2 * time.Minute,
		},
	} {
		t.Run(name, func(t *testing.T) {
			requests := 0
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if body, _ := io.ReadAll(r.Body); string(body) != "payload" {
					t.Errorf("try %d sent %q", requests, body)
				}
				next := test.answers[min(requests, len(test.answers)-1)]
				requests++
				for key, value := range next.header {
					w.Header().Set(key, value)
				}
				w.WriteHeader(next.status)
				fmt.Fprint(w, next.body)
			}))
			defer server.Close()
			var slept time.Duration
			client := http.Client{Transport: &retryTransport{next: http.DefaultTransport, sleep: func(_ context.Context, pause time.Duration) error {
				slept += pause
				return nil
			}}}
			response, err := client.Post(server.URL+test.path, "text/plain", strings.NewReader("payload"))
			if err != nil {
				t.Fatal(err)
			}
			defer response.Body.Close()
			if response.StatusCode != test.status || requests != test.requests || slept < test.atLeast || slept >= test.lessThan {
				t.Errorf("status %d after %d requests and %v of waiting", response.StatusCode, requests, slept)
			}
		})
	}
}
