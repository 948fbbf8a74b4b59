package e2e

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/rpp-project/rpp/internal/lab"
	"github.com/rpp-project/rpp/internal/lab/traffic"
)

// threeOfOneTeam has pull requests for one job to apply.
func threeOfOneTeam(t *testing.T) rig {
	defaults, _, _ := strings.Cut(withGitHubTeam(""), "teams:\n")
	text := defaults + "teams:\n  app: {members: [app-dev, app-lead, app-ops]}\nworkspaces:\n"
	for _, name := range []string{"one", "two", "three"} {
		text += fmt.Sprintf("  %s: {team: app, dir: all}\n", name)
	}
	text += "-- repo/all/backend.tf --\nterraform {\n  backend \"s3\" {}\n}\n"
	for _, change := range []string{"first", "second", "third"} {
		text += fmt.Sprintf("-- %s/all/%[1]s.tf --\nresource \"terraform_data\" %[1]q {}\n", change)
	}
	r := start(t, text, withInstantEngine(t))
	r.do("open app-dev first", "review app-lead 1 approve")
	return r
}

// applyInOneJob has a comment's run start one job for all three, as it does past 64 workspaces.
func (r rig) applyInOneJob(pullRequest int) error {
	event, err := r.GitHub.Comment("app-dev", pullRequest, "rpp apply")
	check(r.t, err)
	return r.CallOn(r.t.Context(), event, lab.Apply, "one two three")
}

func (r rig) applied() (roles []string) {
	for _, session := range r.SoFar().Sessions {
		if name, isApply := strings.CutSuffix(session.RoleName(), "-apply"); isApply && !strings.HasPrefix(name, "rpp") {
			roles = append(roles, name)
		}
	}
	return roles
}

func callsTo(service traffic.Service, calls []traffic.Call) (count int) {
	for _, call := range calls {
		if call.Service == service {
			count++
		}
	}
	return count
}

func TestEachFurtherApplyOfAJobCostsOneCall(t *testing.T) {
	t.Parallel()
	r := threeOfOneTeam(t)
	for pullRequest, want := range []int{4 + 3, 4 + 1 + 3} {
		if pullRequest++; pullRequest == 2 {
			r.do("merge 1 by app-dev squash", "open app-dev second", "review app-lead 2 approve")
		}
		before := len(r.Traffic.Calls())
		check(t, r.applyInOneJob(pullRequest))
		if calls := callsTo(traffic.GitHub, r.Traffic.Calls()[before:]); calls != want || len(r.applied()) != 3*pullRequest {
			r.fatalf("pull request %d: %d calls, want %d; applied %v", pullRequest, calls, want, r.applied())
		}
	}
}

func TestAChangeBetweenTwoAppliesOfAJobIsSeen(t *testing.T) {
	t.Parallel()
	for step, want := range map[string]string{
		"dismiss app-lead 1": "one", "review app-ops 1 changes": "one", "push app-dev 1 second": "one", "close 1": "one",
		"a dismissal whose event is lost": "one",
		// These move the plan comment or the time of the update, and stop nothing.
		"comment app-ops 1 thanks": "one two three", "review app-ops 1 approve": "one two three",
	} {
		t.Run(step, func(t *testing.T) {
			t.Parallel()
			r := threeOfOneTeam(t)
			held, resume, done := make(chan struct{}), make(chan struct{}), make(chan error, 1)
			r.Traffic.Intercept(func(call traffic.Call) int {
				if call.Method == "PUT" && strings.Contains(call.Path, "/1/one/") && strings.HasSuffix(call.Path, ".end.json") {
					close(held)
					<-resume
				}
				return 0
			})
			go func() { done <- r.applyInOneJob(1) }()
			select {
			case <-held:
			case err := <-done:
				r.fatalf("nothing was applied (%v)", err)
			}
			var err error
			if strings.HasSuffix(step, "is lost") {
				_, err = r.GitHub.Dismiss("app-lead", 1)
			} else {
				err = r.Do(t.Context(), step)
			}
			close(resume)
			check(t, err)
			check(t, <-done)
			if got := strings.Join(r.applied(), " "); got != want {
				r.fatalf("applied %s, want %s", got, want)
			}
		})
	}
}

func TestEarlierPushesCostAJobNoCallsToS3(t *testing.T) {
	t.Parallel()
	var changes strings.Builder
	for i := range 6 {
		fmt.Fprintf(&changes, "-- push-%d/app/more.tf --\n# %[1]d\n", i)
	}
	r := start(t, changes.String(), withInstantEngine(t))
	r.do("open app-dev queue", "review app-lead 1 approve")
	var second map[string]int
	for i := range 6 {
		r.do(fmt.Sprint("push app-dev 1 push-", i))
		calls := map[string]int{}
		for _, call := range r.LastStep().Calls {
			if call.Service == traffic.S3 {
				calls[call.Action]++
			}
		}
		if i == 1 {
			second = calls
		} else if i > 1 && (len(calls) == 0 || !maps.Equal(calls, second)) {
			t.Errorf("push %d costs %v, and the second %v", i+1, calls, second)
		}
	}
}
