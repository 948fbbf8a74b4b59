package check

import (
	"context"

	"github.com/rpp-project/rpp/internal/check/guard"
	"github.com/rpp-project/rpp/internal/diag"
)

// guardCode refuses what would run a program or leave the repository during a plan.
var guardCode = Check{Name: guard.Name, When: OnCode, Protects: true, Run: func(_ context.Context, s *Subject) (diag.List, error) {
	if unit := s.Unit; unit != nil && unit.Unit != nil {
		return append(s.unitProblems(), guard.CheckUnit(unit.Repository, s.Registry, unit.Unit, unit.Root)...), nil
	}
	return guard.Check(s.Code, s.Registry, s.Workspace), nil
}}

// guardDownloads does the same for the modules and providers that init fetched.
var guardDownloads = Check{
	Name: guard.Name, When: OnDownloads, Protects: true, NeedsEngine: true,
	Run: func(_ context.Context, s *Subject) (found diag.List, _ error) {
		found, s.RunsPrograms = guard.Downloaded(s.Code, s.Registry, s.Workspace)
		return found, nil
	},
}
