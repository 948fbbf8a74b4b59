package check

import (
	"context"

	"github.com/rpp-project/rpp/internal/check/semgrep"
	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/registry"
)

// Semgrep names the check of the central Semgrep rules.
const Semgrep Name = "semgrep"

var semgrepRules = Check{
	Name: Semgrep, When: OnCode, Mode: func(c registry.Checks) registry.CheckMode { return c.Semgrep },
	Run: func(ctx context.Context, s *Subject) (diag.List, error) {
		return semgrep.Scan(ctx, s.Code, s.Workspace, s.Rules)
	},
}
