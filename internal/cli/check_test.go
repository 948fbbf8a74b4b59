package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const checkRegistry = `version: 1
defaults:
  team: storage
  state: {bucket: acme-states, key: "{name}.tfstate", region: us-east-1, kms_key: alias/state}
  roles: {plan: "arn:aws:iam::111111111111:role/plan", apply: "arn:aws:iam::111111111111:role/apply"}
teams:
  storage: {members: [storage-dev, storage-lead]}
workspaces:
  storage-prod: {repo: acme/infra, dir: prod}
  storage-test: {repo: acme/infra, dir: test}
  website: {repo: acme/web, dir: site}
`

func TestCheckOnAWorkingTree(t *testing.T) {
	const good, local = "terraform {\n backend \"s3\" {}\n}\n", "terraform {\n backend \"local\" {}\n}\n"
	top := t.TempDir()
	write := func(name, content string) {
		t.Helper()
		name = filepath.Join(top, name)
		if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	runGit := func(args ...string) {
		t.Helper()
		if out, err := exec.CommandContext(t.Context(), "git", append([]string{"-C", top}, args...)...).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
	}
	expect := func(flags string, status int, want string) {
		t.Helper()
		var out strings.Builder
		got := Main(strings.Fields("check --registry ../registry.yaml "+flags), &out, &out)
		if got != status || !strings.Contains(out.String(), want) {
			t.Errorf("%q: exit %d, want %d and %q in:\n%s", flags, got, status, want, &out)
		}
	}
	write("registry.yaml", checkRegistry)
	write("prod/main.tf", good)
	write("test/main.tf", good)
	t.Chdir(filepath.Join(top, "prod"))
	runGit("init", "--quiet")

	expect("", exitFailed, "--repo OWNER/NAME")
	expect("--repo Acme/Infra", exitGood, "2 workspaces pass")
	expect("--repo acme/other", exitFailed, "no workspace in")
	expect("--workspace Storage-Prod --only backend --format json", exitGood, `"diagnostics": []`)
	expect("--workspace storage-prd", exitFailed, `Did you mean "storage-prod"?`)
	expect("--workspace storage-prod --only guard --plan plan.json", exitUsage, "only the policies")
	expect("--workspace storage-prod --plan missing.json", exitFailed, "show -json")
	expect("--only nothing", exitUsage, "backend")

	runGit("remote", "add", "origin", "git@example.com:Acme/infra.git")
	expect("--workspace website", exitFailed, "website is in acme/web")

	write(".gitignore", "override.tf\n")
	write("prod/override.tf", local)
	write("prod/.terraform/environment", "other")
	expect("", exitGood, "2 workspaces pass")

	write("test/.terraform-version", "# pinned\nnewest\n")
	expect("", exitFailed, "test/.terraform-version:2: error: this is not the name of a release")
	expect("--only guard", exitGood, "2 workspaces pass")

	write("test/new_override.tf", local)
	expect("", exitFailed, "test/new_override.tf:2")

	runGit("add", "--force", ".")
	expect("", exitFailed, "prod/override.tf:2")
	expect("", exitFailed, ".terraform is committed")
}
