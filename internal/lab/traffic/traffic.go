// Package traffic records the calls that reach the stand-ins, and lets a test fail or delay them.
package traffic

import (
	"net/http"
	"slices"
	"sync"
)

// Service is "github", "git", "oidc", or the name under which an AWS service is signed.
type Service string

// The services that the lab answers itself.
const (
	GitHub Service = "github"
	Git    Service = "git"
	OIDC   Service = "oidc"
	STS    Service = "sts"
	S3     Service = "s3"

	SecretsManager Service = "secretsmanager"
	SSM            Service = "ssm"
)

// Call is one request.
type Call struct {
	Service Service
	// Caller is a job's name for GitHub, and a session's ARN for AWS. It is empty when unknown.
	Caller string
	Method string
	Path   string
	Query  string
	// Action is the IAM action of a call that the lab answers for AWS, such as "s3:PutObject".
	Action string
	// Resource is the ARN that such a call acts on, and Keys holds the condition keys that the call itself sets.
	Resource string
	Keys     map[string]string
	// AccessKey tells apart AWS sessions of one name.
	AccessKey string
	// Status is zero until the call is answered.
	Status int
}

// Hook sees each call before it is served. It blocks to delay the call, and gives an HTTP status to fail it, or
// zero. Calls may arrive at once.
type Hook func(Call) (status int)

// Log is ready to use as it is.
type Log struct {
	mu    sync.Mutex
	calls []Call
	hook  Hook
}

// Intercept replaces the hook. Nil removes it.
func (l *Log) Intercept(hook Hook) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.hook = hook
}

// Calls lists every call so far, in order of arrival.
func (l *Log) Calls() []Call {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.calls)
}

// Begin records a call and runs the hook. It gives the writer to answer through, and the hook's status.
func (l *Log) Begin(w http.ResponseWriter, call Call) (http.ResponseWriter, int) {
	l.mu.Lock()
	index, hook := len(l.calls), l.hook
	l.calls = append(l.calls, call)
	l.mu.Unlock()

	answer := &Answer{ResponseWriter: w, log: l, index: index}
	if hook == nil {
		return answer, 0
	}
	return answer, hook(call)
}

// End completes a call that Begin started. A handler that wrote nothing has answered 200.
func End(w http.ResponseWriter) {
	if answer, ok := w.(*Answer); ok {
		answer.note(http.StatusOK)
	}
}

// Answer notes a call's status in the log as it is written.
type Answer struct {
	http.ResponseWriter
	log   *Log
	index int
}

// WriteHeader sends the status.
func (a *Answer) WriteHeader(status int) {
	if status >= http.StatusOK {
		a.note(status)
	}
	a.ResponseWriter.WriteHeader(status)
}

func (a *Answer) Write(body []byte) (int, error) {
	a.note(http.StatusOK)
	return a.ResponseWriter.Write(body)
}

func (a *Answer) note(status int) {
	a.log.mu.Lock()
	defer a.log.mu.Unlock()
	if call := &a.log.calls[a.index]; call.Status == 0 {
		call.Status = status
	}
}
