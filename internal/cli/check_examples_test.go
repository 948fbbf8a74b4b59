package cli

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
)

func TestCheckScoresTheModel(t *testing.T) {
	silent := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/v1/chat/completions" {
			http.NotFound(w, r)
			return
		}
		fmt.Fprint(w, `{"choices": [{"finish_reason": "stop", "message": {"content": "{\"findings\": []}"}}]}`)
	}))
	defer silent.Close()
	t.Chdir(t.TempDir())
	const pipeline = `pipeline:
  repo: acme/rpp
  owner_id: 1
  bucket: acme-records
  account: "999999999999"
  region: us-east-1
  model: {api: openai, id: silent, url: "%s"}
`
	working, misplaced := fmt.Sprintf(pipeline, silent.URL+"/v1"), fmt.Sprintf(pipeline, silent.URL+"/v2")
	for _, test := range []struct {
		pipeline, flags string
		status          int
		want            string
	}{
		{working, "--only ai --examples", exitFailed, "silent caught 0 of 12 bad changes and missed 12, with 0 false alarms on 8 good ones"},
		{working, "--only ai --examples --format json", exitFailed, `"missed": 12`},
		{misplaced, "--only ai --examples", exitFailed, "The other examples were not sent"},
		{"", "--only ai --examples", exitFailed, "Set pipeline.model"},
		{working, "--only ai", exitUsage, "give both"},
		{working, "--examples", exitUsage, "give both"},
		{working, "--only ai --examples --workspace website", exitUsage, "leave out --workspace"},
	} {
		if err := os.WriteFile("registry.yaml", []byte(checkRegistry+test.pipeline), 0o600); err != nil {
			t.Fatal(err)
		}
		var out strings.Builder
		got := Main(strings.Fields("check --registry registry.yaml "+test.flags), &out, &out)
		if got != test.status || !strings.Contains(out.String(), test.want) {
			t.Errorf("%q: exit %d, want %d and %q in:\n%s", test.flags, got, test.status, test.want, &out)
		}
	}
}
