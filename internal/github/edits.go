package github

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/rpp-project/rpp/internal/gate"
)

const lastEditsQuery = `query($ids: [ID!]!) { nodes(ids: $ids) { ... on IssueComment { id lastEditedAt } } }`

// graphQLURL gives the address beside a REST API's. GitHub Enterprise Server has /api/v3 and /api/graphql.
func graphQLURL(apiURL string) string {
	return strings.TrimSuffix(strings.TrimSuffix(apiURL, "/"), "/v3") + "/graphql"
}

// LastEdits says when each comment's text last changed, by the comment's node: the zero time if it never did. REST
// cannot tell, since hiding a comment moves its updated_at too.
func (c *Client) LastEdits(ctx context.Context, nodes ...gate.NodeID) (map[gate.NodeID]time.Time, error) {
	const what = "say whether a comment was edited"
	type variables struct {
		IDs []gate.NodeID `json:"ids"`
	}
	edits := map[gate.NodeID]time.Time{}
	for batch := range slices.Chunk(nodes, pageSize) {
		request, err := c.api.NewRequest(ctx, http.MethodPost, c.graphQL, struct {
			Query     string    `json:"query"`
			Variables variables `json:"variables"`
		}{lastEditsQuery, variables{batch}})
		if err != nil {
			return nil, err
		}
		var answer struct {
			Data struct {
				Nodes []struct {
					ID           gate.NodeID
					LastEditedAt time.Time
				}
			}
			Errors []struct{ Message string }
		}
		if _, err := c.api.Do(request, &answer); err != nil {
			return nil, failed(what, err)
		}
		// GraphQL reports a failure with the status 200, and a null in place of what it could not read.
		if len(answer.Errors) > 0 {
			return nil, fmt.Errorf("GitHub answered %q when asked to %s", answer.Errors[0].Message, what)
		}
		for _, node := range answer.Data.Nodes {
			edits[node.ID] = node.LastEditedAt
		}
	}
	for _, node := range nodes {
		if _, answered := edits[node]; !answered || node == "" {
			return nil, fmt.Errorf("GitHub's answer had a gap when asked to %s", what)
		}
	}
	return edits, nil
}
