package plan

import (
	"context"
	"strings"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/plaintext"
	"github.com/rpp-project/rpp/internal/records"
)

// retire lets a root be removed only when its state is empty: with no code, nothing could plan what is left there.
func (p *planning) retire(ctx context.Context) error {
	state, err := p.access.State(ctx)
	if err != nil {
		return err
	}
	left, err := state.Resources(ctx)
	if err != nil {
		return err
	}
	if len(left) == 0 {
		p.result.Outcome = records.Retired
		return nil
	}
	const shown = 5
	examples := strings.Join(left[:min(len(left), shown)], ", ")
	if len(left) > shown {
		examples += " and more"
	}
	p.result.Findings = diag.List{diag.Errorf(diag.Place{File: p.workspace.Dir},
		"the root of %s is removed, and its state still holds %s: %s", p.workspace.Name, plaintext.Count(len(left), "resource"), examples).
		WithFix("To retire it, keep the folder with only its `terraform` and `provider` blocks, and apply that, which destroys the resources; " +
			"a `removed` block keeps one alive. Then delete the folder and its registry entry. If the folder has moved, change `dir` in the registry first.")}
	return nil
}
