package check

import (
	"context"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/plaintext"
)

const engineName Name = "engine"

const (
	maxWarnings      = 20
	maxWarningLength = 1200
)

// engineWarnings shows what init and plan warned of. It waits for the plan, whose secrets a warning may quote.
var engineWarnings = Check{Name: engineName, When: OnPlan, NeedsEngine: true, Run: func(_ context.Context, s *Subject) (diag.List, error) {
	all, err := s.Session.Warnings()
	// A secret is masked before a text is cut, or its first half would show.
	found := all[:min(len(all), maxWarnings)].Redacted(s.Secrets.Redact)
	if more := len(all) - len(found); more > 0 {
		found = append(found, diag.Warningf(diag.Place{}, "%s of the engine not listed", plaintext.Count(more, "more warning")))
	}
	for i := range found {
		found[i].Message = plaintext.Ends(found[i].Message, maxWarningLength)
	}
	return found, err
}}
