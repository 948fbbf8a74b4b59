package secret

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/credentials"

	"github.com/rpp-project/rpp/internal/lab/awssim"
	"github.com/rpp-project/rpp/internal/lab/clock"
	"github.com/rpp-project/rpp/internal/lab/traffic"
	"github.com/rpp-project/rpp/internal/registry"
)

func TestRead(t *testing.T) {
	for name, missing := range map[registry.SecretARN]string{
		"arn:aws:secretsmanager:eu-west-2:111111111111:secret:db-AbCdEf": "ResourceNotFoundException",
		"arn:aws:ssm:eu-west-2:111111111111:parameter/app/db":            "ParameterNotFound",
	} {
		log := new(traffic.Log)
		server := awssim.Start(awssim.Config{Clock: new(clock.Clock), Traffic: log})
		defer server.Close()
		config := aws.Config{
			Region: "us-east-1", BaseEndpoint: new(server.URL()),
			Credentials: credentials.NewStaticCredentialsProvider(server.Admin().AccessKeyID, server.Admin().SecretAccessKey, ""),
			Retryer:     func() aws.Retryer { return retry.AddWithMaxBackoffDelay(retry.NewStandard(), time.Millisecond) },
		}
		fails := func(want string) {
			t.Helper()
			if _, err := Read(t.Context(), config, name); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s: got %v, want %s", name, err, want)
			}
		}
		fails(missing)
		server.SetSecret(string(name), "")
		fails("holds no text")

		server.SetSecret(string(name), "two\nlines")
		var outages atomic.Int32
		log.Intercept(func(traffic.Call) int {
			if outages.Add(-1) >= 0 {
				return http.StatusServiceUnavailable
			}
			return 0
		})
		outages.Store(2)
		if value, err := Read(t.Context(), config, name); value != "two\nlines" {
			t.Errorf("%s: after two server errors, got %q, %v", name, value, err)
		}
		outages.Store(3)
		fails("ServiceUnavailable")
	}
}

func TestWhatIsNoARNIsNotPrinted(t *testing.T) {
	if _, err := Read(t.Context(), aws.Config{}, "hunter2"); err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v", err)
	}
}
