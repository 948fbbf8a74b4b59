package cli

import (
	"bytes"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"

	"github.com/rpp-project/rpp/internal/records"
)

const (
	registryWithTeam = "version: 1\nteams: {storage: {members: [storage-dev]}}\n"
	registryPipeline = "pipeline: {repo: acme/rpp, owner_id: 4242, account: 999999999999, region: us-east-1, bucket: records}\n"
)

// wantRegistryAnswer runs `rpp registry ARGS` on a registry with one rule beside it.
func wantRegistryAnswer(t *testing.T, content, args string, status int, text string) {
	t.Helper()
	root := t.TempDir()
	if err := os.CopyFS(root, fstest.MapFS{
		"registry.yaml": {Data: []byte(content)}, "checks/policy/tags.rego": {Data: []byte("package main")},
	}); err != nil {
		t.Fatal(err)
	}
	var out bytes.Buffer
	got := Main(append(strings.Fields("registry "+args), "--registry", filepath.Join(root, "registry.yaml")), &out, &out)
	if got != status || !strings.Contains(out.String(), text) {
		t.Errorf("%s: want status %d and %q, got %d:\n%s", args, status, text, got, &out)
	}
}

func TestRegistryValidate(t *testing.T) {
	wantRegistryAnswer(t, registryWithTeam, "validate", exitGood, "Teams: 1.")
	wantRegistryAnswer(t, registryWithTeam, "validate --format json", exitGood, `"diagnostics": []`)
	wantRegistryAnswer(t, registryWithTeam+"colour: red", "validate", exitFailed, "registry.yaml:3: error")
	wantRegistryAnswer(t, registryWithTeam+"colour: red", "validate --format json", exitFailed, `"line": 3`)
	wantRegistryAnswer(t, registryWithTeam, "validate extra", exitUsage, "--help")
}

func TestRegistryShowAndDiff(t *testing.T) {
	const sample = "../registry/testdata/estate.yaml"
	content, err := os.ReadFile(sample)
	if err != nil {
		t.Fatal(err)
	}
	wantRegistryAnswer(t, string(content), "show svc-Search-prod", exitGood, "services/search/prod.tfstate")
	wantRegistryAnswer(t, string(content), "show shop", exitGood, "registry.yaml:26, as arn:aws:iam::{account}:role/{role}-plan")
	wantRegistryAnswer(t, string(content), "show shop-prod --format json", exitGood, `"from": "environments.prod"`)
	wantRegistryAnswer(t, string(content), "show", exitGood, "svc-{folder}-dev")
	wantRegistryAnswer(t, string(content), "show shop-prd", exitFailed, `Did you mean "shop-prod"?`)
	for other, want := range map[string]string{sample: "grants nothing", "../registry/testdata/every-field.yaml": "Takes away:", "absent.yaml": "absent.yaml"} {
		var out bytes.Buffer
		if got := Main([]string{"registry", "diff", sample, other}, &out, &out); (got == exitGood) == (other == "absent.yaml") || !strings.Contains(out.String(), want) {
			t.Errorf("%s: got %d:\n%s", other, got, &out)
		}
	}
}

func TestRegistryPublish(t *testing.T) {
	buckets := s3mem.New()
	server := httptest.NewServer(gofakes3.New(buckets).Server())
	defer server.Close()
	for name, value := range map[string]string{
		"AWS_ENDPOINT_URL": server.URL, "AWS_ENDPOINT_URL_S3": server.URL, "AWS_EC2_METADATA_DISABLED": "true",
		"AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "test", "AWS_PROFILE": "",
		"AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull,
	} {
		t.Setenv(name, value)
	}
	valid := registryWithTeam + registryPipeline
	wantRegistryAnswer(t, valid, "publish --format json", exitFailed, "publishing to s3://records failed")
	if err := buckets.CreateBucket("records"); err != nil {
		t.Fatal(err)
	}
	wantRegistryAnswer(t, registryWithTeam, "publish", exitFailed, "registry.yaml:1: error: the registry has no pipeline")
	wantRegistryAnswer(t, valid+"colour: red", "publish", exitFailed, "unknown field")

	store, err := records.OpenAsUser(t.Context(), "us-east-1", "records")
	if err != nil {
		t.Fatal(err)
	}
	if _, err := store.Published(t.Context()); err == nil {
		t.Fatal("a refused registry was published")
	}
	wantRegistryAnswer(t, valid, "publish", exitGood, "Rule files: 1.")
	published, err := store.Published(t.Context())
	if err != nil || published.Registry.Teams["storage"] == nil || string(published.Rules["policy/tags.rego"]) != "package main" {
		t.Fatalf("got %+v, %v", published, err)
	}
}
