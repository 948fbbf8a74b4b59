package e2e

import (
	"testing"

	"github.com/rpp-project/rpp/internal/lab"
	"github.com/rpp-project/rpp/internal/lab/githubsim"
)

// The files and the plan stay the same, so only the activity record shows that the approver has taken part.
func TestAForcedPushMakesAContributor(t *testing.T) {
	t.Parallel()
	r := start(t, "open app-dev queue\nreview app-lead 1 approve", lab.Options{})
	same := parse(t, "testdata/base.txtar", base).Files.Folder("queue")
	event, err := r.GitHub.ForcePush(t.Context(), "app-lead", 1, githubsim.Change{Message: "Reword", Author: "app-dev", Files: same})
	check(t, err)
	check(t, r.Trigger(t.Context(), event))
	r.do("expect status 1 rpp/plan success", "comment app-dev 1 'rpp apply'", "expect says 1 approval-missing", "expect state app",
		"review app-ops 1 approve", "comment app-dev 1 'rpp apply'", "expect state app terraform_data.queue")
}
