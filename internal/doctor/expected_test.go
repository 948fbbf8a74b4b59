package doctor

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rpp-project/rpp/internal/iam"
	"github.com/rpp-project/rpp/internal/registry"
)

// BenchmarkComparing1500Workspaces is all the work that is not a call: each workspace has two roles of its own.
func BenchmarkComparing1500Workspaces(b *testing.B) {
	var text strings.Builder
	text.WriteString(`version: 1
pipeline: {repo: acme/rpp, owner_id: 1, account: "999999999999", region: us-east-1, bucket: acme-records}
defaults:
  state: {bucket: acme-state, key: "{name}.tfstate", region: us-east-1, kms_key: alias/state}
  roles: {plan: "arn:aws:iam::111111111111:role/{name}-plan", apply: "arn:aws:iam::111111111111:role/{name}-apply"}
teams: {app: {members: [app-dev, app-lead]}}
workspaces:
`)
	for i := range 1500 {
		fmt.Fprintf(&text, "  w%d: {repo: acme/infra, dir: w%[1]d, team: app}\n", i)
	}
	file := filepath.Join(b.TempDir(), "registry.yaml")
	if err := os.WriteFile(file, []byte(text.String()), 0o600); err != nil {
		b.Fatal(err)
	}
	reg, problems := registry.Load(file)
	if reg == nil {
		b.Fatal(problems)
	}
	for b.Loop() {
		design, problems := iam.Design(reg)
		if design == nil {
			b.Fatal(problems)
		}
		n, err := expectedOf(reg, design)
		if err != nil {
			b.Fatal(err)
		}
		for _, role := range n.roles {
			if uncovered(role.trust, role.trust) != nil {
				b.Fatalf("the trust of %s differs from itself", role.arn)
			}
		}
		for _, bucket := range n.buckets {
			if uncovered(bucket.needed, bucket.needed) != nil {
				b.Fatalf("the policy of %s differs from itself", bucket.name)
			}
		}
	}
}
