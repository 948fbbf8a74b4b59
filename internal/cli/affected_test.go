package cli

import (
	"strings"
	"testing"

	"github.com/rpp-project/rpp/internal/git/gittest"
)

const affectedRegistry = `version: 1
teams:
  storage: {members: [storage-dev, storage-lead]}
workspaces:
  app:
    repo: acme/infra
    dir: app
    team: storage
    state: {bucket: acme-tfstate, key: app.tfstate, region: us-east-1, kms_key: alias/state}
    roles: {plan: "arn:aws:iam::111111111111:role/plan", apply: "arn:aws:iam::111111111111:role/apply"}
`

func TestAffectedCommand(t *testing.T) {
	const root = "terraform {\n  backend \"s3\" {}\n}\n"
	c := gittest.New(t)
	c.Commit(gittest.Files{"registry.yaml": affectedRegistry, "app/main.tf": root})
	c.Commit(gittest.Files{"app/a\n::error::b": "", "new/main.tf": root})
	t.Chdir(c.Dir)
	for _, test := range []struct {
		flags  string
		status int
		want   string
	}{
		{"--repo Acme/Infra --base HEAD~1", exitGood, "app\n  \"app/a\\n::error::b changed in the workspace's folder\"\n"},
		{"--repo acme/infra --base HEAD~1", exitGood, "`ignore`:\n  new\n"},
		{"--repo acme/infra --base HEAD~1 --format json", exitGood, `"removed": false`},
		{"--repo acme/infra --base HEAD --format json", exitGood, "{\n  \"workspaces\": [],\n  \"unregistered\": []\n}\n"},
		{"--repo acme/infra --base HEAD", exitGood, "No workspace is affected."},
		{"--repo acme/infra --base mian", exitFailed, `"mian" names no commit`},
		{"--repo acme/infro --base HEAD", exitFailed, `no repository "acme/infro"`},
		{"--repo acme/infra", exitUsage, "base"},
	} {
		var out strings.Builder
		status := Main(strings.Fields("affected --registry registry.yaml "+test.flags), &out, &out)
		if status != test.status || !strings.Contains(out.String(), test.want) {
			t.Errorf("%s: status %d\n%s", test.flags, status, &out)
		}
	}
}
