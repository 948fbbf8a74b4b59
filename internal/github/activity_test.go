package github

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/rpp-project/rpp/internal/gate"
)

var pushedAt = time.Date(2026, time.January, 1, 12, 0, 0, 0, time.UTC)

func entry(kind, before, after string, ago time.Duration) string {
	return fmt.Sprintf(`{"activity_type":%q,"before":%q,"after":%q,"actor":{"login":"a"},"timestamp":%q}`,
		kind, before, after, pushedAt.Add(-ago).Format(time.RFC3339))
}

// lagging serves a record whose newest entry appears once the client has waited for the lag.
func lagging(t *testing.T, lag time.Duration, entries []string) (client *Client, waited *time.Duration) {
	t.Helper()
	waited = new(time.Duration)
	client = serve(t, func(w http.ResponseWriter, _ *http.Request) {
		shown := entries
		if *waited < lag {
			shown = entries[1:]
		}
		fmt.Fprintf(w, "[%s]", strings.Join(shown, ","))
	})
	client.sleep = func(_ context.Context, pause time.Duration) error {
		*waited += pause
		return nil
	}
	return client, waited
}

func TestOnlyALateRecordIsWaitedFor(t *testing.T) {
	const s = time.Second
	made, pushed := entry("branch_creation", "0", "old", time.Hour), entry("push", "old", "head", 0)
	for name, c := range map[string]struct {
		entries        []string
		lag, age, wait time.Duration
		whole          bool
	}{
		"on time":               {entries: []string{pushed, made}, whole: true},
		"a little late":         {entries: []string{pushed, made}, lag: 2 * s, wait: 3 * s, whole: true},
		"a new branch, late":    {entries: []string{entry("branch_creation", "0", "head", 0)}, lag: 20 * s, wait: 20 * s, whole: true},
		"too late":              {entries: []string{pushed, made}, lag: 21 * s, wait: 20 * s},
		"lost long ago":         {entries: []string{pushed, made}, lag: time.Hour, age: time.Hour},
		"a gap behind the head": {entries: []string{entry("push", "lost", "head", 0), made}},
		"a newer push":          {entries: []string{entry("push", "head", "newer", -s), pushed, made}},
		"forced back, late": {
			entries: []string{entry("force_push", "other", "head", 0), entry("push", "head", "other", time.Minute), entry("branch_creation", "0", "head", time.Hour)},
			lag:     s, wait: s, whole: true,
		},
	} {
		client, waited := lagging(t, c.lag, c.entries)
		pushes, err := client.PushesTo(t.Context(), gate.PullRequest{Branch: "change", Head: "head", Updated: pushedAt, ReadAt: pushedAt.Add(c.age)})
		if whole := gate.Lineage("head", pushes) != nil; err != nil || whole != c.whole || *waited != c.wait {
			t.Errorf("%s: waited %v for %v (%v)", name, *waited, pushes, err)
		}
	}
}

func TestALateMergeIsStillThePersonsOwn(t *testing.T) {
	earlier := entry("push", "0", "base", time.Hour)
	pr := gate.PullRequest{DefaultBranch: "main", ReadAt: pushedAt, Merged: &gate.Merge{At: pushedAt, By: "a", Commit: "merge"}}
	for newest, want := range map[string]bool{entry("pr_merge", "base", "merge", 0): true, entry("merge_queue_merge", "base", "behind", 0): false} {
		client, waited := lagging(t, time.Second, []string{newest, earlier})
		if inPerson, err := client.MergedInPerson(t.Context(), pr); err != nil || inPerson != want || *waited != time.Second {
			t.Errorf("%s: got %t and %v after %v", newest, inPerson, err, *waited)
		}
	}
}
