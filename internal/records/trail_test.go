package records_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/registry"
)

func TestTheTrailReadsOnlyWhatItsKeysLeaveInDoubt(t *testing.T) {
	t.Parallel()
	b, noon := startLockBucket(t), time.Date(2026, 6, 1, 12, 0, 0, 0, time.UTC)
	put := func(key string, event records.Event) {
		event.Format = 1
		data, _ := json.Marshal(event)
		if err := b.server.Put("records", key, data); err != nil {
			t.Fatal(err)
		}
	}
	save := func(days int, kind records.EventKind, workspace registry.WorkspaceName, attempt string) (string, records.Event) {
		event := records.Event{Time: noon.AddDate(0, 0, days), Kind: kind, Repo: "acme/infra", Workspace: workspace, Attempt: attempt}
		key := records.EventKey(event.Repo, registry.Apply, event)
		put(key, event)
		return key, event
	}
	for i := range 4400 {
		save([]int{-9, 9}[i%2], records.ApplyEvent, "app", fmt.Sprint(i))
	}
	save(0, records.ApplyEvent, "dns", "of another")
	save(0, records.StartEvent, "app", "finished")
	save(1, records.ApplyEvent, "app", "finished")
	save(0, records.StartEvent, "app", "killed")
	save(0, records.StartEvent, "app", "with a bad end")
	key, end := save(0, records.ApplyEvent, "app", "with a bad end")
	end.Workspace = "dns"
	put(key, end)
	put("audit/apply/acme/infra/2026-06-01/1-001-a.json", records.Event{Time: noon, Kind: records.ApplyEvent, Repo: "acme/infra", Attempt: "unlabelled"})
	put("audit/apply/acme/infra/notes.txt", records.Event{})

	trail, err := b.store(0).Trail(t.Context(), records.Span{
		Folders: []records.Kind{records.ApplyEvents}, First: noon, Last: noon.AddDate(0, 0, 1),
		Wants: func(label records.EventLabel) bool { return label.Workspace == "app" },
	})
	var found []string
	for _, event := range trail.Events {
		found = append(found, string(event.Kind)+" "+event.Attempt)
	}
	slices.Sort(found)
	if got, want := strings.Join(found, ", "), "apply finished, apply unlabelled, apply-start killed, apply-start with a bad end"; err != nil || got != want {
		t.Errorf("found %s, want %s (%v)", got, want, err)
	}
	if len(trail.Unreadable) != 2 {
		t.Errorf("unreadable: %v", trail.Unreadable)
	}
	if calls := len(b.calls.Calls()); calls > 5+6 {
		t.Errorf("%d calls, want 5 listings and 6 reads", calls)
	}
}
