package e2e

import (
	"testing"

	"github.com/rpp-project/rpp/internal/lab"
)

func TestNoRunTurnsGreenWhileAnotherApplyIsComing(t *testing.T) {
	t.Parallel()
	for name, at := range map[string]point{"before it starts": {lab.Apply, writeLock, 1}, "while it runs": {lab.Apply, writeState, 1}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := start(t, "-- note/app/note.tf --\n# Only a comment.\n", lab.Options{})
			r.do(openStep, approveStep, "open app-ops note", "expect status 2 rpp/apply success")
			r.during(applyStep, at, 0,
				"expect status 2 rpp/apply pending", "comment app-ops 2 'rpp plan'", "expect says 2 plan-stale", "expect status 2 rpp/apply pending")
			r.do("expect state app terraform_data.queue", "expect status 2 rpp/apply pending")
		})
	}
}
