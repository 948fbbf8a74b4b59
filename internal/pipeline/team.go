package pipeline

import (
	"context"
	"fmt"

	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/registry"
)

// readTeam gives a team's members as they are now.
func (j *Job) readTeam(_ context.Context, team *registry.Team) (gate.Team, error) {
	if len(team.GitHub) > 0 {
		return gate.Team{}, fmt.Errorf("team %s lists GitHub teams, which this release cannot read", team.Name)
	}
	return gate.Team{Name: team.Name, Members: team.Members}, nil
}
