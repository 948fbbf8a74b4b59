package awsclient

import (
	"bytes"
	"context"
	"encoding/pem"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime"
	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime/types"
	"github.com/aws/aws-sdk-go-v2/service/s3"
)

const (
	shortIdle = 300 * time.Millisecond
	object    = "the whole object"
)

// stalling starts a server whose first answers begin, and then never go on.
func stalling(t *testing.T, times int32, begin func(http.ResponseWriter)) aws.Config {
	var calls atomic.Int32
	ended := make(chan struct{})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if calls.Add(1) <= times {
			begin(w)
			<-ended
			return
		}
		_, _ = io.Copy(io.Discard, r.Body)
		_, _ = io.WriteString(w, object)
	}))
	t.Cleanup(server.Close)
	t.Cleanup(func() { close(ended) })
	return configFor(server)
}

func configFor(server *httptest.Server) aws.Config {
	return aws.Config{Region: "us-east-1", BaseEndpoint: &server.URL, Credentials: credentials.NewStaticCredentialsProvider("id", "key", ""), HTTPClient: New(shortIdle)}
}

func silence(http.ResponseWriter) {}

func halfAnAnswer(w http.ResponseWriter) {
	w.Header().Set("Content-Length", "16")
	_, _ = io.WriteString(w, object[:8])
	_ = http.NewResponseController(w).Flush()
}

// get fails with the context's error, and not a stall, if the client would have waited for ever.
func get(t *testing.T, cfg aws.Config) (string, error) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	answer, err := s3.NewFromConfig(cfg).GetObject(ctx, &s3.GetObjectInput{Bucket: new("bucket"), Key: new("key")})
	if err != nil {
		return "", err
	}
	defer answer.Body.Close()
	data, err := io.ReadAll(answer.Body)
	return string(data), err
}

func TestAStalledDownloadIsRepeatedAndThenFails(t *testing.T) {
	t.Parallel()
	for name, begin := range map[string]func(http.ResponseWriter){"no answer": silence, "half an answer": halfAnAnswer} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if got, err := get(t, stalling(t, 1, begin)); got != object || err != nil {
				t.Errorf("after one stall, got %q, %v", got, err)
			}
			if _, err := get(t, stalling(t, 100, begin)); !errors.Is(err, errStalled) {
				t.Errorf("when every try stalls, got %v", err)
			}
		})
	}
}

func TestAStalledUploadIsRepeated(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	moreThanSocketsHold := bytes.NewReader(make([]byte, 32<<20))
	_, err := s3.NewFromConfig(stalling(t, 1, silence)).PutObject(ctx, &s3.PutObjectInput{Bucket: new("bucket"), Key: new("key"), Body: moreThanSocketsHold})
	if err != nil {
		t.Error(err)
	}
}

// slowLink echoes a request, and moves each KiB either way only just in time.
type slowLink struct{}

func (slowLink) Do(request *http.Request) (*http.Response, error) {
	data, err := io.ReadAll(trickle{request, request.Body})
	return &http.Response{Body: io.NopCloser(trickle{request, bytes.NewReader(data)})}, err
}

type trickle struct {
	request *http.Request
	from    io.Reader
}

func (t trickle) Read(into []byte) (int, error) {
	time.Sleep(idleTimeout - time.Second)
	if err := t.request.Context().Err(); err != nil {
		return 0, err
	}
	return t.from.Read(into[:min(len(into), 1<<10)])
}

func TestACallThatMovesMayTakeHours(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		plan := strings.Repeat("plan", 128<<10)
		response, err := idleTimeoutClient{slowLink{}, idleTimeout}.Do(httptest.NewRequest(http.MethodPut, "/", strings.NewReader(plan)))
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		if got, err := io.ReadAll(response.Body); string(got) != plan || err != nil {
			t.Errorf("got %d of %d bytes, %v", len(got), len(plan), err)
		}
	})
}

func TestAModelMayThinkInSilence(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		time.Sleep(3 * shortIdle)
		_, _ = io.WriteString(w, "{}")
	}))
	defer server.Close()
	_, err := bedrockruntime.NewFromConfig(configFor(server)).Converse(t.Context(), &bedrockruntime.ConverseInput{ModelId: new("model"), Messages: []types.Message{}})
	if err != nil {
		t.Error(err)
	}
}

func TestAUsersClientKeepsTheirCertificatesAndRepeatsAStall(t *testing.T) {
	var calls atomic.Int32
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if calls.Add(1) == 1 {
			halfAnAnswer(w)
			<-r.Context().Done()
			return
		}
		_, _ = io.WriteString(w, object)
	}))
	defer server.Close()
	bundle := filepath.Join(t.TempDir(), "bundle.pem")
	if err := os.WriteFile(bundle, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	for name, value := range map[string]string{
		"AWS_CA_BUNDLE": bundle, "AWS_ENDPOINT_URL": server.URL, "AWS_ACCESS_KEY_ID": "id", "AWS_SECRET_ACCESS_KEY": "key",
		"AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull, "AWS_EC2_METADATA_DISABLED": "true",
	} {
		t.Setenv(name, value)
	}
	cfg, err := userConfig(t.Context(), "us-east-1", "", 3*shortIdle)
	if err != nil {
		t.Fatal(err)
	}
	if got, err := get(t, cfg); got != object || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}
