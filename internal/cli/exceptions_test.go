package cli

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rpp-project/rpp/internal/audit"
	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/records"
)

const outageReason = "=The site is down\r\n<b>since</b> 09:00"

// wantWords ignores how columns are aligned.
func wantWords(t *testing.T, output string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(audit.OneLine(output), part) {
			t.Errorf("want %q in:\n%s", part, output)
		}
	}
}

func TestAuditShowsEachUseOfAnException(t *testing.T) {
	b := newAuditBucket(t)
	if text, _ := b.run("", exitGood); strings.Contains(text, "EXCEPTION") || strings.Contains(text, "second person") {
		t.Errorf("no exception was used:\n%s", text)
	}
	long := strings.Repeat("é", 400)
	for i, e := range []struct{ kind, outcome, attempt, exception, reason string }{
		{"apply-start", "started", "x", "emergency", outageReason},
		{"apply", "applied", "x", "emergency", outageReason},
		{"apply", "failed", "y", "approvals-none", ""},
		{"apply-start", "started", "killed", "emergency", long},
		{"apply-start", "started", "stale", "emergency", "Too late"},
		{"refusal", "refused", "stale", "emergency", "Too late"},
	} {
		b.put(fmt.Sprintf("audit/apply/acme/infra/2026-03-10/%d.json", i), fmt.Sprintf(
			`{"format":1,"repo":"acme/infra","time":"2026-03-10T10:0%d:00Z","kind":%q,"outcome":%q,"attempt":%q,"person":"sre","exception":%q,"reason":%q}`,
			i, e.kind, e.outcome, e.attempt, e.exception, e.reason))
	}
	b.put("audit/plan/acme/infra/2026-03-10/denied.json", "{}")

	text, _ := b.run("--exceptions", exitGood)
	wantWords(t, text, "CHANGES EXCEPTION", "emergency: =The site is down <b>since</b> 09:00", "approvals-none", ": "+long[:600]+"…", "no second person: 3.")
	page, _ := b.run("--exceptions --format html", exitGood)
	wantWords(t, page, "<h2>"+audit.ExceptionsTitle, "down &lt;b&gt;since", "only exceptions")

	text, _ = b.run("--exceptions --format csv", exitGood)
	rows, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	var got []string
	for _, row := range rows {
		got = append(got, row[2]+"|"+strings.Join(row[21:23], "|"))
	}
	if err != nil || !slices.Equal(got, []string{
		"outcome|exception|reason", "applied|emergency|'=The site is down <b>since</b> 09:00", "failed|approvals-none|", "unknown|emergency|" + long,
	}) {
		t.Errorf("got %q, %v", got, err)
	}

	text, _ = b.run("--exceptions --format json", exitGood)
	var report audit.Report
	if err := json.Unmarshal([]byte(text), &report); err != nil || len(report.Entries) != 3 || report.Entries[0].Reason != outageReason {
		t.Errorf("%v:\n%s", err, text)
	}
}

func TestStatusShowsEachUseOfAnException(t *testing.T) {
	for attempt, last := range map[string]gate.Exception{"outage": gate.Emergency, "reviewed": ""} {
		e := newEstate(t)
		live := liveOf(records.Applied)
		live.Attempt, live.Exceptions = attempt, []records.ExceptionUse{
			{Attempt: "trial", Exception: gate.NoApprovals, PullRequest: 3, Person: "app-lead", Time: statusTime.Add(-time.Hour).In(time.FixedZone("", 7200))},
			{Attempt: "outage", Exception: gate.Emergency, PullRequest: 7, Person: "dns-dev", Time: statusTime, Reason: outageReason},
		}
		e.setLive(live)
		e.must(os.WriteFile(e.path, []byte(strings.NewReplacer("dir: app", "dir: app, emergency: dns", "dir: dns", "dir: dns, approvals: none").Replace(statusRegistry)), 0o600))

		report, text := e.report("")
		if app, dns := report.Workspaces[0], report.Workspaces[1]; app.LastApply.Exception != last || len(app.Exceptions) != 2 || app.Exceptions[1].Reason != outageReason ||
			app.EmergencyTeam != "dns" || app.NoApprovals || !dns.NoApprovals {
			t.Errorf("%s:\n%s", attempt, text)
		}
		text, _ = e.status("", exitGood)
		wantWords(t, text, "PAUSED EXCEPTIONS", "emergency: dns", "Moving the zone approvals: none",
			"app 2026-03-02 09:30 acme/infra#7 dns-dev emergency: =The site is down <b>since</b> 09:00 app 2026-03-02 08:30 acme/infra#3 app-lead approvals-none")
		page, _ := e.status("--format html", exitGood)
		wantWords(t, page, "<small>emergency: dns", "<small>approvals: none", "down &lt;b&gt;since", "<td>approvals-none")
		for _, output := range []string{text, page} {
			if strings.Contains(output, "app-dev (emergency)") != (last != "") {
				t.Errorf("%s: the last apply is misnamed:\n%s", attempt, output)
			}
		}
	}
}
