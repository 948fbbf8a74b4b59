package check

import (
	"testing"
	"time"

	"github.com/rpp-project/rpp/internal/check/identity"
	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/registry"
)

func TestOnlyAWaiverLiftsPlanIdentity(t *testing.T) {
	for until, blocks := range map[string]bool{"": true, "2030-05-31": true, "2030-06-01": false} {
		settings := Settings{Mode: planIdentity.Mode(registry.Checks{}), Now: time.Date(2030, 6, 1, 12, 0, 0, 0, time.UTC)}
		if until != "" {
			settings.Waivers = []registry.Waiver{{Rule: "plan-identity", Until: until}}
		}
		found := settings.Run(func() (diag.List, error) { return diag.List{{Severity: diag.Error, Rule: identity.Rule}}, nil })
		if found.HasErrors() != blocks {
			t.Errorf("until %q: got %s", until, found)
		}
	}
}
