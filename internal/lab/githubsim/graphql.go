package githubsim

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
)

const graphQLPath = "/api/graphql"

// queryComments answers the one GraphQL query that the stand-in knows: when comments were last edited.
func (s *Server) queryComments(r *http.Request) reply {
	var request struct {
		Query     string
		Variables struct{ IDs []string }
	}
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
		return problem(http.StatusBadRequest, "Problems parsing JSON")
	}
	if !strings.Contains(request.Query, "nodes(ids: $ids) { ... on IssueComment { id lastEditedAt } }") {
		return ok(object{"errors": []object{{"message": "The lab does not know this query."}}})
	}
	var nodes, failures []object
	for _, id := range request.Variables.IDs {
		if i := slices.IndexFunc(s.comments, func(c *Comment) bool { return nodeID("IC", c.ID) == id }); i >= 0 {
			nodes = append(nodes, object{"id": id, "lastEditedAt": orNull(s.comments[i].edited)})
			continue
		}
		nodes = append(nodes, nil)
		failures = append(failures, object{"type": "NOT_FOUND", "message": "Could not resolve to a node with the global id of '" + id + "'"})
	}
	answer := object{"data": object{"nodes": nodes}}
	if failures != nil {
		answer["errors"] = failures
	}
	return ok(answer)
}
