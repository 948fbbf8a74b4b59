package e2e

import (
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rpp-project/rpp/internal/lab"
	"github.com/rpp-project/rpp/internal/lab/awssim"
	"github.com/rpp-project/rpp/internal/lab/traffic"
)

func TestApplyOutlivesItsFirstCredentials(t *testing.T) {
	t.Parallel()
	const lifetime = 6 * time.Second
	r := start(t, fmt.Sprintf(`
open app-dev slow
review app-lead 1 approve
-- slow/app/main.tf --
resource "terraform_data" "slow" {
  provisioner "local-exec" {
    command = "sleep %.0f"
  }
}
`, lifetime.Seconds()+1), lab.Options{SessionLifetime: lifetime})

	var saved atomic.Pointer[time.Time]
	r.Traffic.Intercept(func(call traffic.Call) int {
		if call.Action == "s3:PutObject" && call.Path == "/acme-tfstate/app.tfstate" {
			saved.Store(new(time.Now()))
		}
		return 0
	})
	r.do("comment app-dev 1 'rpp apply'", "expect state app terraform_data.slow", "expect status 1 rpp/apply success")

	for _, role := range []string{"RPPActionsRole-apply-infra", "app-apply"} {
		sessions := slices.DeleteFunc(r.LastStep().Sessions, func(s awssim.Session) bool { return s.RoleName() != role })
		if len(sessions) < 2 {
			r.fatalf("%s had %d sessions, so none was renewed", role, len(sessions))
		}
		first := sessions[0]
		if !saved.Load().After(first.Expiration) {
			t.Errorf("the state was saved before the first session of %s expired", role)
		}
		for _, later := range sessions[1:] {
			if later.Policy != first.Policy || later.SourceIdentity != first.SourceIdentity || later.Name != first.Name {
				t.Errorf("a renewal of %s changed the session's policy, person or name", role)
			}
		}
	}
}
