package testenv

import (
	"testing"

	"github.com/rpp-project/rpp/internal/testenv/moto"
)

// Moto starts an empty moto_server on loopback, and gives its URL. It ends with the test.
func Moto(t testing.TB) string {
	t.Helper()
	url, stop, err := moto.Start(t.Context(), Tool(t, moto.Program), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(stop)
	return url
}

// MotoProxy gives the variables that the AWS provider needs beside AWS_ENDPOINT_URL.
func MotoProxy(url string) []string { return moto.Proxy(url) }
