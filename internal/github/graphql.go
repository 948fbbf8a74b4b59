package github

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"
)

// graphQLURL gives the address beside a REST API's. GitHub Enterprise Server has /api/v3 and /api/graphql.
func graphQLURL(apiURL string) string {
	return strings.TrimSuffix(strings.TrimSuffix(apiURL, "/"), "/v3") + "/graphql"
}

// query gives the answer to a GraphQL query, and GitHub's time, which is zero if it gave none.
func query[Data, Variables any](ctx context.Context, c *Client, what, text string, variables Variables) (none Data, at time.Time, _ error) {
	request, err := c.api.NewRequest(ctx, http.MethodPost, c.graphQL, struct {
		Query     string    `json:"query"`
		Variables Variables `json:"variables"`
	}{text, variables})
	if err != nil {
		return none, at, err
	}
	var answer struct {
		Data   Data
		Errors []struct{ Message string }
	}
	response, err := c.api.Do(request, &answer)
	if err != nil {
		return none, at, failed(what, err)
	}
	// GraphQL reports a failure with the status 200, and a null in place of what it could not read.
	if len(answer.Errors) > 0 {
		return none, at, fmt.Errorf("GitHub answered %q when asked to %s", answer.Errors[0].Message, what)
	}
	at, _ = http.ParseTime(response.Header.Get("Date"))
	return answer.Data, at, nil
}
