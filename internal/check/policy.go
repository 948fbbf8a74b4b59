package check

import (
	"context"

	"github.com/rpp-project/rpp/internal/check/policy"
	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/registry"
)

// Policy names the check of the central Rego policies.
const Policy Name = "policy"

var policies = Check{
	Name: Policy, When: OnPlan, Mode: func(c registry.Checks) registry.CheckMode { return c.Policy },
	Run: func(ctx context.Context, s *Subject) (diag.List, error) {
		return policy.Test(ctx, s.Plan.JSON, s.Code, s.Workspace, s.Rules)
	},
}
