package check

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/registry"
)

func TestModesAndWaivers(t *testing.T) {
	// It is still 1 March in UTC.
	now := time.Date(2027, time.March, 2, 1, 0, 0, 0, time.FixedZone("east", 2*3600))
	waiver := func(rule, until string) []registry.Waiver {
		return []registry.Waiver{{Rule: rule, Reason: "a migration", Until: until}}
	}
	for name, c := range map[string]struct {
		checks registry.Checks
		broken error
		blocks bool
		says   string
	}{
		"block":            {registry.Checks{Policy: registry.Block}, nil, true, "is public"},
		"advise":           {registry.Checks{Policy: registry.Advise}, nil, false, "is public"},
		"on its last day":  {registry.Checks{Policy: registry.Block, Waive: waiver("Public", "2027-03-01")}, nil, false, "waived until 2027-03-01: a migration"},
		"the day after":    {registry.Checks{Policy: registry.Block, Waive: waiver("public", "2027-02-28")}, nil, true, "ended on 2027-02-28"},
		"another rule":     {registry.Checks{Policy: registry.Block, Waive: waiver("pub", "2030-01-01")}, nil, true, "is public"},
		"blocking, broken": {registry.Checks{Policy: registry.Block, Waive: waiver("public", "2030-01-01")}, errors.New("no conftest"), true, "could not run: no conftest"},
		"advisory, broken": {registry.Checks{Policy: registry.Advise}, errors.New("no conftest"), false, "did not run: no conftest"},
	} {
		found := Settings{Name: Policy, Mode: policies.Mode(c.checks), Waivers: c.checks.Waive, Now: now}.Run(func() (diag.List, error) {
			return diag.List{{Severity: diag.Error, Message: "it is public", Rule: "public"}}, c.broken
		})
		if found.HasErrors() != c.blocks || !strings.Contains(found.String(), c.says) {
			t.Errorf("%s: got %s", name, found)
		}
	}
}

func TestACheckThatIsOffDoesNotRun(t *testing.T) {
	Settings{Mode: aiReview.Mode(registry.Checks{Policy: registry.Block})}.Run(func() (diag.List, error) {
		t.Error("it ran")
		return nil, nil
	})
}

func TestAFloodOfWarningsHidesNoError(t *testing.T) {
	var flood diag.List
	for line := range 2 * maxFindings {
		flood = append(flood, diag.Warningf(diag.Place{File: "a.tf", Line: line}, "noise"))
	}
	last := diag.Errorf(diag.Place{File: "z.tf"}, "the fault")
	found := Settings{Mode: registry.Block}.Run(func() (diag.List, error) { return append(slices.Clone(flood), last), nil })
	if !found.HasErrors() || len(found) != maxFindings+1 {
		t.Errorf("%d findings, errors: %v", len(found), found.HasErrors())
	}
}
