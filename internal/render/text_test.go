package render

import (
	"bytes"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	markdownhtml "github.com/yuin/goldmark/renderer/html"
	"golang.org/x/net/html"

	"github.com/rpp-project/rpp/internal/change"
	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/registry"
)

var hostilePieces = []string{
	"`", "``", "```", "````", "\n```\n", "~~~", "\n", "\r", "\r\n", "\n\n", " ", "\t", "\\", "|", "(", ")", ".", "x", "\u202e", "\u2028",
	"@victim", "<img src=x>", "</details>", "<!--", Marker, "[link](https://evil.example)", "https://evil.example", "www.evil.example",
	"![i](https://evil.example)", "&#64;victim", "\n# heading\n", "\n---\n", strings.Repeat("`", 90),
}

func hostile(random *rand.Rand) string {
	var text strings.Builder
	for range 1 + random.IntN(8) {
		text.WriteString(hostilePieces[random.IntN(len(hostilePieces))])
	}
	return text.String()
}

// escapes renders Markdown, and names the first thing in it that only the hostile pieces could have made.
func escapes(t *testing.T, markdown string) string {
	t.Helper()
	var page bytes.Buffer
	gfm := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(markdownhtml.WithUnsafe()))
	if err := gfm.Convert([]byte(strings.TrimPrefix(markdown, Marker)), &page); err != nil {
		t.Fatal(err)
	}
	inCode, folds, last := 0, 0, ""
	tokens := html.NewTokenizer(&page)
	for tokens.Next() != html.ErrorToken {
		switch token := tokens.Token(); {
		case token.Type == html.CommentToken:
			return "an HTML comment"
		case token.Type == html.TextToken && inCode == 0 && strings.Contains(token.Data, "@victim"):
			return "a mention"
		case token.Type == html.EndTagToken:
			last = token.Data
			inCode -= map[string]int{"code": 1}[last]
			folds -= map[string]int{"details": 1}[last]
		case token.Type == html.StartTagToken:
			inCode += map[string]int{"code": 1}[token.Data]
			folds += map[string]int{"details": 1}[token.Data]
			if strings.Contains(token.String(), "evil") || token.Data == "img" || token.Data == "h1" || token.Data == "h2" {
				return token.String()
			}
		}
	}
	if folds != 0 || last != "p" {
		return "an unbalanced fold or fence"
	}
	return ""
}

func TestUsersTextStaysText(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 1500 {
		text := func() string { return hostile(random) }
		refusals := gate.Refusals{{Code: gate.WrongBase, Reason: "The base is `" + text() + "`.", Details: []string{text()}, Next: text()}}
		workspace := planned("storage-prod", text(), change.Resource{Address: text(), Action: registry.Delete})
		workspace.Reasons, workspace.Next, workspace.Refusals = []string{text()}, []string{text()}, refusals
		workspace.Result.Failure, workspace.Result.Cut = text(), random.IntN(2) == 0
		workspace.Result.Findings = diag.List{{Message: text(), Fix: text(), Snippet: text(), Rule: text(), Place: diag.Place{File: text()}}}
		comment, _ := Comment(PullRequestStatus{Repo: "acme/infra", Workspaces: []WorkspaceStatus{workspace}, Unregistered: []string{text()}, Links: links}, CommentLimit, "")
		reply, _ := Reply{Registry: &registry.Registry{}, Links: links, Attempts: []records.Attempt{
			{Outcome: records.Refused, Refusals: refusals},
			{Outcome: records.Skipped, Note: text()},
			{Workspace: "a", Outcome: records.Started, Failure: text(), Summary: change.Summary{Resources: []change.Resource{{Address: text(), Action: registry.Create}}}},
		}}.Text(CommentLimit)
		summary := PlanSummary(workspace.Result, text(), CommentLimit, "") + "End."
		for _, markdown := range []string{comment, reply, summary} {
			if found := escapes(t, markdown); found != "" {
				t.Fatalf("users' text made %s in:\n%s", found, markdown)
			}
		}
		if strings.HasPrefix(reply, Marker) {
			t.Fatalf("a reply passes for the plan comment:\n%s", reply)
		}
	}
}
