package dryrun

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"path"
	"regexp"
	"strings"
	"time"
)

// relay is the emulator's port as the engine sees it. The sandbox can look up no name, and the provider calls S3 Control
// on a sub-domain of its endpoint, so the engine gets a loopback address that is its proxy too.
type relay struct {
	port   uint16
	server *http.Server
}

var (
	accountKey = regexp.MustCompile(`Credential=([0-9]{12})/`)
	// controls are the emulators' own APIs, which show and change their settings.
	controls = regexp.MustCompile(`^/(_localstack|_aws|moto-api|_pods|_extension)`)
)

func listen(ctx context.Context, emulator string, held *claim) (*relay, error) {
	target, err := url.Parse(emulator)
	if err != nil {
		return nil, err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	forward := &httputil.ReverseProxy{
		Rewrite: func(call *httputil.ProxyRequest) {
			call.SetURL(target)
			if key := accountKey.FindStringSubmatch(call.In.Header.Get("Authorization")); key != nil {
				call.Out.Header.Set("X-Moto-Account-Id", key[1])
			}
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) {
			http.Error(w, "the emulator did not answer", http.StatusBadGateway)
		},
	}
	own := listener.Addr().(*net.TCPAddr)
	server := &http.Server{ReadHeaderTimeout: time.Minute, Handler: http.HandlerFunc(func(w http.ResponseWriter, call *http.Request) {
		if call.Method == http.MethodConnect || !strings.HasSuffix(call.Host, own.String()) || controls.MatchString(path.Clean(call.URL.Path)) {
			http.Error(w, "a dry run reaches only the emulator's AWS services", http.StatusForbidden)
			return
		}
		// What this run made now would spoil the run that has taken the emulator.
		if err := held.check(call.Context()); err != nil {
			http.Error(w, "this dry run no longer has the emulator", http.StatusBadGateway)
			return
		}
		forward.ServeHTTP(w, call)
	})}
	go func() { _ = server.Serve(listener) }() // It ends with close.
	return &relay{port: uint16(own.Port), server: server}, nil
}

func (r *relay) url() string { return fmt.Sprintf("http://127.0.0.1:%d", r.port) }

func (r *relay) close() { _ = r.server.Close() }
