package facts

import (
	"context"
	"slices"

	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/registry"
)

// emergencyTeam gives the zero value when the registry names none.
func emergencyTeam(ctx context.Context, p *PullRequest, workspace *registry.Workspace) (gate.Team, error) {
	if workspace.Emergency == "" {
		return gate.Team{}, nil
	}
	return p.Team(ctx, workspace.Emergency)
}

// announced reports whether a route job has told the owners of this very command and plan.
func announced(ctx context.Context, p *PullRequest, command gate.Command, plan *records.Result) (bool, error) {
	if plan == nil {
		return false, nil
	}
	routings, err := p.Routings(ctx)
	return slices.ContainsFunc(routings, func(r *records.Routing) bool {
		return r.By == command.By && r.Emergency.Commanded.Equal(command.At) && r.Emergency.Plans[plan.Workspace] == plan.Seal.Digest
	}), err
}
