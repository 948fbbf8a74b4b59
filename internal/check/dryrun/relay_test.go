package dryrun

import (
	"net/http"
	"net/http/httptest"
	"testing"
)

// With LocalStack's health report, the code could restart the emulator or forge a run's mark.
func TestRelayRefusesLocalStacksControls(t *testing.T) {
	t.Parallel()
	emulator := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer emulator.Close()
	relay := must(listen(t.Context(), emulator.URL, newClaim(emulator.URL)))
	defer relay.close()
	for path, want := range map[string]int{
		"/acme-orders":             http.StatusOK,
		localStackHealth:           http.StatusForbidden,
		"/a/../_localstack/health": http.StatusForbidden,
		"/%5Flocalstack/health":    http.StatusForbidden,
		"/_aws/sqs/messages":       http.StatusForbidden,
	} {
		if got, _, err := call(t.Context(), http.MethodPost, relay.url()+path, ""); got != want {
			t.Errorf("%s: got %d and %v, want %d", path, got, err, want)
		}
	}
}
