package github

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rpp-project/rpp/internal/gate"
)

func TestOnlyTheVeryPullRequestThatWasSeenIsConfirmed(t *testing.T) {
	const same = `{"data": {"repository": {"defaultBranchRef": {"name": "main"}, "pullRequest": {
		"state": "OPEN", "isDraft": false, "headRefName": "topic", "headRefOid": "head", "baseRefName": "base", "updatedAt": "2026-01-01T00:00:03Z",
		"reviews": {"totalCount": 1, "nodes": [{"state": "APPROVED", "submittedAt": "2026-01-01T00:00:01Z", "commit": {"oid": "approved"}}]},
		"comments": {"totalCount": 1, "nodes": [{"id": "IC_1", "body": "rpp apply", "updatedAt": "2026-01-01T00:00:02Z", "lastEditedAt": null}]}}}}}`
	second := func(n int) time.Time { return time.Date(2026, 1, 1, 0, 0, n, 0, time.UTC) }
	seen := Seen{
		PullRequest: gate.PullRequest{Number: 1, Open: true, Branch: "topic", Head: "head", Base: "base", DefaultBranch: "main", Updated: second(3)},
		Reviews:     []gate.Review{{Verdict: gate.Approved, At: second(1), Commit: "approved"}},
		Comments:    []gate.Comment{{Node: "IC_1", Body: "rpp apply", Updated: second(2)}},
	}
	if confirmed := must(answering(t, same).Confirm(t.Context(), seen)); confirmed == nil || len(confirmed.Edits) != 1 || confirmed.At.IsZero() {
		t.Fatalf("the same answer gives %v", confirmed)
	}
	for _, edit := range [][2]string{
		{`"main"`, `"trunk"`}, {"OPEN", "CLOSED"}, {"OPEN", "MERGED"}, {"false", "true"}, {"topic", "other"}, {`"head"`, `"new"`}, {`"base"`, `"new"`},
		{":03Z", ":04Z"}, {"APPROVED", "DISMISSED"}, {":01Z", ":04Z"}, {`"approved"`, `"new"`}, {`"reviews": {"totalCount": 1`, `"reviews": {"totalCount": 101`},
		{"IC_1", "IC_2"}, {"rpp apply", "rpp plan"}, {":02Z", ":04Z"}, {`"comments": {"totalCount": 1`, `"comments": {"totalCount": 101`},
		{`{"data"`, `{"errors": [{"message": "Timeout"}], "data"`}, {same, `{"data": {"repository": null}}`},
	} {
		if confirmed, _ := answering(t, strings.Replace(same, edit[0], edit[1], 1)).Confirm(t.Context(), seen); confirmed != nil {
			t.Errorf("it is confirmed with %s for %.40s", edit[1], edit[0])
		}
	}
}

func TestOnlyGitHubsYesMeansMerged(t *testing.T) {
	client := answering(t, `{"data": {"repository": {"pull1": {"merged": true}, "pull2": {"merged": false}, "pull3": null}}}`)
	if merged := must(client.MergedAmong(t.Context(), []int{1, 2, 3, 4})); !slices.Equal(merged, []int{1}) {
		t.Errorf("merged: %v", merged)
	}
}
