package main

import (
	"bytes"
	"context"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"sort"
	"strings"
	"sync/atomic"
	"time"

	"github.com/rpp-project/rpp/internal/audit"
	"github.com/rpp-project/rpp/internal/lab"
	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/registry"
)

const (
	trailEvents = 1_000_000
	trailRepos  = 100
	// unlabelledEvents are as the first release wrote them, with nothing in their names.
	unlabelledEvents = 10
)

var trailStart = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

// trailEvent gives a year's events: two plans, and then an apply's start and end, for each workspace in turn.
func trailEvent(n int) (registry.Phase, records.Event) {
	workspace := n / 4 % registeredWorkspaces
	event := records.Event{
		Time: trailStart.Add(time.Duration(n) * 30 * time.Second), Kind: records.PlanEvent, Outcome: string(records.Planned), RunID: int64(n),
		Repo: registry.Repo(fmt.Sprint("acme/infra-", workspace%trailRepos)), Person: "dev",
		Workspace: registry.WorkspaceName(fmt.Sprint("service-", workspace)), Team: registry.TeamName(fmt.Sprint("team-", workspace%teams)),
	}
	if event.Format = 1; n%4 < 2 {
		return registry.Plan, event
	}
	if event.Kind, event.Outcome, event.Attempt = records.ApplyEvent, string(records.Applied), fmt.Sprint(n/4); n%4 == 2 {
		event.Kind, event.Outcome = records.StartEvent, string(records.Started)
	}
	return registry.Apply, event
}

// trailBucket is as much of S3 as `rpp audit` needs. It keeps only the keys, since the lab's would not hold a million objects.
type trailBucket struct {
	keys            []trailKey
	reads, listings atomic.Int64
}

type trailKey struct {
	key   string
	event int
}

func newTrailBucket() *trailBucket {
	bucket := &trailBucket{}
	for n := range trailEvents {
		phase, event := trailEvent(n)
		bucket.keys = append(bucket.keys, trailKey{records.EventKey(event.Repo, phase, event), n})
	}
	for n := range unlabelledEvents {
		_, event := trailEvent(0)
		bucket.keys = append(bucket.keys, trailKey{fmt.Sprintf("%s%s/%d.json", records.PlanEvents.Prefix(event.Repo), event.Time.Format(time.DateOnly), n), 0})
	}
	slices.SortFunc(bucket.keys, func(a, b trailKey) int { return strings.Compare(a.key, b.key) })
	return bucket
}

func (t *trailBucket) from(key string) int {
	return sort.Search(len(t.keys), func(i int) bool { return t.keys[i].key >= key })
}

func (t *trailBucket) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	if !query.Has("list-type") {
		t.reads.Add(1)
		_, event := trailEvent(t.keys[t.from(strings.TrimPrefix(r.URL.Path, "/"+lab.RecordsBucket+"/"))].event)
		_ = json.NewEncoder(w).Encode(event)
		return
	}
	t.listings.Add(1)
	type item struct {
		Key    string `xml:",omitempty"`
		Prefix string `xml:",omitempty"`
	}
	var page struct {
		XMLName                  xml.Name `xml:"ListBucketResult"`
		Contents, CommonPrefixes []item
		IsTruncated              bool
		NextContinuationToken    string
	}
	prefix := query.Get("prefix")
	for i := t.from(max(prefix, query.Get("start-after"), query.Get("continuation-token"))); i < len(t.keys) && strings.HasPrefix(t.keys[i].key, prefix); i++ {
		key := t.keys[i].key
		if page.IsTruncated, page.NextContinuationToken = len(page.Contents)+len(page.CommonPrefixes) == 1000, key; page.IsTruncated {
			break
		}
		if folder, _, below := strings.Cut(key[len(prefix):], "/"); below && query.Has("delimiter") {
			page.CommonPrefixes, i = append(page.CommonPrefixes, item{Prefix: prefix + folder + "/"}), t.from(prefix+folder+"0")-1
		} else {
			page.Contents = append(page.Contents, item{Key: key})
		}
	}
	_ = xml.NewEncoder(w).Encode(page)
}

// auditAtScale counts what `rpp audit` asks of S3 for a whole year of one workspace, and of one team.
func (b *bench) auditAtScale(ctx context.Context) error {
	bucket := newTrailBucket()
	server := httptest.NewServer(bucket)
	defer server.Close()
	for _, filter := range []struct {
		flag, name string
		workspaces int
	}{{"--workspace", "service-0", 1}, {"--team", "team-0", registeredWorkspaces / teams}} {
		bucket.reads.Store(0)
		bucket.listings.Store(0)
		var out bytes.Buffer
		cmd := command(ctx, ".", b.rpp, "audit", "--bucket", lab.RecordsBucket, "--region", lab.Region, filter.flag, filter.name,
			"--since", trailStart.Format(time.DateOnly), "--until", trailStart.AddDate(1, 0, -1).Format(time.DateOnly), "--format", "json")
		cmd.Stdout, cmd.Env = &out, []string{
			"HOME=" + os.TempDir(), "AWS_ENDPOINT_URL=" + server.URL, "AWS_EC2_METADATA_DISABLED=true", "AWS_ACCESS_KEY_ID=bench", "AWS_SECRET_ACCESS_KEY=bench",
		}
		taken, err := measure(cmd)
		var report audit.Report
		if err == nil {
			err = json.Unmarshal(out.Bytes(), &report)
		}
		if err != nil {
			return err
		}
		shown := len(report.Entries)
		if want := trailEvents/4*3/registeredWorkspaces*filter.workspaces + unlabelledEvents; shown != want {
			return fmt.Errorf("rpp audit %s showed %d events, of %d", filter.flag, shown, want)
		}
		fmt.Printf("rpp audit %s, among %d events: %d shown in %.1f s\n", filter.flag, trailEvents, shown, taken.wall.Seconds())
		b.figure("reads for each event shown", float64(bucket.reads.Load())/float64(shown), 1, "")
		b.figure("listings", float64(bucket.listings.Load()), 2000, "")
	}
	return nil
}
