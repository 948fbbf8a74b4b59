package e2e

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rpp-project/rpp/internal/lab"
	"github.com/rpp-project/rpp/internal/lab/githubsim"
)

// startAsGitHubCom starts a lab whose git server goes by the name github.com. A proxy on loopback takes every
// connection, and ssh is a program that fails, so nothing leaves the machine.
func startAsGitHubCom(t *testing.T, text string, neighbours ...githubsim.Neighbour) rig {
	t.Helper()
	var hub atomic.Pointer[githubsim.Server]
	dir := t.TempDir()
	site := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { hub.Load().Site(w, r) }))
	site.TLS = &tls.Config{Certificates: []tls.Certificate{certificateFor(t, "github.com", filepath.Join(dir, "ca.pem"))}}
	site.StartTLS()
	t.Cleanup(site.Close)
	proxy := httptest.NewServer(tunnelTo(site.Listener.Addr().String()))
	t.Cleanup(proxy.Close)
	check(t, os.WriteFile(filepath.Join(dir, "ssh"), []byte("#!/bin/sh\necho no ssh here >&2\nexit 255\n"), 0o700))

	r := start(t, text, lab.Options{Env: []string{
		"GITHUB_SERVER_URL=https://github.com", "GIT_SSL_CAINFO=" + filepath.Join(dir, "ca.pem"),
		"HTTPS_PROXY=" + proxy.URL, "NO_PROXY=127.0.0.1", "PATH=" + dir + ":" + os.Getenv("PATH"),
	}})
	hub.Store(r.GitHub)
	for _, neighbour := range neighbours {
		check(t, r.GitHub.AddNeighbour(t.Context(), neighbour))
	}
	return r
}

func tunnelTo(address string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		far, err := new(net.Dialer).DialContext(r.Context(), "tcp", address)
		if err != nil {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		defer far.Close()
		near, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			return
		}
		defer near.Close()
		_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(near, far) }()
		_, _ = io.Copy(far, near)
	}
}

// certificateFor makes a certificate that signs itself, and writes it to a file.
func certificateFor(t *testing.T, host, file string) tls.Certificate {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	check(t, err)
	self := &x509.Certificate{
		Subject: pkix.Name{CommonName: host}, DNSNames: []string{host}, IsCA: true, BasicConstraintsValid: true,
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour),
	}
	signed, err := x509.CreateCertificate(rand.Reader, self, self, key.Public(), key)
	check(t, err)
	check(t, os.WriteFile(file, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed}), 0o600))
	return tls.Certificate{Certificate: [][]byte{signed}, PrivateKey: key}
}
