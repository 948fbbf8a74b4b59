package cli

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"
)

// auditBucket is a records bucket that notes what is asked of it, and denies whatever is named "denied".
type auditBucket struct {
	t       *testing.T
	objects *s3mem.Backend
	asked   sync.Map
	events  int
}

func newAuditBucket(t *testing.T) *auditBucket {
	b := &auditBucket{t: t, objects: s3mem.New()}
	s3 := gofakes3.New(b.objects).Server()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked := r.URL.Path + r.URL.Query().Get("prefix")
		b.asked.Store(asked, true)
		if strings.Contains(asked, "denied") {
			http.Error(w, "<Error><Code>AccessDenied</Code></Error>", http.StatusForbidden)
			return
		}
		s3.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	for name, value := range map[string]string{
		"AWS_ENDPOINT_URL": server.URL, "AWS_ENDPOINT_URL_S3": server.URL, "AWS_EC2_METADATA_DISABLED": "true",
		"AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "test", "AWS_PROFILE": "",
		"AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull,
	} {
		t.Setenv(name, value)
	}
	if err := b.objects.CreateBucket("records"); err != nil {
		t.Fatal(err)
	}
	for _, line := range []string{
		"plan acme/infra 2026-03-01T09:00 plan planned app a",
		"apply acme/infra 2026-03-01T23:58 apply-start started app b",
		"apply acme/infra 2026-03-02T00:03 apply applied app b",
		"apply acme/infra 2026-03-03T10:00 apply-start started app c",
		"plan acme/infra 2026-03-03T10:01 refusal refused app c",
		"apply acme/edge 2026-03-08T10:00 apply-start started dns d",
		"apply acme/edge 2026-03-08T10:01 refusal refused dns d",
		"apply acme/edge 2026-03-08T23:00 apply failed dns e",
		"plan acme/edge 2026-03-09T06:00 drift drifted dns f",
		"apply acme/edge 2026-03-09T07:00 apply applied dns g",
	} {
		b.event(line)
	}
	return b
}

func (b *auditBucket) put(key, body string) {
	if _, err := b.objects.PutObject("records", key, map[string]string{}, strings.NewReader(body), int64(len(body)), nil); err != nil {
		b.t.Fatal(err)
	}
}

// event stores "PHASE REPO TIME KIND OUTCOME TEAM ATTEMPT".
func (b *auditBucket) event(line string) {
	w := strings.Fields(line)
	b.events++
	b.put(fmt.Sprintf("audit/%s/%s/%s/%d.json", w[0], w[1], w[2][:10], b.events), fmt.Sprintf(
		`{"format":1,"repo":%q,"time":"%s:00Z","kind":%q,"outcome":%q,"team":%q,"workspace":"%[5]s-prod","person":"%[5]s-dev",`+
			`"approvers":["%[5]s-lead"],"attempt":%q,"added":3,"changed":2,"destroyed":1}`, w[1], w[2], w[3], w[4], w[5], w[6]))
}

func (b *auditBucket) run(args string, status int) (stdout, stderr string) {
	b.t.Helper()
	var out, errs strings.Builder
	if got := Main(strings.Fields("audit --bucket records --region us-east-1 --until 2026-03-20 "+args), &out, &errs); got != status {
		b.t.Errorf("%s: want status %d, got %d:\n%s%s", args, status, got, &out, &errs)
	}
	return out.String(), errs.String()
}

func TestAuditFilters(t *testing.T) {
	b := newAuditBucket(t)
	for args, want := range map[string]string{
		"":                                      "planned applied unknown refused refused failed drifted applied",
		"--kind APPLY":                          "applied unknown failed applied",
		"--kind drift,plan":                     "planned drifted",
		"--team App --kind apply":               "applied unknown",
		"--repo ACME/Edge --repo acme/edge":     "refused failed drifted applied",
		"--workspace DNS-prod --kind apply":     "failed applied",
		"--person @App-Lead --kind plan":        "planned",
		"--person dns-dev --team app":           "",
		"--until 2026-03-01":                    "planned",
		"--since 2026-03-02 --until 2026-03-02": "applied",
		"--since 2026-03-09T08:00:00+01:00":     "applied",
		"--since 99999w --kind plan":            "planned",
	} {
		out, _ := b.run(args+" --format csv", exitGood)
		var outcomes []string
		for _, row := range strings.Split(strings.TrimSpace(out), "\n")[1:] {
			outcomes = append(outcomes, strings.Split(row, ",")[2])
		}
		if got := strings.Join(outcomes, " "); got != want {
			t.Errorf("%q: got %q, want %q", args, got, want)
		}
	}
}

func TestAuditTotalsOnlyWholeApplies(t *testing.T) {
	const want = "week,team,added,changed,destroyed,applied,failed,unknown\n" +
		"2026-03-02,app,3,2,1,1,0,1\n2026-03-02,dns,0,0,0,0,1,0\n2026-03-09,dns,3,2,1,1,0,0\n"
	if got, _ := newAuditBucket(t).run("--totals --format csv", exitGood); got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestAuditAsksOnlyForWhatItNeeds(t *testing.T) {
	b := newAuditBucket(t)
	if out, _ := b.run("--repo acme/edge --since 2026-03-09 --kind apply", exitGood); !strings.Contains(out, "Applied: 1,") {
		t.Errorf("got\n%s", out)
	}
	for asked := range b.asked.Range {
		if asked := asked.(string); !strings.HasSuffix(asked, "audit/apply/acme/edge/") && !strings.Contains(asked, "audit/apply/acme/edge/2026-03-09/") {
			t.Errorf("asked for %s", asked)
		}
	}
}

func TestAuditNamesWhatItCannotRead(t *testing.T) {
	b := newAuditBucket(t)
	const folder = "audit/apply/acme/infra/2026-03-04/"
	b.put(folder+"cut.json", `{"format":1,"ki`)
	b.put(folder+"later.json", `{"format":2}`)
	b.put(folder+"denied.json", `{}`)
	b.put(folder+"moved.json", `{"format":1,"kind":"apply","repo":"acme/edge","time":"2026-03-04T00:00:00Z"}`)
	b.put("audit/apply/stray.txt", "hello")
	b.event("plan acme/infra 2026-03-04T10:00 apply applied app c")
	for _, as := range []string{"text", "csv", "json", "html"} {
		out, errs := b.run("--format "+as, exitFailed)
		for _, part := range []string{"cut.json", "format 2", "AccessDenied", "moved.json", "stray.txt", "the plan phase wrote it"} {
			if !strings.Contains(errs, part) || (as == "json" || as == "html") && !strings.Contains(out, part) {
				t.Errorf("%s does not report %q:\n%s", as, part, errs)
			}
		}
		if !strings.Contains(out, "drifted") {
			t.Errorf("%s lacks the readable events", as)
		}
	}
	if out, errs := b.run("--repo acme/denied", exitFailed); out != "" || !strings.Contains(errs, "cannot list") {
		t.Errorf("a denied list gave %q and %q", out, errs)
	}
}

func TestAuditUsage(t *testing.T) {
	b := newAuditBucket(t)
	for _, args := range []string{"--since soon", "--since 1h", "--until 2026-02-30", "--repo infra", "--team=", "--registry r.yaml", "--region="} {
		b.run(args, exitUsage)
	}
	path := filepath.Join(t.TempDir(), "registry.yaml")
	for content, status := range map[string]int{registryWithTeam + registryPipeline: exitGood, registryWithTeam: exitFailed, "colour: red": exitFailed} {
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		b.run("--bucket= --region= --registry "+path, status)
	}
}
