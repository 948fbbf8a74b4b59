package testenv

import (
	"context"
	"testing"

	"github.com/rpp-project/rpp/internal/testenv/moto"
)

// Moto starts an empty moto_server on loopback, and gives its URL. It ends with the test.
func Moto(t testing.TB) string {
	t.Helper()
	url, stop, err := StartMoto(t.Context(), Tool(t, moto.Program), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(stop)
	return url
}

// StartMoto is Moto outside a test. It writes its log in home, and stop waits for its end.
func StartMoto(ctx context.Context, program, home string) (url string, stop func(), err error) {
	return moto.Start(ctx, program, home)
}

// MotoProxy gives the variables that the AWS provider needs beside AWS_ENDPOINT_URL.
func MotoProxy(url string) []string { return moto.Proxy(url) }
