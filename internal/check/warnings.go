package check

import (
	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/engine"
	"github.com/rpp-project/rpp/internal/render"
)

const (
	maxWarnings      = 20
	maxWarningLength = 1200
)

// EngineWarnings gives what init and plan warned of, as findings. Call it once redact knows the plan's secrets.
func EngineWarnings(session *engine.Session, redact func(string) string) (diag.List, error) {
	all, err := session.Warnings()
	// A secret is masked before a text is cut, or its first half would show.
	found := all[:min(len(all), maxWarnings)].Redacted(redact)
	if more := len(all) - len(found); more > 0 {
		found = append(found, diag.Warningf(diag.Place{}, "%s of the engine not listed", render.Count(more, "more warning")))
	}
	for i := range found {
		found[i].Check, found[i].Message = "engine", render.Ends(found[i].Message, maxWarningLength)
	}
	return found, err
}
