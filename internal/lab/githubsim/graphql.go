package githubsim

import (
	"encoding/json"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const graphQLPath = "/api/graphql"

var askedIfMerged = regexp.MustCompile(`(\w+): pullRequest\(number: (\d+)\) \{ merged \}`)

// query answers the GraphQL queries that the stand-in knows.
func (s *Server) query(r *http.Request) reply {
	var request struct {
		Query     string
		Variables struct {
			IDs    []string
			Number int
		}
	}
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
		return problem(http.StatusBadRequest, "Problems parsing JSON")
	}
	switch {
	case strings.Contains(request.Query, "nodes(ids: $ids) { ... on IssueComment { id lastEditedAt } }"):
		return s.queryComments(request.Variables.IDs)
	case strings.Contains(request.Query, "pullRequest(number: $number)"):
		return s.queryPull(request.Variables.Number)
	case askedIfMerged.MatchString(request.Query):
		return s.queryMerged(askedIfMerged.FindAllStringSubmatch(request.Query, -1))
	}
	return queryFailed("The lab does not know this query.")
}

func queryFailed(message string) reply { return ok(object{"errors": []object{{"message": message}}}) }

func (s *Server) queryMerged(fields [][]string) reply {
	pulls := object{}
	for _, field := range fields {
		number, _ := strconv.Atoi(field[2])
		p, err := s.pull(number)
		if err != nil {
			return queryFailed(err.Error())
		}
		pulls[field[1]] = object{"merged": p.mergeCommit != ""}
	}
	return ok(object{"data": object{"repository": pulls}})
}

func (s *Server) queryPull(number int) reply {
	p, err := s.pull(number)
	if err != nil {
		return queryFailed(err.Error())
	}
	state := "OPEN"
	if p.mergeCommit != "" {
		state = "MERGED"
	} else if !p.closed.IsZero() {
		state = "CLOSED"
	}
	var reviews, comments []object
	for _, r := range p.reviews {
		if r.verdict != Commented {
			reviews = append(reviews, object{"state": r.verdict, "submittedAt": r.at, "commit": object{"oid": r.commit}})
		}
	}
	for _, c := range s.comments {
		if c.Pull == number {
			comments = append(comments, object{"id": nodeID("IC", c.ID), "body": c.Body, "updatedAt": c.Updated, "lastEditedAt": orNull(c.edited)})
		}
	}
	firstHundred := func(nodes []object) object {
		return object{"totalCount": len(nodes), "nodes": nodes[:min(100, len(nodes))]}
	}
	return ok(object{"data": object{"repository": object{"defaultBranchRef": object{"name": DefaultBranch}, "pullRequest": object{
		"state": state, "isDraft": p.draft, "headRefName": p.branch, "headRefOid": p.head, "baseRefName": p.base, "updatedAt": p.updated,
		"reviews": firstHundred(reviews), "comments": firstHundred(comments),
	}}}})
}

// queryComments says when comments were last edited.
func (s *Server) queryComments(ids []string) reply {
	var nodes, failures []object
	for _, id := range ids {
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
