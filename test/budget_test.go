package e2e

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/rpp-project/rpp/internal/lab"
	"github.com/rpp-project/rpp/internal/lab/githubsim"
	"github.com/rpp-project/rpp/internal/lab/traffic"
)

// withinBudget counts the last step's REST calls, the App's included. Git and OIDC draw on no REST rate limit. A
// request for a token is a call, and no write: it changes nothing in the repository.
func (r rig) withinBudget(maxCalls, maxWrites int) {
	r.t.Helper()
	var calls, ofApp, tokens, writes int
	seen := r.LastStep()
	for _, call := range seen.Calls {
		if call.Service != traffic.GitHub {
			continue
		}
		calls++
		if call.Caller == githubsim.AppCaller {
			ofApp++
		}
		if strings.HasSuffix(call.Path, "/access_tokens") {
			tokens++
		} else if call.Method != http.MethodGet {
			writes++
		}
		if call.Status >= http.StatusBadRequest {
			r.t.Errorf("GitHub answered %d to %s %s", call.Status, call.Method, call.Path)
		}
	}
	counts := fmt.Sprintf("%d jobs made %d calls (%d as the App, %d for tokens) and %d writes", len(seen.Jobs), calls, ofApp, tokens, writes)
	r.t.Log(counts)
	if calls > maxCalls || writes > maxWrites || writes == 0 {
		r.t.Errorf("%s; the budget is %d calls and %d writes", counts, maxCalls, maxWrites)
	}
	for _, job := range seen.Jobs {
		if len(job.Summary) > 1<<20 {
			r.t.Errorf("the summary of %.40s has %d bytes", job.Name(), len(job.Summary))
		}
	}
	for _, comment := range seen.Writes {
		if length := utf8.RuneCountInString(comment.Body); length > 65536 {
			r.t.Errorf("a comment has %d characters", length)
		}
	}
}

func TestOneWorkspaceKeepsToItsBudget(t *testing.T) {
	t.Parallel()
	r := start(t, "team acme/app app-dev app-lead"+withGitHubTeam(keyInSecretsManager), lab.Options{})
	for _, step := range []string{"open app-dev queue", "comment app-dev 1 'rpp plan'"} {
		r.do(step, "expect assumed app-plan", "expect status 1 rpp/plan success")
		r.withinBudget(30, 10)
	}
}

// planManyWorkspaces plans one pull request that changes every workspace of 50 GitHub teams.
func planManyWorkspaces(t *testing.T, workspaces, budget int, options lab.Options) {
	t.Helper()
	const teams = 50
	defaults, _, _ := strings.Cut(withGitHubTeam(""), "teams:\n")
	var steps, owners, entries, files strings.Builder
	for team := range teams {
		fmt.Fprintf(&steps, "team acme/team-%d platform-dev team-%[1]d-lead\n", team)
		fmt.Fprintf(&owners, "  team-%d: {github: [acme/team-%[1]d]}\n", team)
		fmt.Fprintf(&files, "-- repo/team-%d/backend.tf --\nterraform {\n  backend \"s3\" {}\n}\n", team)
		fmt.Fprintf(&files, "-- all/team-%d/queue.tf --\nresource \"terraform_data\" \"queue\" {}\n", team)
	}
	for i := range workspaces {
		fmt.Fprintf(&entries, "  service-%d: {team: team-%d, dir: team-%[2]d}\n", i, i%teams)
	}
	r := start(t, fmt.Sprintf("%s%spipeline:\n  github_app: {id: 7, private_key: %q}\nteams:\n%sworkspaces:\n%s%s",
		&steps, defaults, keyInSecretsManager, &owners, &entries, &files), options)
	r.do("open platform-dev all")
	r.withinBudget(budget, 10)
	planned := map[string]bool{}
	for _, session := range r.LastStep().Sessions {
		if strings.HasPrefix(session.RoleName(), "service-") {
			planned[session.Role] = true
		}
	}
	if len(planned) != workspaces {
		t.Errorf("%d of %d workspaces were planned", len(planned), workspaces)
	}
	r.do("expect status 1 rpp/plan success", "expect status 1 rpp/apply pending", "expect comments 1 1")
}

// withInstantEngine puts testdata/instant before Terraform on the PATH of jobs.
func withInstantEngine(t *testing.T) lab.Options {
	t.Helper()
	dir := t.TempDir()
	if output, err := exec.Command("go", "build", "-o", filepath.Join(dir, engineProgram), "./testdata/instant").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return lab.Options{Env: []string{"PATH=" + dir + string(os.PathListSeparator) + os.Getenv("PATH")}}
}

// This has the jobs of the slow test's thousand workspaces. Its budget is lower, so a call for each workspace breaks it.
func TestFiftyTeamsKeepToTheirBudget(t *testing.T) {
	t.Parallel()
	planManyWorkspaces(t, 100, 400, withInstantEngine(t))
}
