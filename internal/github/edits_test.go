package github

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/rpp-project/rpp/internal/gate"
)

func answering(t *testing.T, body string) *Client {
	t.Helper()
	return serve(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, body) })
}

func TestOnlyAWholeAnswerSaysThatACommentWasNeverEdited(t *testing.T) {
	edits, err := answering(t, `{"data":{"nodes":[{"id":"a","lastEditedAt":null},{"id":"b","lastEditedAt":"2026-01-01T00:00:00Z"}]}}`).
		LastEdits(t.Context(), "a", "b")
	if err != nil || !edits["a"].IsZero() || edits["b"].Year() != 2026 {
		t.Errorf("got %v, %v", edits, err)
	}
	for _, body := range []string{
		``, `{}`, `{"data":{"nodes":[null]}}`, `{"data":{"nodes":[{"id":"b"}]}}`,
		`{"data":{"nodes":[{"id":"a","lastEditedAt":null}]},"errors":[{"message":"Something went wrong"}]}`,
	} {
		if edits, err := answering(t, body).LastEdits(t.Context(), "a"); err == nil {
			t.Errorf("%s was read as %v", body, edits)
		}
	}
}

func TestTheAddressesOfEachKindOfServer(t *testing.T) {
	for rest, want := range map[string]string{
		"https://api.github.com":          "https://api.github.com/graphql",
		"https://api.acme.ghe.com":        "https://api.acme.ghe.com/graphql",
		"https://git.example.com/api/v3/": "https://git.example.com/api/graphql",
	} {
		if got := graphQLURL(rest); got != want {
			t.Errorf("%s: got %s", rest, got)
		}
		client, err := New(rest, "token", "acme/infra")
		if err != nil {
			t.Fatal(err)
		}
		request, err := client.api.NewRequest(t.Context(), http.MethodGet, "repos", nil)
		if err != nil || request.URL.String() != strings.TrimSuffix(rest, "/")+"/repos" {
			t.Errorf("%s: REST goes to %v (%v)", rest, request, err)
		}
	}
}

func TestABotIsWhatGitHubCallsOne(t *testing.T) {
	for account, want := range map[string]string{
		`{"login":"Copilot","type":"Bot"}`:       "copilot[bot]",
		`{"login":"renovate[bot]","type":"Bot"}`: "renovate[bot]",
		`{"login":"Robot","type":"User"}`:        "robot",
	} {
		client := answering(t, fmt.Sprintf(`[{"user":%s,"actor":%[1]s,"state":"APPROVED","activity_type":"branch_creation","after":"head"}]`, account))
		comments, _ := client.Comments(t.Context(), 1)
		reviews, _ := client.Reviews(t.Context(), 1)
		pushes, _ := client.PushesTo(t.Context(), gate.PullRequest{Branch: "change", Head: "head"})
		if len(comments) != 1 || len(reviews) != 1 || len(pushes) != 1 ||
			string(comments[0].By) != want || string(reviews[0].By) != want || string(pushes[0].By) != want {
			t.Errorf("%s: got %v, %v and %v", account, comments, reviews, pushes)
		}
	}
}
