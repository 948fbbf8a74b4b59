package check

import (
	"context"

	"github.com/rpp-project/rpp/internal/check/secrets"
	"github.com/rpp-project/rpp/internal/diag"
)

// secretVariables refuses a variable that would not get its secret, or would show it.
var secretVariables = Check{Name: secrets.Name, When: OnCode, Protects: true, Run: func(_ context.Context, s *Subject) (diag.List, error) {
	return secrets.Check(s.Code, s.Registry, s.Workspace), nil
}}
