package render

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/rpp-project/rpp/internal/change"
	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/plaintext"
	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/registry"
)

func TestADriftIssueKeepsTextAsText(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 500 {
		text := func() string { return hostile(random) }
		drift := Drift{Workspace: &registry.Workspace{Name: "app", Dir: text()}, Links: links, Result: &records.DriftResult{
			Outcome: records.Drifted, Excerpt: text(), Cut: random.IntN(2) == 0, Failure: text(),
			Findings: diag.List{{Message: text(), Fix: text(), Place: diag.Place{File: text()}}},
			Summary:  change.Summary{Resources: []change.Resource{{Address: text(), Action: registry.Delete}}},
		}}
		for _, markdown := range []string{drift.Issue([]registry.Login{registry.Login(text())}, CommentLimit), drift.Summary(text(), CommentLimit) + "End."} {
			if found := escapes(t, markdown); found != "" {
				t.Fatalf("users' text made %s in:\n%s", found, markdown)
			}
		}
	}
}

func TestADriftIssueFits(t *testing.T) {
	result := &records.DriftResult{Outcome: records.Drifted}
	var owners []registry.Login
	for i := range 10_000 {
		result.Summary.Resources = append(result.Summary.Resources, change.Resource{Address: fmt.Sprint("aws_sqs_queue.q", i), Action: registry.Update})
		owners = append(owners, registry.Login(fmt.Sprint("owner-", i)))
	}
	result.Summary.Resources[9_999].Action = registry.Delete
	for _, size := range []int{CommentLimit - 100, 10 * CommentLimit} {
		result.Excerpt, result.Cut = plaintext.Head(strings.Repeat("  ~ name\n", size/9), CommentLimit)
		body := Drift{Workspace: &registry.Workspace{Name: "app"}, Result: result, Links: links}.Issue(owners, CommentLimit)
		if len(body) > CommentLimit || strings.Count(body, "@") != maxMentions || !strings.Contains(body, "- destroy aws_sqs_queue.q9999") {
			t.Errorf("an issue of %d bytes:\n%.2000s", len(body), body)
		}
	}
}
