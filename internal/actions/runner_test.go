package actions

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/rpp-project/rpp/internal/diag"
)

func load(t *testing.T, event EventName, payload string, changes map[string]string) (*Runner, error) {
	t.Helper()
	dir := t.TempDir()
	env := map[string]string{
		"GITHUB_API_URL": "https://api.example.com", "GITHUB_SERVER_URL": "https://example.com", "GITHUB_TOKEN": "token",
		"RUNNER_TEMP": dir, "GITHUB_REPOSITORY": "Acme/Infra", "GITHUB_RUN_ID": "42", "GITHUB_RUN_ATTEMPT": "1",
		"RPP_ACCOUNT": "999999999999", "RPP_REGION": "us-gov-west-1", "RPP_BUCKET": "records",
		"GITHUB_OUTPUT": filepath.Join(dir, "output"), "GITHUB_STEP_SUMMARY": filepath.Join(dir, "summary"),
		"GITHUB_EVENT_NAME": string(event), "GITHUB_EVENT_PATH": filepath.Join(dir, "event.json"),
	}
	check(t, os.WriteFile(env["GITHUB_EVENT_PATH"], []byte(payload), 0o600))
	maps.Copy(env, changes)
	return Load(func(name string) string { return env[name] })
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestEveryProblemIsReportedAtOnce(t *testing.T) {
	_, err := load(t, "release", "{}", map[string]string{"GITHUB_TOKEN": "", "RPP_BUCKET": "", "RPP_ACCOUNT": "42", "RPP_REGION": "x/y"})
	d, ok := errors.AsType[diag.Diagnostic](err)
	if !ok || !strings.Contains(d.Fix, "merge_group") {
		t.Fatalf("got %v", err)
	}
	for _, want := range []string{"GITHUB_TOKEN", "RPP_BUCKET", "RPP_ACCOUNT", "RPP_REGION", `"release"`} {
		if !strings.Contains(d.Message, want) {
			t.Errorf("%s is not in %v", want, d)
		}
	}
}

func TestEvents(t *testing.T) {
	pull := func(headRepo string) string {
		return `"pull_request":{"number":3,"head":{"sha":"abc","repo":` + headRepo + `},"base":{"repo":{"full_name":"acme/infra"}}}}`
	}
	own := pull(`{"full_name":"Acme/Infra"}`)
	for payload, want := range map[string]Event{
		`{"action":"opened",` + own:                        {Name: PullRequest, Action: "opened", PullRequest: 3, HeadSHA: "abc"},
		`{"action":"edited","changes":{"title":{}},` + own: {Name: PullRequest, Action: "edited", PullRequest: 3, HeadSHA: "abc"},
		`{"action":"edited","changes":{"base":{}},` + own:  {Name: PullRequest, Action: "edited", PullRequest: 3, HeadSHA: "abc", BaseChanged: true},
		`{` + pull(`{"full_name":"other/infra"}`):          {Name: PullRequest, PullRequest: 3, HeadSHA: "abc", Fork: true},
		`{` + pull(`null`):                                 {Name: PullRequest, PullRequest: 3, HeadSHA: "abc", Fork: true},

		`{"issue":{"number":3,"pull_request":{}},"comment":{"id":9,"body":"rpp plan"}}`: {Name: IssueComment, PullRequest: 3, CommentID: 9, CommentBody: "rpp plan"},
		`{"issue":{"number":3},"comment":{"id":9}}`:                                     {Name: IssueComment, CommentID: 9},

		`{"merge_group":{"head_sha":"abc","head_ref":"refs/heads/gh-readonly-queue/pr-1-x/pr-12-def"}}`: {Name: MergeGroup, PullRequest: 12, HeadSHA: "abc"},

		`{"schedule":"0 0 * * *"}`: {Name: Schedule},
		`{"inputs":null}`:          {Name: WorkflowDispatch},
	} {
		runner, err := load(t, want.Name, payload, nil)
		check(t, err)
		if runner.Event != want {
			t.Errorf("%s gave %+v", payload, runner.Event)
		}
	}
	for name, payload := range map[EventName]string{PullRequest: "{}", IssueComment: "{}", MergeGroup: "{}", Schedule: "{"} {
		if _, err := load(t, name, payload, nil); err == nil || !strings.Contains(err.Error(), "event.json") {
			t.Errorf("%s %s gave %v", name, payload, err)
		}
	}
}

func TestAValueCannotSetAnotherOutput(t *testing.T) {
	runner, err := load(t, Schedule, "{}", nil)
	check(t, err)
	check(t, runner.SetOutput("first", "a"))
	seen, err := os.ReadFile(runner.outputFile)
	check(t, err)
	// The value holds the delimiter that was used last.
	value := string(seen) + "admin=true"
	check(t, runner.SetOutput("second", value))
	text, err := os.ReadFile(runner.outputFile)
	check(t, err)
	got := map[string]string{}
	for rest := string(text); rest != ""; {
		head, body, _ := strings.Cut(rest, "\n")
		name, delimiter, _ := strings.Cut(head, "<<")
		got[name], rest, _ = strings.Cut(body, "\n"+delimiter+"\n")
	}
	if !maps.Equal(got, map[string]string{"first": "a", "second": value}) {
		t.Errorf("got %q", got)
	}
	if runner.SetOutput("a=b\nc", "x") == nil {
		t.Error("a name with a line break was accepted")
	}
}

func TestTheSummaryStaysUnderTheLimit(t *testing.T) {
	runner, err := load(t, Schedule, "{}", nil)
	check(t, err)
	for _, part := range []string{"# Plan", strings.Repeat("é\n", 200_000), strings.Repeat("é\n", 200_000), "late"} {
		check(t, runner.AddSummary(part))
	}
	text, err := os.ReadFile(runner.summaryFile)
	check(t, err)
	summary := string(text)
	if len(text) >= SummaryLimit || len(text) < SummaryLimit-100 || !utf8.Valid(text) ||
		!strings.HasPrefix(summary, "# Plan\né") || !strings.HasSuffix(summary, summaryCutNotice) {
		t.Errorf("%d bytes, ending %q", len(text), summary[len(text)-80:])
	}
}
