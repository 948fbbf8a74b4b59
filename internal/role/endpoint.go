package role

import (
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"time"
)

// The variables through which an AWS SDK finds an endpoint.
const (
	EndpointURLVariable   = "AWS_CONTAINER_CREDENTIALS_FULL_URI"
	EndpointTokenVariable = "AWS_CONTAINER_AUTHORIZATION_TOKEN"
)

// Endpoint hands a session's credentials to Terraform on loopback, by the container credentials protocol.
type Endpoint struct {
	url     string
	token   string
	server  *http.Server
	session atomic.Pointer[Session]
}

// Listen opens an endpoint. It refuses every request until Serve is called.
func Listen() (*Endpoint, error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return nil, fmt.Errorf("opening the credentials endpoint: %w", err)
	}
	e := &Endpoint{url: fmt.Sprintf("http://%s/credentials", listener.Addr()), token: rand.Text()}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /credentials", e.answer)
	routes.HandleFunc("GET /credentials"+backendPath, e.answer)
	e.server = &http.Server{Handler: routes, ReadHeaderTimeout: 10 * time.Second}
	// A failure here closes the port, which the client reports.
	go func() { _ = e.server.Serve(listener) }()
	return e, nil
}

// Env is what a process needs to find the endpoint. It holds no AWS key, but its token is a secret.
func (e *Endpoint) Env() map[string]string {
	return map[string]string{EndpointURLVariable: e.url, EndpointTokenVariable: e.token}
}

// Serve starts handing out a session. It returns at once.
func (e *Endpoint) Serve(session *Session) { e.session.Store(session) }

// Close stops the endpoint. Nothing else does, so that Terraform can save its state after a job is cancelled.
func (e *Endpoint) Close() error { return e.server.Close() }

type credentialsAnswer struct {
	AccessKeyID     string    `json:"AccessKeyId"`
	SecretAccessKey string    `json:"SecretAccessKey"`
	Token           string    `json:"Token"`
	Expiration      time.Time `json:"Expiration"`
}

type errorAnswer struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

func (e *Endpoint) answer(w http.ResponseWriter, r *http.Request) {
	if subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte(e.token)) != 1 {
		reply(w, http.StatusUnauthorized, errorAnswer{"Unauthorized", "the authorization token is wrong"})
		return
	}
	session := e.session.Load()
	if session == nil {
		reply(w, http.StatusForbidden, errorAnswer{"NoSession", "rpp has not assumed the workspace's role at this step"})
		return
	}
	credentials := session.credentials
	if strings.HasSuffix(r.URL.Path, backendPath) {
		credentials = session.ofBackend()
	}
	held, err := credentials.Retrieve(r.Context())
	if err != nil {
		reply(w, http.StatusServiceUnavailable, errorAnswer{"RenewalFailed", err.Error()})
		return
	}
	reply(w, http.StatusOK, credentialsAnswer{held.AccessKeyID, held.SecretAccessKey, held.SessionToken, held.Expires.UTC()})
}

func reply(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	// This fails only when the client has gone.
	_ = json.NewEncoder(w).Encode(body)
}
