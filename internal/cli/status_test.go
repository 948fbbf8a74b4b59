package cli

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rpp-project/rpp/internal/progress"
	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/status"
)

const statusRegistry = "version: 1\n" + registryPipeline + `
defaults:
  repo: acme/infra
  team: app
  state: {bucket: acme-tfstate, key: "{name}.tfstate", region: us-east-1, kms_key: alias/state}
  roles: {plan: "arn:aws:iam::111111111111:role/{name}-plan", apply: "arn:aws:iam::111111111111:role/{name}-apply"}
teams: {app: {members: [app-dev, app-lead]}, dns: {members: [dns-dev, dns-lead]}}
workspaces:
  app: {dir: app}
  dns: {dir: dns, team: dns, repo: acme/edge, paused: Moving the zone}
`

var statusTime = time.Date(2026, 3, 2, 9, 30, 0, 0, time.UTC)

// estate is a registry and its records. Calls are counted, and the answer to some can be replaced.
type estate struct {
	*auditBucket
	path  string
	reg   *registry.Registry
	store *records.Store
	calls atomic.Int64
	fail  atomic.Pointer[failingCalls]
}

// failingCalls are those whose address has some text in it.
type failingCalls struct {
	text, code string
	status     int
}

func newEstate(t *testing.T) *estate {
	e := &estate{auditBucket: newAuditBucket(t), path: filepath.Join(t.TempDir(), "registry.yaml")}
	bucket, err := url.Parse(os.Getenv("AWS_ENDPOINT_URL"))
	e.must(err)
	proxy := httputil.NewSingleHostReverseProxy(bucket)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		e.calls.Add(1)
		if f := e.fail.Load(); f != nil && strings.Contains(r.URL.Path+r.URL.Query().Get("prefix"), f.text) {
			http.Error(w, "<Error><Code>"+f.code+"</Code></Error>", f.status)
			return
		}
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	t.Setenv("AWS_ENDPOINT_URL_S3", server.URL)
	t.Setenv("GITHUB_SERVER_URL", "")
	e.must(os.WriteFile(e.path, []byte(statusRegistry), 0o600))
	reg, found := registry.Load(e.path)
	if e.reg = reg; reg == nil {
		t.Fatal(found)
	}
	e.store, err = records.OpenAsUser(t.Context(), "us-east-1", "records")
	e.must(err)
	return e
}

func (e *estate) must(err error) {
	e.t.Helper()
	if err != nil {
		e.t.Fatal(err)
	}
}

func (e *estate) infra() *records.Repo { return e.store.Repo("acme/infra") }

func (e *estate) setLive(live records.Live) {
	_, err := e.infra().SwapLive(e.t.Context(), e.reg.Find("app").State, records.StoredLive{}, live)
	e.must(err)
}

func (e *estate) setLock(name registry.WorkspaceName, lock records.Lock) {
	_, err := e.infra().SwapLock(e.t.Context(), name, records.LockVersion{}, lock)
	e.must(err)
}

func (e *estate) compare(comparison records.Comparison) {
	e.must(e.infra().SaveComparison(e.t.Context(), e.reg.Find("app").State, comparison))
}

func (e *estate) status(args string, want int) (stdout, stderr string) {
	e.t.Helper()
	var out, errs strings.Builder
	if got := Main(append([]string{"status", "--registry", e.path}, strings.Fields(args)...), &out, &errs); got != want {
		e.t.Errorf("%s: want status %d, got %d:\n%s%s", args, want, got, &out, &errs)
	}
	return out.String(), errs.String()
}

func (e *estate) report(args string) (report status.Report, text string) {
	e.t.Helper()
	text, _ = e.status(args+" --format json", exitGood)
	e.must(json.Unmarshal([]byte(text), &report))
	return report, text
}

func liveOf(outcome records.Outcome) records.Live {
	return records.Live{
		Attempt: "a", Outcome: outcome, Workspace: "app", PullRequest: 7, Commit: "0123456789abcdef", Time: statusTime,
		Person: "app-dev", Approvers: []registry.Login{"app-lead"}, Run: records.Run{ID: 41, Attempt: 2},
	}
}

func TestStatusGivesOneStateAndOnlyALockThatIsHeld(t *testing.T) {
	applied, failed, merged := liveOf(records.Applied), liveOf(records.ApplyFailed), liveOf(records.ApplyFailed)
	merged.Merged = true
	held, busy := records.Lock{PullRequest: 7}, records.Lock{PullRequest: 8, Busy: true}
	for name, c := range map[string]struct {
		live     records.Live
		compared progress.State
		lock     records.Lock
		want     progress.State
		holder   int
	}{
		"nothing":                    {want: progress.Unknown},
		"an earlier release's lock":  {lock: held, want: progress.Unknown, holder: 7},
		"applied":                    {live: applied, lock: held, want: progress.Ahead, holder: 7},
		"unlocked":                   {live: applied, lock: records.Lock{FreedFrom: 7}, want: progress.Ahead},
		"merged":                     {live: applied, compared: progress.Current, lock: held, want: progress.Current},
		"another apply begins":       {live: applied, compared: progress.Current, lock: busy, want: progress.Current, holder: 8},
		"closed":                     {live: applied, compared: progress.Abandoned, lock: held, want: progress.Abandoned},
		"pushed":                     {live: applied, compared: progress.Behind, lock: held, want: progress.Behind},
		"drifted":                    {live: applied, compared: progress.Drifted, lock: held, want: progress.Drifted},
		"failed":                     {live: failed, lock: held, want: progress.LastApplyFailed, holder: 7},
		"failed after the merge":     {live: merged, lock: held, want: progress.LastApplyFailed},
		"failed, with nothing to do": {live: failed, compared: progress.Current, lock: held, want: progress.Current},
		"killed":                     {live: liveOf(records.Started), lock: busy, want: progress.LastApplyFailed, holder: 8},
	} {
		t.Run(name, func(t *testing.T) {
			e := newEstate(t)
			e.setLive(c.live)
			e.setLock("app", c.lock)
			if c.compared != "" {
				e.compare(records.Comparison{Time: statusTime, Live: c.live.Version(), State: c.compared, LastDrift: records.DriftCheck{Outcome: records.Drifted}})
			}
			report, text := e.report("--workspace app")
			for _, state := range progress.States {
				if strings.Contains(text, fmt.Sprintf("%q", state)) != (state == c.want) {
					t.Errorf("want %s alone, and it is wrong about %s:\n%s", c.want, state, text)
				}
			}
			if lock := report.Workspaces[0].Lock; (lock != nil) != (c.holder != 0) || lock != nil && lock.PullRequest != c.holder {
				t.Errorf("want the holder %d, got %+v", c.holder, lock)
			}
		})
	}
}

func TestStatusFollowsALockThroughARename(t *testing.T) {
	for holder, follows := range map[int]bool{7: true, 9: false} {
		e, live := newEstate(t), liveOf(records.Applied)
		live.Workspace = "app-old"
		e.setLive(live)
		e.setLock("app-old", records.Lock{PullRequest: holder})
		if report, text := e.report("--workspace app"); (report.Workspaces[0].Lock != nil) != follows {
			t.Errorf("with the old name held by #%d:\n%s", holder, text)
		}
	}
}

func TestStatusReadsTheSameHoweverLongTheHistory(t *testing.T) {
	e, live := newEstate(t), liveOf(records.Applied)
	e.setLive(live)
	drift := records.DriftCheck{Outcome: records.Drifted, Time: statusTime.Add(time.Hour), Run: records.Run{ID: 50, Attempt: 1}}
	for i := range 30 {
		e.compare(records.Comparison{Time: statusTime.Add(time.Duration(i) * time.Minute), Live: live.Version(), State: progress.Current})
	}
	e.compare(records.Comparison{Time: drift.Time, Live: live.Version(), State: progress.Behind, Unapplied: []int{11, 12}, LastDrift: drift})
	e.calls.Store(0)
	out, _ := e.status("", exitGood)
	if calls := e.calls.Load(); calls != 4+3 {
		t.Errorf("it made %d calls", calls)
	}
	const want = "app behind acme/infra 2026-03-02 09:30 #7 0123456 app-dev app-lead - 2026-03-02 10:30 changes #11 #12 - " +
		"dns unknown acme/edge - - - - - - Moving the zone 2 workspaces: 1 behind, 1 unknown."
	if !strings.HasSuffix(strings.Join(strings.Fields(out), " "), want) {
		t.Errorf("got\n%s", out)
	}
	t.Setenv("GITHUB_SERVER_URL", "https://git.example.com/")
	out, _ = e.status("--format html", exitGood)
	for _, page := range []string{"pull/7", "pull/12", "commit/0123456789abcdef", "actions/runs/41/attempts/2", "actions/runs/50/attempts/1"} {
		if !strings.Contains(out, `href="https://git.example.com/acme/infra/`+page+`"`) {
			t.Errorf("the page has no link to %s", page)
		}
	}
}

func TestStatusForgetsUnappliedMergesAfterALaterApply(t *testing.T) {
	e := newEstate(t)
	e.compare(records.Comparison{Time: statusTime, State: progress.Behind, Unapplied: []int{3}, LastDrift: records.DriftCheck{Outcome: records.NoDrift}})
	e.setLive(liveOf(records.Applied))
	report, text := e.report("--workspace app")
	if w := report.Workspaces[0]; w.State != progress.Ahead || w.Unapplied != nil || w.LastDrift == nil || w.PullRequest != 7 || w.Commit != "0123456789abcdef" {
		t.Errorf("got\n%s", text)
	}
}

func TestStatusFilters(t *testing.T) {
	e := newEstate(t)
	e.setLive(liveOf(records.Applied))
	for args, want := range map[string][]registry.WorkspaceName{
		"": {"app", "dns"}, "--team @DNS": {"dns"}, "--repo ACME/Infra": {"app"}, "--workspace DNS,app": {"app", "dns"},
		"--state Ahead --state behind": {"app"}, "--state ahead --team dns": nil,
	} {
		var got []registry.WorkspaceName
		report, text := e.report(args)
		for _, workspace := range report.Workspaces {
			got = append(got, workspace.Name)
		}
		if !slices.Equal(got, want) || strings.Contains(text, "null") {
			t.Errorf("%q: got\n%s", args, text)
		}
	}
	for _, args := range []string{"--state stale", "--state=", "--team=", "--repo infra", "--format csv"} {
		e.status(args, exitUsage)
	}
	for _, args := range []string{"--workspace ap", "--team web", "--repo acme/web"} {
		if out, errs := e.status(args, exitFailed); out != "" || !strings.Contains(errs, "the registry has no") {
			t.Errorf("%q: got %q and %q", args, out, errs)
		}
	}
	for _, server := range []string{"javascript://host/%0Aalert(1)", "https://me:token@git.example.com", "git.example.com"} {
		t.Setenv("GITHUB_SERVER_URL", server)
		e.status("--format html", exitFailed)
	}
}

func TestStatusNeverTakesAnErrorForUnknown(t *testing.T) {
	e := newEstate(t)
	for _, text := range []string{"locks/", "/live/", "/states/", "/app.json"} {
		for code, fix := range map[string]string{"AccessDenied": "`rpp iam` again", "ExpiredToken": "credentials", "NoSuchBucket": "us-east-1"} {
			e.fail.Store(&failingCalls{text, code, http.StatusForbidden})
			if out, errs := e.status("--format json", exitFailed); out != "" || !strings.Contains(errs, code) || !strings.Contains(errs, fix) {
				t.Errorf("%s at %s gave %q and %q", code, text, out, errs)
			}
		}
	}
}

func TestStatusNamesARecordThatItCannotRead(t *testing.T) {
	e := newEstate(t)
	e.put("locks/acme/infra/app.json", `{"format":2}`)
	for _, as := range []string{"text", "json", "html"} {
		out, errs := e.status("--format "+as, exitFailed)
		if !strings.Contains(errs, "app: error") || !strings.Contains(out, "Moving the zone") || as != "text" && !strings.Contains(out, "has format 2") {
			t.Errorf("%s gave\n%s%s", as, out, errs)
		}
	}
	if out, _ := e.status("--workspace app --format json", exitFailed); strings.Contains(out, `"unknown"`) {
		t.Errorf("got\n%s", out)
	}
}
