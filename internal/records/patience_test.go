package records_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/rpp-project/rpp/internal/lab/traffic"
	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/registry"
)

// outage is an S3, or the renewal of a session, that fails until some time. It runs on synctest's clock.
type outage struct {
	status    int
	code      string
	ends      time.Time
	unrenewed bool
	notes     int
}

func (o *outage) Do(*http.Request) (*http.Response, error) {
	answer := httptest.NewRecorder()
	if time.Now().Before(o.ends) {
		if o.status == 0 {
			return nil, errors.New("network is unreachable")
		}
		answer.WriteHeader(o.status)
		_, _ = answer.WriteString("<Error><Code>" + o.code + "</Code></Error>")
	}
	return answer.Result(), nil
}

func (o *outage) Retrieve(context.Context) (aws.Credentials, error) {
	if o.unrenewed && time.Now().Before(o.ends) {
		return aws.Credentials{}, errors.New("the session could not be renewed")
	}
	return aws.Credentials{AccessKeyID: "id", SecretAccessKey: "key"}, nil
}

func TestAPatientWriteOutwaitsWhatMayPass(t *testing.T) {
	const limit, never = 5 * time.Minute, time.Hour
	for name, c := range map[string]struct {
		outage
		lasts, stopped, takes time.Duration
		impatient             bool
		failure               string
	}{
		"503":                 {outage: outage{status: 503, code: "SlowDown"}, lasts: 4 * time.Minute, takes: 4 * time.Minute},
		"no network":          {lasts: time.Minute, takes: time.Minute},
		"a throttled key":     {outage: outage{status: 400, code: "KMS.ThrottlingException"}, lasts: time.Minute, takes: time.Minute},
		"an expired session":  {outage: outage{status: 400, code: "ExpiredToken"}, lasts: time.Minute, takes: time.Minute},
		"a failing renewal":   {outage: outage{unrenewed: true}, lasts: time.Minute, takes: time.Minute},
		"503 for good":        {outage: outage{status: 503, code: "SlowDown"}, lasts: never, takes: limit, failure: "SlowDown"},
		"503 until a cancel":  {outage: outage{status: 503, code: "SlowDown"}, lasts: never, stopped: time.Minute, takes: time.Minute, failure: "SlowDown"},
		"503 and no patience": {outage: outage{status: 503, code: "SlowDown"}, lasts: never, impatient: true, failure: "SlowDown"},
		"a denial":            {outage: outage{status: 403, code: "AccessDenied"}, lasts: never, failure: "AccessDenied"},
		"no such bucket":      {outage: outage{status: 404, code: "NoSuchBucket"}, lasts: never, failure: "NoSuchBucket"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				began, s3 := time.Now(), &c.outage
				s3.ends = began.Add(c.lasts)
				stop, cancel := context.WithCancel(t.Context())
				defer cancel()
				if c.stopped > 0 {
					time.AfterFunc(c.stopped, cancel)
				}
				ctx := t.Context()
				if !c.impatient {
					ctx = records.WithPatience(ctx, records.Patience{Until: began.Add(limit), Stop: stop, Waiting: func(error) { s3.notes++ }})
				}
				repo := records.Open(aws.Config{Region: "us-east-1", HTTPClient: s3, Credentials: s3}, "records").Repo("acme/infra")
				_, err := repo.RescueState(ctx, records.Attempt{}, []byte("{}"))
				if (err == nil) != (c.failure == "") || err != nil && !strings.Contains(err.Error(), c.failure) {
					t.Errorf("got %v, want the failure %q", err, c.failure)
				}
				if took := time.Since(began); (took - c.takes).Abs() > 10*time.Second {
					t.Errorf("it took %s by the test's clock, want about %s", took, c.takes)
				}
				if (s3.notes > 0) != (c.takes > 0) || s3.notes > 11 {
					t.Errorf("it said %d times that it is waiting", s3.notes)
				}
			})
		})
	}
}

// The first try lands and its answer is lost. Then S3 fails more calls of each kind than the quick tries cover.
func TestAPatientWriteKnowsItsOwnLostTry(t *testing.T) {
	t.Parallel()
	outage := func(t *testing.T) (lockBucket, context.Context) {
		b, calls := startLockBucket(t), map[string]int{}
		b.calls.Intercept(func(call traffic.Call) int {
			calls[call.Method]++
			if n := calls[call.Method]; n <= 5 && (n > 1 || call.Method != http.MethodPut) {
				return http.StatusInternalServerError
			}
			return 0
		})
		return b, records.WithPatience(t.Context(), records.Patience{Until: time.Now().Add(time.Minute), Stop: t.Context(), Waiting: func(error) {}})
	}
	t.Run("a lock", func(t *testing.T) {
		t.Parallel()
		b, ctx := outage(t)
		if _, err := b.job(1).SwapLock(ctx, "app", records.LockVersion{}, records.Lock{PullRequest: 1}); err != nil {
			t.Error(err)
		}
	})
	t.Run("an audit event", func(t *testing.T) {
		t.Parallel()
		b, ctx := outage(t)
		err := b.job(1).SaveEvent(ctx, registry.Apply, records.Event{Kind: records.ApplyEvent})
		events, unread := b.server.Objects("records", "audit/")
		if err := errors.Join(err, unread); err != nil || len(events) != 1 {
			t.Errorf("got %d events, %v", len(events), err)
		}
	})
}
