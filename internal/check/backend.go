package check

import (
	"context"

	"github.com/rpp-project/rpp/internal/check/backend"
	"github.com/rpp-project/rpp/internal/diag"
)

// backendBlock compares the backend block with the registry.
var backendBlock = Check{Name: backend.Name, When: OnCode, Protects: true, Run: func(_ context.Context, s *Subject) (diag.List, error) {
	return append(s.unitProblems(), backend.Check(s.Code, s.Registry, s.Workspace)...), nil
}}
