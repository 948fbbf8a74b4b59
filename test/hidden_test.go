package e2e

import (
	"strings"
	"testing"

	"github.com/rpp-project/rpp/internal/lab"
	"github.com/rpp-project/rpp/internal/lab/githubsim"
)

// Each moves a comment's updated_at and leaves its text as it was.
func TestHidingIsNoEditAndAnUndoneEditIsOne(t *testing.T) {
	t.Parallel()
	r := start(t, "open app-dev queue\nreview app-lead 1 approve\nhold", lab.Options{})
	newest := func() githubsim.Comment {
		comments, err := r.GitHub.Comments(1)
		check(t, err)
		return comments[len(comments)-1]
	}
	shown := newest()
	check(t, r.GitHub.Edit(shown.ID, "No changes."))
	check(t, r.GitHub.Edit(shown.ID, shown.Body))
	r.do("hide 1", "comment app-dev 1 'rpp apply'", "release", "expect says 1 plan-altered", "review app-lead 1 approve")

	r.do("hold", "comment app-dev 1 'rpp apply'", "edit app-lead 1 'rpp plan'", "edit app-lead 1 'rpp apply'", "release",
		"expect says 1 'was edited'", "expect state app")

	asked := func() (count int) {
		for _, call := range r.SoFar().Calls {
			if strings.HasSuffix(call.Path, "/graphql") {
				count++
			}
		}
		return count
	}
	before := asked()
	if r.do("comment dns-dev 1 'rpp apply'", "expect says 1 not-owner"); before == 0 || asked() != before {
		t.Errorf("GraphQL was asked %d times while a comment was in doubt, and %d times when none was", before, asked()-before)
	}

	r.do("hold", "comment app-dev 1 'rpp apply'", "hide 1")
	check(t, r.GitHub.Hide(newest().ID))
	r.do("release", "expect state app terraform_data.queue")
}
