package plan

import (
	"context"
	"io/fs"
	"strings"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/plaintext"
	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/tfcode"
)

// retire lets a root be removed only when its state is empty. It reports whether a destroy is to be planned for that.
func (p *planning) retire(ctx context.Context) (destroys bool, err error) {
	state, err := p.access.State(ctx)
	if err != nil {
		return false, err
	}
	left, err := state.Resources(ctx)
	if err != nil {
		return false, err
	}
	if len(left) == 0 {
		p.result.Outcome, p.result.Seal.Terms = records.Retired, gate.TermsOf(p.workspace)
		return false, nil
	}
	if p.result.Request.Destroys() {
		return true, nil
	}
	const shown = 5
	examples := strings.Join(left[:min(len(left), shown)], ", ")
	if len(left) > shown {
		examples += " and more"
	}
	moved := "If the folder has moved, change `dir` in the registry first."
	if p.workspace.Pattern != "" {
		moved = "A pattern's state goes by its folder's name. To rename the folder, apply `removed` blocks here and `import` blocks there."
	}
	p.result.Findings = append(p.result.Findings, diag.Errorf(diag.Place{File: p.workspace.Dir},
		"the root of %s is removed, and its state still holds %s: %s", p.workspace.Name, plaintext.Count(len(left), "resource"), examples).
		WithFix("To retire it, have an owner comment `rpp destroy %s`. To keep a resource alive, first apply a `removed` block for it. %s", p.workspace.Name, moved))
	return false, nil
}

// lacksNewRoot fails the plan of a root that the base has gained since the head left it, and that uses what the head changes.
func (p *planning) lacksNewRoot(ctx context.Context, head fs.FS) (bool, error) {
	if !tfcode.LacksCode(head, p.workspace) {
		return false, nil
	}
	added, err := p.pr.BaseChanges(ctx, p.workspace)
	if len(added) > 0 {
		p.result.Findings = diag.List{diag.Errorf(diag.Place{File: p.workspace.Dir}, "`%s` has gained this workspace since the branch left it", p.pr.Base).
			WithFix("Update the branch from `%s`.", p.pr.Base)}
	}
	return len(added) > 0, err
}
