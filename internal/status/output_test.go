package status

import (
	"crypto/sha256"
	"encoding/base64"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/progress"
	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/registry"
)

const hostile = "\"'><img src=x onerror=alert(1)></script>%s\x1b[2J\u009b\u202e\r\n\tforged"

// reportSaying has the text in every place that the registry, a record or a flag can fill.
func reportSaying(text string) Report {
	return Report{
		Filter: Filter{Teams: []string{text}, Repos: []string{text}, Workspaces: []string{text}, States: []string{text}},
		Workspaces: []Workspace{{
			Name: registry.WorkspaceName(text), State: progress.State(text), PullRequest: 1, Commit: gate.Commit(text),
			Repo: registry.Repo(text), Team: registry.TeamName(text), Description: text, Paused: text, Unapplied: []int{2},
			LastApply: &Apply{Exception: gate.Exception(text), Person: registry.Login(text), Approvers: []registry.Login{registry.Login(text)}},
			Lock:      &Lock{PullRequest: 1, Busy: true}, LastDrift: &DriftCheck{Found: Changes},
			EmergencyTeam: registry.TeamName(text),
			Exceptions:    []records.ExceptionUse{{Exception: gate.Exception(text), Person: registry.Login(text), Reason: text}},
		}},
		Unreadable: []Unreadable{{Name: registry.WorkspaceName(text), Reason: text}},
	}
}

func pageSaying(t *testing.T, text string) string {
	var out strings.Builder
	if err := reportSaying(text).WritePage(&out, &url.URL{Scheme: "https", Host: "github.com"}, time.Time{}); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestNoTextAddsMarkupToThePage(t *testing.T) {
	markup := regexp.MustCompile(`[<>"']`)
	page := pageSaying(t, hostile)
	if !slices.Equal(markup.FindAllString(page, -1), markup.FindAllString(pageSaying(t, "plain"), -1)) {
		t.Errorf("got\n%s", page)
	}
	for _, link := range regexp.MustCompile(`href="([^"]*)"`).FindAllStringSubmatch(page, -1) {
		if !strings.HasPrefix(link[1], "https://github.com/") {
			t.Errorf("it links to %s", link[1])
		}
	}
}

func TestThePageRunsOnlyItsOwnScript(t *testing.T) {
	page := pageSaying(t, "plain")
	hash := sha256.Sum256([]byte(regexp.MustCompile(`(?s)<script>(.*)</script>`).FindStringSubmatch(page)[1]))
	if !strings.Contains(page, `"default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-`+base64.StdEncoding.EncodeToString(hash[:])+`'"`) {
		t.Errorf("got\n%s", page)
	}
}

func TestNoTextSteersATerminal(t *testing.T) {
	var out strings.Builder
	if err := reportSaying(hostile).WriteText(&out); err != nil {
		t.Fatal(err)
	}
	if text := out.String(); strings.Count(text, "\n") != 8 || strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }) {
		t.Errorf("got %q", text)
	}
}

func TestThePageExplainsEveryState(t *testing.T) {
	for _, state := range progress.States {
		if meanings[state] == "" || !strings.Contains(styles, "."+string(state)+" {") {
			t.Errorf("%s has no meaning, or no colour", state)
		}
	}
}
