package e2e

import (
	"strings"
	"testing"

	"github.com/rpp-project/rpp/internal/lab"
)

// The steps are those of docs/operate.md.
func TestAStateIsMovedUnderAPause(t *testing.T) {
	t.Parallel()
	entry := func(folder, fields string) string {
		registry, _, _ := strings.Cut(ordered(), "workspaces:\n")
		return strings.Replace(registry, "central/", folder+"/", 1) + "workspaces:\n  app: {team: app, dir: app" + fields + "}\n"
	}
	r := start(t, entry("paused", ", paused: Moving")+entry("moved", ", state: {key: new/app.tfstate}")+link("first", "app", ""), lab.Options{})
	r.do("open app-dev first", "review app-lead 1 approve", "comment app-dev 1 'rpp apply'", "merge 1",
		"open app-dev queue", "review app-lead 2 approve",
		"publish paused", "comment app-dev 2 'rpp apply'", "expect says 2 paused")
	state, err := r.State("app")
	check(t, err)
	check(t, r.AWS.Put("acme-tfstate", "new/app.tfstate", state.Body))
	r.do("publish moved", "comment app-dev 2 'rpp apply'", "expect says 2 registry-changed",
		"comment app-dev 2 'rpp plan'", "expect says 2 'Plan: 1 to add'", "review app-lead 2 approve", "comment app-dev 2 'rpp apply'",
		"expect state app terraform_data.it terraform_data.queue")
}
