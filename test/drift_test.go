package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rpp-project/rpp/internal/audit"
	"github.com/rpp-project/rpp/internal/lab"
	"github.com/rpp-project/rpp/internal/lab/githubsim"
	"github.com/rpp-project/rpp/internal/lab/traffic"
)

const driftFiles = `
-- renamed/app/queue.tf --
resource "terraform_data" "queue" { input = "refunds" }
-- topic/app/topic.tf --
variable "password" {
  default   = "hunter2-hunter2"
  sensitive = true
}
resource "terraform_data" "topic" { input = [var.password, "copy: ${nonsensitive(var.password)}"] }
-- broken/app/broken.tf --
resource "terraform_data" "broken" { input = var.missing }
-- stolen/dns/backend.tf --
terraform {
  backend "s3" { key = "app.tfstate" }
}
`

// wantWrites plays a scheduled run, and counts its writes to GitHub.
func (r rig) wantWrites(want int) {
	r.t.Helper()
	r.do("schedule")
	writes := 0
	for _, call := range r.LastStep().Calls {
		if call.Service == traffic.GitHub && call.Method != http.MethodGet && call.Caller != githubsim.AppCaller {
			writes++
		}
	}
	if writes != want {
		r.fatalf("the run made %d writes, want %d", writes, want)
	}
}

func (r rig) wantExit(job string, want int, parts ...string) {
	r.t.Helper()
	ended := r.job(job)
	if ended.Exit != want {
		r.fatalf("%s ended with %d, want %d", job, ended.Exit, want)
	}
	contains(r.t, "the output of "+job, ended.Log+ended.Summary, parts...)
}

func TestADriftIssueChangesOnlyWithTheDrift(t *testing.T) {
	t.Parallel()
	r := start(t, "land app-dev queue"+driftFiles, lab.Options{})
	r.wantWrites(1)
	r.wantExit("plan app", 0, "terraform_data.queue")
	for _, session := range r.LastStep().Sessions {
		if session.RoleName() == "app-plan" && session.SourceIdentity != "app,pr0@acme-admin" {
			t.Errorf("the buckets' policies would not know the source identity %q", session.SourceIdentity)
		}
	}
	r.do("land dns-dev topic")
	r.wantWrites(2) // Another resource: an edit and a comment.
	r.do("expect issue app '2 to add'", "expect issue app 'copy: '", "! expect printed hunter2", "land app-dev renamed")
	r.wantWrites(1) // Another value: an edit.
	r.do("expect issue app refunds")
	check(t, r.GitHub.Land(t.Context(), "app-dev", githubsim.Change{Message: "Unrelated", Files: []githubsim.File{{Path: "README.md"}}}))
	r.wantWrites(0)

	r.do("land app-dev broken", "land dns-dev stolen")
	r.wantWrites(3)
	r.wantExit("plan app", 1)
	r.do("expect issues 2", "expect issue app 'Drift check failed'", "expect issue app 'undeclared input variable'",
		"expect issue dns 'the state of app'", "! expect assumed dns-plan")
	r.wantWrites(0)

	plans, err := r.AWS.Objects(lab.RecordsBucket, "plans/")
	if check(t, err); len(plans) > 0 {
		t.Errorf("a drift run stored %s", plans[0].Key)
	}
}

func TestOnlyRPPsOwnDriftIssuesCount(t *testing.T) {
	t.Parallel()
	withoutApp := strings.Replace(string(parse(t, "base", base).Files.Folder("central")[0].Data), "  app: {team: app, dir: app}\n", "", 1)
	r := start(t, "land app-dev queue\nschedule\n"+"-- less/registry.yaml --\n"+withoutApp, lab.Options{})
	first := r.GitHub.Issues()[0]
	for _, user := range []string{"outsider", githubsim.ActionsBot} {
		r.GitHub.OpenIssue(user, first.Title, first.Body)
	}
	check(t, r.GitHub.SetIssueOpen(first.Number, false))
	r.wantWrites(1)
	r.wantExit("report", 0, "Issue #4 is new")

	check(t, r.GitHub.SetIssueOpen(first.Number, true))
	r.wantWrites(1)
	r.do("expect issues 1", "expect printed 'has another issue, #1.'", "publish less")
	r.wantWrites(1)
	r.do("expect issues 0", "expect printed 'no longer a workspace'")
	if issues := r.GitHub.Issues(); !issues[1].Open() || !issues[2].Open() {
		t.Error("rpp closed an issue that is not its own")
	}
}

func TestDriftIsCheckedOnlyFromTheDefaultBranch(t *testing.T) {
	t.Parallel()
	r := start(t, "hold\nopen outsider queue\ndrop\ndispatch outsider change-1\n! expect assumed app-plan", lab.Options{})
	r.wantExit("route", 1, "only from the default branch")
	fromBranch, err := r.GitHub.Dispatch("outsider", "change-1")
	check(t, err)
	for _, call := range []struct {
		event githubsim.Event
		kind  lab.JobKind
		says  string
	}{
		{fromBranch, lab.Plan, "only from the default branch"},
		{fromBranch, lab.Report, "only from the default branch"},
		{r.GitHub.Schedule(), lab.Plan, "route job did not finish"},
		{r.GitHub.Schedule(), lab.Apply, "concerns no pull request"},
	} {
		check(t, r.CallOn(t.Context(), call.event, call.kind, "app"))
		r.wantExit(r.LastStep().Jobs[0].Name(), 1, call.says)
		r.do("! expect assumed app-")
	}

	// A repeated run names an old commit, and this one names another branch's.
	stale := r.GitHub.Schedule()
	stale.Commit = fromBranch.Commit
	check(t, r.Trigger(t.Context(), stale))
	r.do("expect assumed app-plan", "expect issues 0")
}

// duringDrift plays a scheduled run, and acts once when its plan of app first reads the state.
func (r rig) duringDrift(act func()) {
	r.t.Helper()
	var once sync.Once
	r.Traffic.Intercept(func(call traffic.Call) int {
		if strings.Contains(call.Caller, "app.pr0@") {
			once.Do(act)
		}
		return 0
	})
	defer r.Traffic.Intercept(nil)
	r.do("schedule")
}

func TestDriftSetsAsideWhatChangedDuringThePlan(t *testing.T) {
	t.Parallel()
	r := start(t, "open app-dev queue\nreview app-lead 1 approve"+driftFiles, lab.Options{})
	r.duringDrift(func() {
		for _, step := range []string{"comment app-dev 1 'rpp apply'", "merge 1"} {
			if err := r.Do(t.Context(), step); err != nil {
				t.Error(err)
			}
		}
	})
	r.do("expect state app terraform_data.queue", "expect issues 0", "expect printed 'took it during the run'", "land app-dev topic")

	r.duringDrift(func() {
		if err := r.GitHub.Land(t.Context(), "app-dev", githubsim.Change{Message: "Revert", Removed: []string{"app/topic.tf"}}); err != nil {
			t.Error(err)
		}
	})
	r.do("expect issues 0", "expect printed 'code changed during the run'")
	if summary := r.auditWords("--kind drift"); strings.Contains(summary, "had drifted") {
		t.Errorf("the audit counts a verdict that was set aside: %s", summary)
	}
}

func TestAnAbandonedApplyIsDriftAndALostJobIsNoVerdict(t *testing.T) {
	t.Parallel()
	r := start(t, "open app-dev queue\nreview app-lead 1 approve\ncomment app-dev 1 'rpp apply'\nclose 1\nschedule\nexpect issue app '1 to destroy'", lab.Options{})
	contains(t, "the table", r.auditWords("--kind drift"), "drift drifted acme/infra app app acme-admin - planned +0 ~0 -1",
		"drift clean acme/infra dns", "had drifted when last checked: 1. Whose last check failed: 0.")
	contains(t, "the CSV", r.auditWords("--format csv"), ",drift,drifted,acme/infra,0,app,app,acme-admin,,0,0,1,false,")
	contains(t, "the page", r.auditWords("--format html"), "<h2>Drift</h2>")
	var report audit.Report
	check(t, json.Unmarshal([]byte(r.auditWords("--format json")), &report))
	if len(report.Drift) != 1 || report.Drift[0].Workspace != "app" || len(report.Drift[0].Roles) != 2 {
		t.Errorf("want app's drift, with both roles, got %+v", report.Drift)
	}

	r.duringDrift(func() { _ = r.Kill() })
	r.wantExit("report", 1, "no result for 1 workspace")
	r.do("expect issue app '1 to destroy'", "fail /pulls 403", "schedule", "! expect assumed app-plan", "heal", "fail /issues 403", "schedule")
	r.wantExit("report", 1, "list the issues")
	r.do("expect issues 1")
}

func TestDriftInAPublicRepositoryOrOneWithNoIssues(t *testing.T) {
	t.Parallel()
	r := start(t, "land app-dev queue"+driftFiles, lab.Options{})
	r.GitHub.Configure(githubsim.Settings{Public: true, IssuesOff: true})
	r.wantWrites(0)
	r.wantExit("report", 1, "issues turned off", "`app`: drifted")
	r.GitHub.Configure(githubsim.Settings{Public: true})
	r.do("schedule", "expect issue app '1 to add'", "! expect printed terraform_data", "! expect printed orders",
		"land app-dev broken", "land dns-dev stolen", "schedule", "expect issues 2", "! expect printed undeclared", "! expect printed app.tfstate")
}

func TestDriftMentionsTheMembersOfAGitHubTeam(t *testing.T) {
	t.Parallel()
	r := start(t, "land app-dev queue\nschedule\nexpect issues 1"+withGitHubTeam(keyInSecretsManager), lab.Options{})
	r.wantExit("report", 0, "team app cannot be read")
	r.do("team acme/app newcomer")
	r.wantWrites(1)
	r.do("expect issue app @newcomer")
}

func TestDriftWithoutCode(t *testing.T) {
	t.Parallel()
	r := start(t, "open app-dev queue\nreview app-lead 1 approve\ncomment app-dev 1 'rpp apply'\nmerge 1", lab.Options{})
	check(t, r.GitHub.Land(t.Context(), "app-dev", githubsim.Change{Message: "Remove", Removed: []string{"app", "dns/backend.tf"}, Files: []githubsim.File{{Path: "dns/README.md"}}}))
	r.do("schedule", "expect issues 1", "expect issue app 'holds 1 resource'")
}

// spendIssues records that an earlier run of this hour wrote to so many issues, which are now closed.
func (r rig) spendIssues(count int) {
	r.t.Helper()
	for i := range count {
		check(r.t, r.AWS.Put(lab.RecordsBucket, fmt.Sprintf("issues/acme/infra/app/%d.earlier.json", 1000+i), nil))
	}
}

func TestAnIssueOutlivesTheJobThatOpenedIt(t *testing.T) {
	t.Parallel()
	r := start(t, "land app-dev queue", lab.Options{})
	r.Traffic.Intercept(func(call traffic.Call) int {
		if call.Method == http.MethodPut && strings.Contains(call.Path, "/issues/acme/infra/app/1.") {
			_ = r.Kill()
			return http.StatusServiceUnavailable
		}
		return 0
	})
	r.do("schedule", "expect issues 1", "! expect printed 'is new'")
	r.Traffic.Intercept(nil)
	r.wantWrites(1)
	r.do("expect issues 1", "expect printed 'Issue #1 is updated'")
	r.wantWrites(0)

	check(t, r.GitHub.EditIssue(1, r.GitHub.Issues()[0].Body+"\r\n"))
	r.wantWrites(0)
	check(t, r.GitHub.EditIssue(1, "All is well."))
	r.wantWrites(1)
	r.do("expect issues 1", "expect issue app terraform_data.queue")
}

func TestDriftSkipsWhatReadsAHeldWorkspace(t *testing.T) {
	t.Parallel()
	for _, fields := range []string{"depends_on: [DNS]", "allow: {read_state: [DNS]}"} {
		r := start(t, applyDNS+"land app-dev queue\nschedule\n"+registryWith(fields), lab.Options{})
		r.wantExit("report", 0, "`app`: skipped. Pull request #1 holds its upstream, dns.")
		r.do("! expect assumed app-plan", "expect issues 0", "close 1", "schedule", "expect issue app '1 to add'")
	}
}

func TestDriftLeavesIssuesForTheNextRun(t *testing.T) {
	t.Parallel()
	r := start(t, "land app-dev queue\nland dns-dev zone", lab.Options{})
	r.spendIssues(199)
	r.wantWrites(1)
	r.wantExit("report", 0, "1 issue left for the next run", "`app`: drifted. Its issue is left")
	r.wantWrites(0)
	r.Wait(time.Hour)
	r.wantWrites(1)
	r.do("expect issues 2")
}
