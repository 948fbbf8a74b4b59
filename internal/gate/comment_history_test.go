package gate

import (
	"testing"
	"time"

	"github.com/rpp-project/rpp/internal/registry"
)

func TestOnlyAnUntouchedShowingNeedsNoRewrite(t *testing.T) {
	written := RevisionOf(Comment{ID: 1, Body: "text", Updated: time.Unix(100, 0)})
	restored := RevisionOf(Comment{ID: 1, Body: "text", Updated: time.Unix(101, 0)})
	plans := map[registry.WorkspaceName]ShownPlan{"app": {ID: "1"}}
	versions := []CommentVersion{{Revision: written, Plans: plans}}
	untouched := CommentHistory{Versions: versions, Live: written}
	if !untouched.Shows("text", plans) {
		t.Error("an untouched comment would be written again")
	}
	for name, shows := range map[string]bool{
		"other text":          untouched.Shows("other", plans),
		"other plans":         untouched.Shows("text", nil),
		"edited and restored": CommentHistory{Versions: versions, Live: restored}.Shows("text", plans),
		"never recorded":      CommentHistory{Live: written}.Shows("text", plans),
		"nothing shown":       CommentHistory{}.Now("app") != VisiblePlan{},
	} {
		if shows {
			t.Errorf("%s: it passes for a version", name)
		}
	}
}
