package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rpp-project/rpp/internal/git/gittest"
)

func TestDiscoverCommand(t *testing.T) {
	const root = "terraform {\n backend \"s3\" {\n bucket = \"states\"\n key = %q\n}\n}\n"
	checkout := gittest.New(t)
	checkout.Commit(gittest.Files{"envs/prod/main.tf": fmt.Sprintf(root, "prod"), "dns/main.tf": fmt.Sprintf(root, "dns")})
	run := func(status int, args ...string) []byte {
		var out, messages bytes.Buffer
		if got := Main(append([]string{"registry"}, args...), &out, &messages); got != status {
			t.Fatalf("%v: status %d: %s", args, got, &messages)
		}
		return out.Bytes()
	}
	var answer struct {
		Workspaces []struct {
			Name, Dir string
			State     struct{ Bucket, Key string }
		}
	}
	if err := json.Unmarshal(run(exitGood, "discover", filepath.Join(checkout.Dir, "envs"), "--repo", "Acme/Infra", "--format", "json"), &answer); err != nil {
		t.Fatal(err)
	}
	if got := fmt.Sprint(answer.Workspaces); got != "[{infra-prod envs/prod {states prod}}]" {
		t.Errorf("got %s", got)
	}
	if draft := string(run(exitGood, "discover", checkout.Dir, "--repo", "acme/infra")); !strings.Contains(draft, "dir: dns") {
		t.Errorf("got %s", draft)
	}
	run(exitUsage, "discover", checkout.Dir)
	run(exitUsage, "discover", checkout.Dir, "--repo", "infra")
	run(exitFailed, "discover", filepath.Join(checkout.Dir, "absent"), "--repo", "acme/infra")
	if !json.Valid(run(exitGood, "schema")) {
		t.Error("the schema is not JSON")
	}
}
