package check

import (
	"context"

	"github.com/rpp-project/rpp/internal/check/identity"
	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/registry"
)

// planIdentity refuses a plan that keeps the identity that made it. It always blocks, and has a mode so that a waiver
// can lift it. By hand the identity is a person's, and the same code would take the plan role's in the pipeline.
var planIdentity = Check{
	Name: identity.Rule, When: OnPlan, NeedsEngine: true, Mode: func(registry.Checks) registry.CheckMode { return registry.Block },
	Run: func(_ context.Context, s *Subject) (diag.List, error) {
		return identity.Check(s.Plan.JSON, s.Code, s.Workspace)
	},
}
