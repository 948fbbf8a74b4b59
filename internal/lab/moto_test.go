package lab_test

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/rpp-project/rpp/internal/lab"
)

// A script stands in for moto_server here. TestAWSProvider has the real one.
func TestTheLabStartsAndEndsMoto(t *testing.T) {
	accounts := make(chan string, 1)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { accounts <- r.Header.Get("X-Moto-Account-Id") }))
	defer server.Close()
	program := filepath.Join(t.TempDir(), "moto_server")
	check(t, os.WriteFile(program, []byte("#!/bin/sh\necho $$ >\"$0.pid\"\necho Running on "+server.URL+"\nexec sleep 600\n"), 0o700))
	r := newRig(t, `[ $1 = job ] || exit 0; echo done=true >$GITHUB_OUTPUT; env`, "", lab.Options{Moto: program})

	if refusal := r.put(r.app("apply", nil), "foreign", "key", nil); refusal != "" {
		t.Fatal(refusal)
	}
	equal(t, "the account that moto was told", <-accounts, "111111111111")

	r.do("open dev a", "expect printed HTTPS_PROXY="+r.AWS.URL(), "expect printed http_proxy="+r.AWS.URL())
	proxy, err := url.Parse(r.AWS.URL())
	check(t, err)
	elsewhere := httptest.NewTLSServer(http.NotFoundHandler())
	defer elsewhere.Close()
	elsewhere.Client().Transport.(*http.Transport).Proxy = http.ProxyURL(proxy)
	refusal := code(elsewhere.Client().Get(elsewhere.URL)) //nolint:bodyclose // It must fail.
	equal(t, refusal, strings.Contains(refusal, "The lab reaches nothing outside"), true)

	text, err := os.ReadFile(program + ".pid")
	check(t, err)
	pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
	check(t, err)
	check(t, r.Close())
	equal[error](t, "looking for moto", syscall.Kill(pid, 0), syscall.ESRCH)
}
