package check

import (
	"context"
	"slices"

	"github.com/rpp-project/rpp/internal/affected"
	"github.com/rpp-project/rpp/internal/diag"
)

// unknownInputs warns of files that the code reads and that change detection cannot find, and of a unit's values that differ here.
var unknownInputs = Check{Name: "inputs", When: OnCode, Protects: true, Run: func(_ context.Context, s *Subject) (diag.List, error) {
	if unit := s.Unit; unit != nil && unit.Unit != nil {
		return slices.Concat(unit.Cautions(), affected.UnknownInUnit(unit.Unit, unit.Root), affected.UnknownPaths(s.Code, s.Workspace)), nil
	}
	return affected.UnknownPaths(s.Code, s.Workspace), nil
}}
