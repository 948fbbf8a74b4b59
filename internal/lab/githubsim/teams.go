package githubsim

import (
	"net/http"
	"slices"
	"strings"
)

// Team is one of the organisation's teams.
type Team struct {
	Members []string
	// Invited have not accepted yet, so GitHub does not list them as members.
	Invited []string
	// Children are the slugs of its child teams.
	Children []string
}

// SetTeam makes or replaces a team.
func (s *Server) SetTeam(slug string, team Team) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.teams[strings.ToLower(slug)] = team
}

// listMembers answers a token that cannot see teams as if the team did not exist.
func (s *Server) listMembers(r *http.Request) reply {
	slug, token := strings.ToLower(r.PathValue("slug")), appTokenOf(r)
	if _, exists := s.teams[slug]; !exists || !strings.EqualFold(r.PathValue("org"), Owner) || token == nil || token.Permissions["members"] == "" {
		return notFound()
	}
	var members []string
	for family, i := []string{slug}, 0; i < len(family); i++ {
		team := s.teams[family[i]]
		members = append(members, team.Members...)
		for _, child := range team.Children {
			if child = strings.ToLower(child); !slices.Contains(family, child) {
				family = append(family, child)
			}
		}
	}
	slices.Sort(members)
	return page(r, slices.Compact(members), s.userShape)
}
