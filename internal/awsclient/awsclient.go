// Package awsclient is how rpp's AWS clients reach the network: a call that stalls fails, and the SDK tries it again.
package awsclient

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/middleware"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime"
)

const (
	// idleTimeout is how long a call may go without moving a byte. The whole call has no limit.
	idleTimeout = 10 * time.Second
	// bufferedMiB is about how much of an upload can wait in socket buffers, where its progress cannot be seen.
	bufferedMiB = 5
	// maxAnswer is the largest object that S3 takes in one call.
	maxAnswer = 5 << 30
)

// Shared is the HTTP client of a job's AWS clients.
var Shared = New(idleTimeout)

// New makes a client that fails a call in which nothing has moved for so long.
func New(idle time.Duration) aws.HTTPClient { return idleTimeoutClient{next: transport(), idle: idle} }

// transport keeps to HTTP/1.1, where giving up a call closes its connection. Over HTTP/2 the retry would use it again.
func transport() *awshttp.BuildableClient {
	return awshttp.NewBuildableClient().WithTransportOptions(func(t *http.Transport) { t.ForceAttemptHTTP2 = false })
}

type idleTimeoutClient struct {
	next aws.HTTPClient
	idle time.Duration
}

var errStalled = errors.New("the connection stalled")

// Do reads the whole answer before it returns, since the SDK does not repeat a download that breaks after that.
func (w idleTimeoutClient) Do(request *http.Request) (*http.Response, error) {
	// A model says nothing until it has its whole answer, and the review has a time limit of its own.
	if middleware.GetServiceID(request.Context()) == bedrockruntime.ServiceID {
		return w.next.Do(request)
	}
	limit := w.idle * time.Duration(1+min(max(request.ContentLength, 0)>>20, bufferedMiB))
	ctx, cancel := context.WithCancelCause(request.Context())
	defer cancel(nil)
	watchdog := time.AfterFunc(limit, func() { cancel(errStalled) })
	defer watchdog.Stop()
	moved := func() { watchdog.Reset(limit) }

	request = request.WithContext(ctx)
	if request.Body != nil && request.Body != http.NoBody {
		request.Body = watchedBody{request.Body, moved}
	}
	response, err := w.next.Do(request)
	if err == nil && request.Method != http.MethodHead {
		moved()
		response.Body, err = download(watchedBody{response.Body, moved}, response.ContentLength)
	}
	switch {
	case err == nil:
		return response, nil
	case errors.Is(context.Cause(ctx), errStalled):
		return nil, fmt.Errorf("%w: nothing moved for %s", errStalled, limit)
	}
	return nil, err
}

func download(body io.ReadCloser, size int64) (io.ReadCloser, error) {
	defer body.Close()
	if size > maxAnswer {
		return nil, fmt.Errorf("the answer is over the limit of %d GiB", maxAnswer>>30)
	}
	data, err := ReadAll(body, size)
	return io.NopCloser(bytes.NewReader(data)), err
}

// ReadAll is io.ReadAll for a body whose size is expected, which saves a copy of a large plan.
func ReadAll(body io.Reader, size int64) ([]byte, error) {
	data := bytes.NewBuffer(make([]byte, 0, max(size, 0)+bytes.MinRead))
	_, err := data.ReadFrom(body)
	return data.Bytes(), err
}

type watchedBody struct {
	io.ReadCloser
	moved func()
}

func (b watchedBody) Read(into []byte) (int, error) {
	defer b.moved()
	return b.ReadCloser.Read(into)
}
