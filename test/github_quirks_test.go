package e2e

import (
	"testing"

	"github.com/rpp-project/rpp/internal/lab"
	"github.com/rpp-project/rpp/internal/lab/githubsim"
)

// The nameless push is the approver's own, which rpp cannot know.
func TestALateRecordANamelessPushAndSlowComments(t *testing.T) {
	t.Parallel()
	r := start(t, "-- more/app/more.tf --\n# More.\n", lab.Options{})
	r.GitHub.SetQuirks(githubsim.Quirks{LateActivity: 1, NullActor: "app-lead", SlowComments: true})
	r.do(openStep, "expect status 1 rpp/plan success")
	r.do(approveStep, "expect says 1 'It is approved'")

	r.do("push app-lead 1 more", "! expect assumed app-plan", "expect says 1 'unknown pusher'")
	r.do("comment app-dev 1 'rpp plan'", "expect assumed app-plan", approveStep)
	r.do("comment app-lead 1 'rpp apply'", "expect says 1 second-person", "expect says 1 'may have been the approver'",
		"expect says 1 'Have `app-dev` or `app-ops` write the command'", "expect state app")
	r.do(applyStep, "expect state app terraform_data.queue")
}

// An edit in the second of a comment's making leaves its two times equal.
func TestAQuickEditIsNotTheAuthorsWord(t *testing.T) {
	t.Parallel()
	r := start(t, "open visitor queue", lab.Options{})
	forge := func(user, text string) {
		r.do("hold", "comment "+user+" 1 'What is this?'", "drop")
		comments, err := r.GitHub.Comments(1)
		check(t, err)
		check(t, r.GitHub.EditAtOnce(comments[len(comments)-1].ID, text))
	}
	forge("app-lead", "rpp plan")
	r.do("call plan 1 app", "! expect assumed app-plan")

	r.do("merge 1", "expect says 1 terraform_data.queue")
	forge("app-lead", "rpp approve")
	r.do(applyStep, "expect says 1 approval-missing", "expect state app")
}

func TestAnOutdatedPlanJobEndsByItself(t *testing.T) {
	t.Parallel()
	r := start(t, "-- more/app/more.tf --\n# More.\n", lab.Options{})
	r.during(openStep, point{lab.Plan, "GET pulls/N", 1}, 0, "push app-dev 1 more")
	plans := 0
	for _, session := range r.SoFar().Sessions {
		if session.RoleName() == "app-plan" {
			plans++
		}
	}
	if plans != 1 {
		t.Errorf("the plan role was assumed %d times, want once", plans)
	}
	r.do("expect printed 'a newer push has replaced the commit'", "expect printed 'A newer push replaced this commit'", "expect status 1 rpp/plan success")
}
