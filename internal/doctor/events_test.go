package doctor

import (
	"io/fs"
	"strings"
	"testing"

	"github.com/rpp-project/rpp/central"
	"github.com/rpp-project/rpp/internal/caller"
	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/registry"
)

// edited gives a template with one change.
func edited(t *testing.T, template, from, to string) string {
	t.Helper()
	text, err := fs.ReadFile(central.Files, template)
	if err != nil || !strings.Contains(string(text), from) {
		t.Fatalf("%s lacks %q: %v", template, from, err)
	}
	return strings.NewReplacer("__REPO__", "acme/rpp", "__REF_NAME__", "main").Replace(strings.ReplaceAll(string(text), from, to))
}

func wantWarning(t *testing.T, edit string, found diag.List, want string) {
	t.Helper()
	if found.HasErrors() || len(found) != min(len(want), 1) || want != "" && !strings.Contains(found[0].Message, want) {
		t.Errorf("%q: want the warning %q, got:\n%s", edit, want, found)
	}
}

func TestEventsThatACallerMayLack(t *testing.T) {
	const every, leftOut = `branches: ["**"]`, "leave out the default branch, live/v1.2"
	for _, c := range []struct{ from, to, want string }{
		{every, "", ""},
		{every, "branches: live/v1.2", ""},
		{every, `branches: [main, "live/*"]`, ""},
		{every, `branches: ["**/v[0-9]+.2x?"]`, ""},
		{every, `branches: ["**", "!live/**", "live/v1*"]`, ""},
		{every, `branches-ignore: ["dependabot/**"]`, ""},
		{every, every + "\n    tags: [v1]", ""},
		{every, "branches: [main]", leftOut},
		{every, `branches: ["*"]`, leftOut},
		{every, "branches: [live/v...]", leftOut},
		{every, `branches: ["live/v[1"]`, leftOut},
		{every, `branches: ["**", "!live/**"]`, leftOut},
		{every, `branches-ignore: ["live/**"]`, leftOut},
		{every, "tags-ignore: [v1]", leftOut},
		{every, "paths: [app/**]", "push has the filter paths"},
		{every, "paths-ignore: [docs/**]", "push has the filter paths-ignore"},
		{"types: [submitted, dismissed]", "", ""},
		{"submitted, dismissed", "submitted", "pull_request_review lacks the types dismissed, so the comment"},
		{"self-test:", "other:", "nobody can start the self-test"},
		{", closed]", "]", "pull_request lacks the types closed, so"},
	} {
		text := edited(t, "caller/rpp.yml", c.from, c.to)
		wantWarning(t, c.to, checkCaller(diag.Place{}, text, "live/v1.2", &registry.Pipeline{Repo: "acme/rpp", Ref: "refs/heads/main"}, nil), c.want)
	}
}

func TestEditsOfTheCentralWorkflow(t *testing.T) {
	for _, c := range []struct{ from, to, want string }{
		{"ubuntu-24.04", "[self-hosted, linux]", ""},
		{"\n", "\r\n", ""},
		{"\n      && (", " && (", ""},
		{"'rpp-run-{0}', github.run_id", "'rpp-run-{0}', github.ref", "in its concurrency, so"},
		{"  report:", "  summary:", "in the `if` of job report, so"},
		{"jobs:", "jobs: [", "cannot be compared"},
	} {
		wantWarning(t, c.to, checkCentral(diag.Place{}, edited(t, caller.Path, c.from, c.to)), c.want)
	}
}
