package facts

import (
	"context"
	"slices"

	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/registry"
)

// RequestOf gives the `rpp replace` or `rpp destroy` that holds for a workspace, or nil. The records say which one route
// accepted, and GitHub whether it still stands. If it does not, lapsed says why.
func RequestOf(ctx context.Context, p *PullRequest, workspace *registry.Workspace) (request *gate.Request, lapsed string, err error) {
	routings, err := p.Routings(ctx)
	var accepted, applied []*gate.Request
	for _, routing := range routings {
		if routing.Request != nil && slices.Contains(routing.Named, workspace.Name) {
			accepted = append(accepted, routing.Request)
		}
	}
	if err != nil || accepted == nil {
		return nil, "", err
	}
	attempts, err := p.Ledger.Attempts(ctx, workspace.Name)
	for _, attempt := range attempts {
		if attempt.Outcome == records.Applied {
			applied = append(applied, attempt.Request)
		}
	}
	if request = gate.OpenRequest(accepted, applied); err != nil || request == nil {
		return nil, "", err
	}
	if p.noComments {
		return request, "", nil
	}
	commands, err := p.conversation.commands(ctx, request.Verb)
	if err != nil {
		return nil, "", err
	}
	owners, err := p.Team(ctx, workspace.Team)
	if lapsed = request.Lapsed(workspace.Name, commands, owners); err != nil || lapsed != "" {
		return nil, lapsed, err
	}
	return request, "", nil
}
