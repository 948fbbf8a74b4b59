package records_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/rpp-project/rpp/internal/change"
	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/registry"
)

func TestTheVersionsAroundATimeTellWhatAllOfThemDo(t *testing.T) {
	t.Parallel()
	repo, ctx, began := startLockBucket(t).job(0), t.Context(), time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	unread := 0
	for seed := range 12 {
		random := rand.New(rand.NewPCG(uint64(seed), 0))
		var whole gate.CommentHistory
		for i, at := 0, began; i < 14; i++ {
			at = at.Add(time.Duration(random.IntN(3)) * time.Second)
			version := gate.CommentVersion{
				Revision: gate.Revision{Comment: 1, At: at, Text: change.Digest(fmt.Sprint(i))}, Replaced: whole.Live,
				Plans: map[registry.WorkspaceName]gate.ShownPlan{"app": {ID: gate.PlanID(fmt.Sprint(i)), Digest: change.Digest(fmt.Sprint(random.IntN(2)))}},
			}
			// Someone has edited the comment, or two runs have raced.
			if random.IntN(5) == 0 && i > 0 {
				version.Replaced = whole.Versions[random.IntN(i)].Revision
			}
			whole.Versions, whole.Live = append(whole.Versions, version), version.Revision
			if err := repo.SaveCommentVersion(ctx, seed, records.Run{ID: 1}, i, version); err != nil {
				t.Fatal(err)
			}
		}
		for at := began.Add(-time.Second); at.Before(whole.Live.At.Add(2 * time.Second)); at = at.Add(time.Second) {
			log, err := repo.CommentLog(ctx, seed)
			if err != nil {
				t.Fatal(err)
			}
			versions, err := log.Around(ctx, at)
			part := gate.CommentHistory{Versions: versions, Live: whole.Live, Unread: log.Len() - len(versions), Covers: []time.Time{at}}
			if got, want := part.At(at, "app"), whole.At(at, "app"); err != nil || got != want || part.Now("app") != whole.Now("app") {
				t.Fatalf("seed %d, at %s: %v, want %v (%v)", seed, at, got, want, err)
			}
			if other := part.At(at.Add(time.Hour), "app"); part.Unread > 0 && other != (gate.VisiblePlan{}) {
				t.Fatalf("a time that was not read shows %v", other)
			}
			unread += part.Unread
		}
	}
	if unread == 0 {
		t.Error("every version was read every time")
	}
}
