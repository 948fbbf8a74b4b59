package drift

import (
	"fmt"
	"testing"
	"time"

	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/render"
)

// Each of a thousand workspaces needs a write in every run, and runs come every twenty minutes.
func TestTheRateLimitKeepsToTheHourAndStarvesNobody(t *testing.T) {
	const workspaces, runsAnHour = 1000, 3
	written, now := map[registry.WorkspaceName][]time.Time{}, time.Unix(1e9, 0)
	for hour := range 2 * workspaces / issuesAnHour {
		done := 0
		for range runsAnHour {
			updates := make([]issueUpdate, workspaces)
			for i := range updates {
				updates[i].name = registry.WorkspaceName(fmt.Sprint("w", i))
			}
			room := withinRateLimit(updates, written, now)
			for _, update := range updates[:room] {
				written[update.name] = append(written[update.name], now)
			}
			done, now = done+room, now.Add(time.Hour/runsAnHour)
		}
		if 2*done > 400 {
			t.Fatalf("hour %d could take %d writes", hour, 2*done)
		}
	}
	for i := range workspaces {
		if turns := len(written[registry.WorkspaceName(fmt.Sprint("w", i))]); turns != 2 {
			t.Fatalf("w%d had %d turns, want 2", i, turns)
		}
	}
}

func TestTheSameFailureIsNoChange(t *testing.T) {
	content := func(failure string) string {
		hash, _ := fingerprints(render.Drift{Workspace: &registry.Workspace{}, Result: &records.DriftResult{Outcome: records.DriftFailed, Failure: failure}})
		return string(hash)
	}
	denied := content("AccessDenied, RequestID: 4f2a-11")
	if denied != content("AccessDenied, RequestID: 9c0b-72") || denied == content("Throttled, RequestID: 4f2a-11") {
		t.Error("an issue must change with the error, and not with the request's id")
	}
}
