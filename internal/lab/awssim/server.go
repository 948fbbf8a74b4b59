// Package awssim stands in for AWS: STS with trust and session policies, S3 with conditional writes, and secrets.
package awssim

import (
	"crypto/rand"
	"crypto/rsa"
	"encoding/xml"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/rpp-project/rpp/internal/lab/clock"
	"github.com/rpp-project/rpp/internal/lab/traffic"
)

// Config is what a server needs.
type Config struct {
	// Account is the administrator's.
	Account string
	// Issuer and IssuerKey check web identity tokens.
	Issuer    string
	IssuerKey *rsa.PublicKey
	// SessionLifetime cuts every session short, unless it is zero.
	SessionLifetime time.Duration
	// Upstream, if set, answers for every other service and bucket.
	Upstream *url.URL
	// AccountHeader, if set, tells Upstream the caller's account.
	AccountHeader string
	// Converse, if set, answers the calls to Bedrock that IAM allows.
	Converse http.HandlerFunc
	Clock    *clock.Clock
	Traffic  *traffic.Log
}

// Server is a running stand-in.
type Server struct {
	config Config
	http   *httptest.Server
	store  *store
	admin  *Session

	unsubscribed atomic.Bool

	mu     sync.Mutex
	roles  map[string]Role
	keys   map[string]*Session
	issued []*Session
	// secrets are by ARN.
	secrets map[string]string
}

// Start listens on loopback.
func Start(config Config) *Server {
	admin := &Session{
		ARN:         "arn:aws:iam::" + config.Account + ":user/admin",
		Credentials: Credentials{AccessKeyID: "AKIA" + rand.Text()[:16], SecretAccessKey: rand.Text()},
	}
	s := &Server{
		config: config, store: newStore(config.Clock), admin: admin,
		keys: map[string]*Session{admin.AccessKeyID: admin}, secrets: map[string]string{},
	}
	s.http = httptest.NewServer(http.HandlerFunc(s.serve))
	return s
}

// Close stops the server.
func (s *Server) Close() { s.http.Close() }

// URL is the value of AWS_ENDPOINT_URL.
func (s *Server) URL() string { return s.http.URL }

// Admin gives static credentials that may do anything in S3.
func (s *Server) Admin() Credentials { return s.admin.Credentials }

var credentialScope = regexp.MustCompile(`Credential=([^/]+)/[^/]+/[^/]*/([^/]+)/aws4_request`)

// signer reads a request's key and service. Only STS takes unsigned calls, and those are POSTs to the root.
func signer(r *http.Request) (key string, service traffic.Service) {
	if match := credentialScope.FindStringSubmatch(r.Header.Get("Authorization")); match != nil {
		return match[1], traffic.Service(match[2])
	}
	if r.Method == http.MethodPost && r.URL.Path == "/" {
		return "", traffic.STS
	}
	return "", traffic.S3
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodConnect {
		// Go's client shows the words after the status, and not the body.
		if connection, _, err := http.NewResponseController(w).Hijack(); err == nil {
			defer connection.Close()
			fmt.Fprint(connection, "HTTP/1.1 403 The lab reaches nothing outside this machine\r\nContent-Length: 0\r\n\r\n")
		}
		return
	}
	key, service := signer(r)
	s.mu.Lock()
	caller := s.keys[key]
	s.mu.Unlock()

	call := traffic.Call{Service: service, Method: r.Method, Path: r.URL.Path, Query: r.URL.RawQuery, Action: actionOf(r, service)}
	call.AccessKey = key
	call.Resource, call.Keys = targetOf(r, call)
	if caller != nil {
		call.Caller = caller.ARN
	}
	w, failure := s.config.Traffic.Begin(w, call)
	defer traffic.End(w)
	if failure != 0 {
		injected(failure, call).send(w, service)
	} else if refusal := s.dispatch(w, r, call, caller); refusal != nil {
		refusal.send(w, service)
	}
}

func actionOf(r *http.Request, service traffic.Service) string {
	switch service {
	case traffic.STS:
		return "sts:" + r.FormValue("Action")
	case traffic.S3:
		return s3Access(r).action
	case traffic.SecretsManager, traffic.SSM:
		_, operation, _ := strings.Cut(r.Header.Get("X-Amz-Target"), ".")
		return string(service) + ":" + operation
	default:
		return ""
	}
}

// targetOf gives what IAM would judge a call by. A web identity's keys are its token's claims, as yet unchecked.
func targetOf(r *http.Request, call traffic.Call) (resource string, keys map[string]string) {
	switch {
	case call.Service == traffic.S3:
		a := s3Access(r)
		return a.resource, a.keys
	case call.Service == traffic.STS:
		claims := jwt.MapClaims{}
		if _, _, err := jwt.NewParser().ParseUnverified(r.FormValue("WebIdentityToken"), claims); err == nil {
			keys = claimKeys(claims)
		}
		return r.FormValue("RoleArn"), keys
	case call.Action == getSecretValue || call.Action == getParameter:
		return readSecretRequest(r).arn(), nil
	}
	return "", nil
}

func (s *Server) dispatch(w http.ResponseWriter, r *http.Request, call traffic.Call, caller *Session) *fault {
	if call.Action == assumeWithWebIdentity {
		return s.assumeWithWebIdentity(w, r)
	}
	if refusal := authenticate(r, call.Service, caller); refusal != nil {
		return refusal
	}
	if refusal := checkTags(r, call.Service); refusal != nil {
		return refusal
	}
	bucket, _ := bucketAndKey(r)
	switch {
	case call.Service == traffic.STS:
		return s.serveSTS(w, r, caller)
	case call.Service == traffic.S3 && s.store.owns(bucket):
		return s.serveS3(w, r, caller)
	case s.answersForSecret(r, call):
		return s.serveSecret(w, r, call, caller)
	case call.Service == bedrock && s.config.Converse != nil:
		return s.serveBedrock(w, r, caller)
	case call.Service == iam && s.answeredIAM(w, r, caller):
		return nil
	case s.config.Upstream != nil:
		proxy := httputil.ReverseProxy{Rewrite: func(p *httputil.ProxyRequest) {
			p.SetURL(s.config.Upstream)
			p.Out.Host = p.In.Host // It can name the service.
			if s.config.AccountHeader != "" {
				p.Out.Header.Set(s.config.AccountHeader, accountOf(caller.ARN))
			}
		}}
		proxy.ServeHTTP(w, r)
		return nil
	case call.Service == traffic.S3:
		return faultf(http.StatusNotFound, "NoSuchBucket", "The specified bucket does not exist")
	}
	return unsupported(string(call.Service))
}

// authenticate checks the key, its token and its expiry. It does not check the signature.
func authenticate(r *http.Request, service traffic.Service, caller *Session) *fault {
	unknown, expiredStatus := "InvalidClientTokenId", http.StatusForbidden
	if service == traffic.S3 {
		unknown, expiredStatus = "InvalidAccessKeyId", http.StatusBadRequest
	}
	switch {
	case caller == nil || r.Header.Get("X-Amz-Security-Token") != caller.SessionToken:
		return faultf(http.StatusForbidden, unknown, "The security token included in the request is invalid.")
	case !caller.Expiration.IsZero() && time.Now().After(caller.Expiration):
		return faultf(expiredStatus, "ExpiredToken", "The security token included in the request is expired")
	}
	return nil
}

// fault is one of AWS's errors.
type fault struct {
	XMLName xml.Name `xml:"Error"`
	Code    string
	Message string
	status  int
}

func faultf(status int, code, format string, args ...any) *fault {
	return &fault{status: status, Code: code, Message: fmt.Sprintf(format, args...)}
}

func denied(who string, a access) *fault {
	return faultf(http.StatusForbidden, "AccessDenied", "User: %s is not authorized to perform: %s on resource: %s", who, a.action, a.resource)
}

// unsupported has a status that no SDK retries.
func unsupported(what string) *fault {
	return faultf(http.StatusBadRequest, "NotImplemented", "The lab has no stand-in for %s", what)
}

func injected(status int, call traffic.Call) *fault {
	if status == http.StatusBadRequest && call.Action == assumeWithWebIdentity {
		// This is how STS fails in passing, when many jobs make it fetch GitHub's keys at once.
		return faultf(status, "InvalidIdentityToken", "Couldn't retrieve verification key from your identity provider")
	}
	code := strings.ReplaceAll(http.StatusText(status), " ", "")
	switch status {
	case http.StatusForbidden:
		code = "AccessDenied"
	case http.StatusConflict:
		code = "ConditionalRequestConflict"
	}
	return faultf(status, code, "The lab was told to fail this call")
}

func (f *fault) send(w http.ResponseWriter, service traffic.Service) {
	if service == traffic.S3 {
		sendXML(w, f.status, f)
		return
	}
	if slices.Contains([]traffic.Service{traffic.SecretsManager, traffic.SSM, bedrock, ecs, logs}, service) {
		sendJSON(w, f.status, map[string]string{"__type": f.Code, "message": f.Message})
		return
	}
	sendXML(w, f.status, struct {
		XMLName xml.Name `xml:"ErrorResponse"`
		Error   *fault
	}{Error: f})
}

func sendXML(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "text/xml")
	w.WriteHeader(status)
	_ = xml.NewEncoder(w).Encode(body) // A client that has gone needs no answer.
}
