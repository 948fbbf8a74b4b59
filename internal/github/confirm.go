package github

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rpp-project/rpp/internal/gate"
)

const confirmQuery = `query($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) {
    defaultBranchRef { name }
    pullRequest(number: $number) {
      state isDraft headRefName headRefOid baseRefName updatedAt
      reviews(first: 100, states: [APPROVED, CHANGES_REQUESTED, DISMISSED]) { totalCount nodes { state submittedAt commit { oid } } }
      comments(first: 100) { totalCount nodes { id body updatedAt lastEditedAt } }
    }
  }
}`

// Seen is what a job has read of a pull request.
type Seen struct {
	PullRequest gate.PullRequest
	Reviews     []gate.Review
	Comments    []gate.Comment
}

// Confirmation is GitHub's word that all that was seen still holds.
type Confirmation struct {
	At time.Time
	// Edits is as LastEdits gives it, for every comment.
	Edits map[gate.NodeID]time.Time
}

type connection[T any] struct {
	TotalCount int
	Nodes      []T
}

type reviewNode struct {
	State       string
	SubmittedAt time.Time
	Commit      struct{ OID gate.Commit }
}

type commentNode struct {
	ID                      gate.NodeID
	Body                    string
	UpdatedAt, LastEditedAt time.Time
}

type pullRequestNode struct {
	State, HeadRefName, BaseRefName string
	IsDraft                         bool
	HeadRefOID                      gate.Commit
	UpdatedAt                       time.Time
	Reviews                         connection[reviewNode]
	Comments                        connection[commentNode]
}

// Confirm reads a pull request with its reviews and comments in one call. It gives nil if any differs from what was
// seen, or if there are too many for one call. Every push moves the time of the update, so the pushes are the same too.
func (c *Client) Confirm(ctx context.Context, seen Seen) (*Confirmation, error) {
	if len(seen.Reviews) > pageSize || len(seen.Comments) > pageSize {
		return nil, nil
	}
	type variables struct {
		Owner  string `json:"owner"`
		Name   string `json:"name"`
		Number int    `json:"number"`
	}
	answer, at, err := query[struct {
		Repository struct {
			DefaultBranchRef struct{ Name string }
			PullRequest      pullRequestNode
		}
	}](ctx, c, "read the pull request again", confirmQuery, variables{c.owner, c.name, seen.PullRequest.Number})
	now := answer.Repository.PullRequest
	if err != nil || at.IsZero() || answer.Repository.DefaultBranchRef.Name != seen.PullRequest.DefaultBranch ||
		!now.is(seen.PullRequest) || !now.hasReviews(seen.Reviews) || !now.hasComments(seen.Comments) {
		return nil, err
	}
	confirmation := &Confirmation{At: at, Edits: map[gate.NodeID]time.Time{}}
	for _, comment := range now.Comments.Nodes {
		confirmation.Edits[comment.ID] = comment.LastEditedAt
	}
	return confirmation, nil
}

func (n pullRequestNode) is(pr gate.PullRequest) bool {
	state := "CLOSED"
	if pr.Merged != nil {
		state = "MERGED"
	} else if pr.Open {
		state = "OPEN"
	}
	return n.State == state && n.IsDraft == pr.Draft && n.HeadRefName == pr.Branch && n.HeadRefOID == pr.BranchHead() &&
		n.BaseRefName == pr.Base && n.UpdatedAt.Equal(pr.Updated)
}

func (n pullRequestNode) hasReviews(reviews []gate.Review) bool {
	nodes := slices.SortedStableFunc(slices.Values(n.Reviews.Nodes), func(a, b reviewNode) int { return a.SubmittedAt.Compare(b.SubmittedAt) })
	return n.Reviews.TotalCount == len(reviews) && slices.EqualFunc(nodes, reviews, func(node reviewNode, review gate.Review) bool {
		return verdicts[node.State] == review.Verdict && node.SubmittedAt.Equal(review.At) && node.Commit.OID == review.Commit
	})
}

func (n pullRequestNode) hasComments(comments []gate.Comment) bool {
	return n.Comments.TotalCount == len(comments) && slices.EqualFunc(n.Comments.Nodes, comments, func(node commentNode, comment gate.Comment) bool {
		return node.ID == comment.Node && node.Body == comment.Body && node.UpdatedAt.Equal(comment.Updated)
	})
}

// MergedAmong picks the pull requests that are merged, at one call for a hundred.
func (c *Client) MergedAmong(ctx context.Context, numbers []int) (merged []int, _ error) {
	type variables struct {
		Owner string `json:"owner"`
		Name  string `json:"name"`
	}
	for batch := range slices.Chunk(numbers, pageSize) {
		var fields strings.Builder
		for _, number := range batch {
			fmt.Fprintf(&fields, " pull%d: pullRequest(number: %[1]d) { merged }", number)
		}
		answer, _, err := query[struct {
			Repository map[string]struct{ Merged bool }
		}](ctx, c, "say which pull requests are merged",
			"query($owner: String!, $name: String!) { repository(owner: $owner, name: $name) {"+fields.String()+" } }", variables{c.owner, c.name})
		if err != nil {
			return nil, err
		}
		for _, number := range batch {
			if answer.Repository[fmt.Sprint("pull", number)].Merged {
				merged = append(merged, number)
			}
		}
	}
	return merged, nil
}
