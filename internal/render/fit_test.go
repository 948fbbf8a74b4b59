package render

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/rpp-project/rpp/internal/change"
	"github.com/rpp-project/rpp/internal/progress"
	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/registry"
)

func TestEscapesGoAndTheUnseenIsSpeltOut(t *testing.T) {
	for text, want := range map[string]string{
		"\x1b[1;38;5;9mred\x1b(B\x1b[m":                 "red",
		"\x1b[2K\x1b[?25lstep\x1b[1A\x1b7":              "step",
		"\x1b]8;;https://a.example\x1b\\doc\x1b]8;;\a.": "doc.",
		"\x1b]0;left open\nnext\a":                      "0;left open\nnext\\u0007",
		"a\u202eb\u00a0c\u200bd\u3164\U000e0041":        `a\u202eb\u00a0c\u200bd\u3164\U000e0041`,
		"héllo\t障害\u3000⚠\ufe0f\r\n":                    "héllo\t障害\u3000⚠\ufe0f\n",
	} {
		if got := visible(text); got != want {
			t.Errorf("%q gave %q, want %q", text, got, want)
		}
	}
}

func TestALongErrorKeepsBothEnds(t *testing.T) {
	for _, filler := range []string{"a line\n", "あ", "\x1b[32m50%\x1b[0m\r", "\u200b"} {
		long := "what-failed " + strings.Repeat(filler, 40_000) + " \x1b[31mthe-cause\x1b[0m"
		workspace := WorkspaceStatus{Workspace: workspace("storage-prod"), Stage: progress.PlanFailed, Result: &records.Result{Failure: long}}
		comment, _ := Comment(PullRequestStatus{Workspaces: []WorkspaceStatus{workspace}}, CommentLimit, "")
		reply, _ := Reply{Registry: &registry.Registry{}, Attempts: []records.Attempt{{Workspace: "a", Outcome: records.ApplyFailed, Failure: long}}}.Text(CommentLimit)
		issue := Drift{Workspace: workspace.Workspace, Result: &records.DriftResult{Failure: long}}.Issue(nil, CommentLimit)
		for place, text := range map[string]string{
			"comment": comment, "reply": reply, "issue": issue, "summary": PlanSummary(workspace.Result, "", CommentLimit, ""), "finding": prose(long),
		} {
			if !strings.Contains(text, "what-failed") || !strings.Contains(text, "the-cause") || strings.Contains(text, "[31m") ||
				len(text) > CommentLimit || !utf8.ValidString(text) {
				t.Errorf("%q in the %s: %d bytes, ending in %q", filler, place, len(text), text[max(0, len(text)-300):])
			}
		}
	}
}

func TestAPlanTooLongToShowStillListsItsActions(t *testing.T) {
	workspace := planned("storage-prod", strings.Repeat("a line\n", CommentLimit), change.Resource{Address: "aws_vpc.main", Action: registry.Create})
	workspace.Result.Summary.Invocations = []string{"action.aws_lambda_invoke.warm"}
	text, _ := Comment(PullRequestStatus{Workspaces: []WorkspaceStatus{workspace}}, CommentLimit, "")
	if !strings.Contains(text, "! invoke  action.aws_lambda_invoke.warm\n") || !strings.Contains(text, "Planned: 1 to invoke") {
		t.Error(text)
	}
}
