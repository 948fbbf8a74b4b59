package github

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/rpp-project/rpp/internal/gate"
)

func serve(t *testing.T, handler http.HandlerFunc) *Client {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	client, err := New(server.URL, "token", "acme/infra")
	if err != nil {
		t.Fatal(err)
	}
	return client
}

func twoPages(next, first, second string, secondStatus int) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.URL.RawQuery, next) {
			w.WriteHeader(secondStatus)
			fmt.Fprint(w, second)
			return
		}
		w.Header().Set("Link", fmt.Sprintf(`<http://%s%s?%s>; rel="next"`, r.Host, r.URL.Path, next))
		fmt.Fprint(w, first)
	}
}

const approval = `[{"user":{"login":"Storage-Lead"},"state":"APPROVED","submitted_at":"2026-01-01T00:00:00Z"}]`

func TestAnObjectionOnALaterPageIsRead(t *testing.T) {
	client := serve(t, twoPages("page=2", approval,
		`[{"user":{"login":"storage-lead"},"state":"CHANGES_REQUESTED","submitted_at":"2026-01-02T00:00:00Z"},{"state":"COMMENTED"}]`, http.StatusOK))
	reviews, err := client.Reviews(t.Context(), 1)
	if err != nil || len(reviews) != 2 || reviews[0].By != reviews[1].By || reviews[1].Verdict != gate.AsksChanges {
		t.Errorf("got %v, %v", reviews, err)
	}
}

func TestAMissingPageIsNoAnswer(t *testing.T) {
	reviews, err := serve(t, twoPages("page=2", approval, `{}`, http.StatusNotFound)).Reviews(t.Context(), 1)
	if err == nil {
		t.Errorf("got %v and no error", reviews)
	}
}

func TestPushesFollowTheCursorToTheCreation(t *testing.T) {
	push := func(kind, before, after string) string {
		return fmt.Sprintf(`{"activity_type":%q,"before":%q,"after":%q,"actor":{"login":"a"},"timestamp":"2026-01-01T00:00:00Z"}`, kind, before, after)
	}
	client := serve(t, twoPages("after=cursor", "["+push("push", "1", "2")+"]",
		"["+push("branch_creation", "0", "1")+","+push("branch_deletion", "9", "0")+"]", http.StatusOK))
	pushes, err := client.PushesTo(t.Context(), gate.PullRequest{Branch: "change", Head: "2"})
	if err != nil || len(gate.Lineage("2", pushes)) != 2 {
		t.Errorf("got %v, %v", pushes, err)
	}
}

func TestAMissingRunHasEndedOnlyIfRunsCanBeRead(t *testing.T) {
	for _, canRead := range []bool{true, false} {
		client := serve(t, func(w http.ResponseWriter, r *http.Request) {
			if !canRead || !strings.HasSuffix(r.URL.Path, "/runs/2") {
				w.WriteHeader(http.StatusNotFound)
			}
			fmt.Fprint(w, `{}`)
		})
		if ended, err := client.RunEnded(t.Context(), 1, 1, 2); ended != canRead || (err == nil) != canRead {
			t.Errorf("with access %v: got %v, %v", canRead, ended, err)
		}
	}
}
