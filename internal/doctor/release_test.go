package doctor

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/testenv"
)

func TestTheReleaseMustBeWhatAJobCanInstall(t *testing.T) {
	const limit = 4096
	files := map[string][]byte{
		"sound": testenv.TarGz(t, "rpp", linuxProgram), "nested": testenv.TarGz(t, "./rpp", linuxProgram),
		"mac": testenv.TarGz(t, "rpp", "\xcf\xfa\xed\xfe"), "page": []byte("<html>Sign in"), "large": make([]byte, limit+1),
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name := r.URL.Path[1:]
		if status, err := strconv.Atoi(name); err == nil {
			w.Header().Set("Location", "/sound")
			w.WriteHeader(status)
		} else if name == "cut" {
			w.Header().Set("Content-Length", "1000")
			_, _ = w.Write(files["sound"])
		} else {
			_, _ = w.Write(files[name])
		}
	}))
	defer server.Close()
	sum := func(name string) string { return fmt.Sprintf("%x", sha256.Sum256(files[name])) }
	for _, c := range [][]string{
		{"sound", sum("sound")},
		{"302", strings.ToUpper(sum("sound"))},
		{"sound", sum("mac"), "has the SHA-256 " + sum("sound")},
		{"sound", "", "is not filled in"},
		{"sound", strings.Repeat("0", 64), "is not filled in"},
		{"404", sum("sound"), "answers 404 to a job"},
		{"nested", sum("nested"), "is not a tar.gz with a program"},
		{"mac", sum("mac"), "is not a tar.gz with a program"},
		{"page", sum("page"), "is not a tar.gz with a program"},
		{"503", sum("sound"), "answered 503 [not-checked]"},
		{"cut", sum("sound"), "unexpected EOF [not-checked]"},
		{"large", sum("large"), "which no release has [not-checked]"},
	} {
		wantFound(t, c[0], checkRelease(t.Context(), diag.Place{}, registry.Release{URL: server.URL + "/" + c[0], SHA256: c[1]}, limit), c[2:]...)
	}
}

func TestJobsMustInstallTheRegistrysRelease(t *testing.T) {
	for name, c := range map[string]struct {
		site
		want []string
	}{
		"sound":        {},
		"CRLF":         {site{edit: func(_, text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }}, nil},
		"another pin":  {site{edit: replacing(settingsFile, "=abab", "=cdab")}, []string{"jobs use its RPP_RELEASE_SHA256"}},
		"another file": {site{edit: replacing(settingsFile, "rpp.tar.gz", "old.tar.gz")}, []string{"jobs use its RPP_RELEASE_URL"}},
		"missing":      {site{lacksFiles: true}, []string{"there is no such file"}},
		"unreadable":   {site{forbidden: ".env"}, []string{"[not-checked]"}},
	} {
		var done task
		newChecker(t.Context(), c.options(t)).settings(t.Context(), &done)
		wantFound(t, name, done.found, c.want...)
	}
}
