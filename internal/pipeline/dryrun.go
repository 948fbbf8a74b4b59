package pipeline

import (
	"context"
	"errors"

	"github.com/rpp-project/rpp/internal/diag"
)

// dryRun applies the base and then the head to an emulator, and plans once more. An error means that it could not run.
func (p *planning) dryRun(ctx context.Context, work *workdir) (diag.List, error) {
	return nil, errors.New("the registry names no emulator")
}
