package check

import (
	"context"
	"errors"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/engine/release"
)

// engineVersion refuses a choice of the engine's version that no release meets.
var engineVersion = Check{Name: engineName, When: OnCode, Run: func(_ context.Context, s *Subject) (diag.List, error) {
	_, err := release.VersionFor(s.Code, s.Workspace)
	if problem, located := errors.AsType[diag.Diagnostic](err); located {
		return diag.List{problem}, nil
	}
	// The run asks again, and reports any other error.
	return nil, nil
}}
