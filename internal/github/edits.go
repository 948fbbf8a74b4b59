package github

import (
	"context"
	"slices"
	"time"

	"github.com/rpp-project/rpp/internal/gate"
)

const lastEditsQuery = `query($ids: [ID!]!) { nodes(ids: $ids) { ... on IssueComment { id lastEditedAt } } }`

// LastEdits says when each comment's text last changed, by the comment's node: the zero time if it never did. REST
// cannot tell, since hiding a comment moves its updated_at too.
func (c *Client) LastEdits(ctx context.Context, nodes ...gate.NodeID) (map[gate.NodeID]time.Time, error) {
	const what = "say whether a comment was edited"
	type variables struct {
		IDs []gate.NodeID `json:"ids"`
	}
	edits := map[gate.NodeID]time.Time{}
	for batch := range slices.Chunk(nodes, pageSize) {
		answer, _, err := query[struct{ Nodes []commentNode }](ctx, c, what, lastEditsQuery, variables{batch})
		if err != nil {
			return nil, err
		}
		for _, node := range answer.Nodes {
			edits[node.ID] = node.LastEditedAt
		}
	}
	for _, node := range nodes {
		if _, answered := edits[node]; !answered || node == "" {
			return nil, gap(what)
		}
	}
	return edits, nil
}
