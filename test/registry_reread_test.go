package e2e

import (
	"strings"
	"testing"

	"github.com/rpp-project/rpp/internal/lab"
)

// The apply job decodes the registry again only if it has changed.
func TestAPauseWhileAnApplyIsPreparedStopsIt(t *testing.T) {
	t.Parallel()
	r := start(t, strings.Replace(registryWith("paused: an incident"), "central/", "paused/", 1), lab.Options{})
	r.do(openStep, approveStep)
	r.during(applyStep, point{lab.Apply, writeLock, 1}, 0, "publish paused")
	r.expectApplySessions(0)
	r.do("expect says 1 paused", "expect state app")
}
