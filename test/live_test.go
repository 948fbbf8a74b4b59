package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/rpp-project/rpp/internal/lab"
	"github.com/rpp-project/rpp/internal/lab/githubsim"
	"github.com/rpp-project/rpp/internal/lab/traffic"
)

// liveChanges adds `topic`, a second resource of app, and `note`, which changes app's files and not its plan.
const liveChanges = `
-- topic/app/topic.tf --
resource "terraform_data" "topic" {}
-- note/app/note.tf --
# Orders wait here.
`

// appliedQueue leaves #1 open, and live in app.
const appliedQueue = "open app-dev queue\nreview app-lead 1 approve\ncomment app-dev 1 'rpp apply'\n"

// costs holds the last step to exactly these jobs, and to a number of REST calls.
func (r rig) costs(event, jobs string, maxCalls int) {
	r.t.Helper()
	seen := r.LastStep()
	var names []string
	calls, writes := map[string]int{}, 0
	for _, job := range seen.Jobs {
		if names = append(names, job.Name()); job.Exit != 0 {
			r.fatalf("%s: the job %s failed", event, job.Name())
		}
	}
	rest := slices.DeleteFunc(seen.Calls, func(call traffic.Call) bool { return call.Service != traffic.GitHub })
	for _, call := range rest {
		if calls[call.Caller]++; call.Method != http.MethodGet {
			writes++
		}
	}
	r.t.Logf("%s: jobs %q, %d calls %v, of which %d write", event, names, len(rest), calls, writes)
	if strings.Join(names, ", ") != jobs || len(rest) > maxCalls {
		r.t.Errorf("%s ran %q with %d calls; the budget is %q with %d", event, names, len(rest), jobs, maxCalls)
	}
}

// statusIs checks the state that `rpp status` gives a workspace.
func (r rig) statusIs(state string) {
	const workspace = "app"
	r.t.Helper()
	r.do("run status --format json --workspace "+workspace, fmt.Sprintf(`expect output '"state": %q'`, state))
}

// liveRecords gives each live record by its key, without the nonce that every write changes.
func (r rig) liveRecords() map[string]string {
	r.t.Helper()
	objects, err := r.AWS.Objects(lab.RecordsBucket, "locks/"+githubsim.Repository+"/live/")
	check(r.t, err)
	if len(objects) == 0 {
		r.fatalf("there is no live record")
	}
	all := map[string]string{}
	for _, object := range objects {
		var fields map[string]json.RawMessage
		check(r.t, json.Unmarshal(object.Body, &fields))
		delete(fields, "nonce")
		all[object.Key] = fmt.Sprintf("%s", fields)
	}
	return all
}

func TestALiveApplyThroughACloseAndAMerge(t *testing.T) {
	t.Parallel()
	r := start(t, "open app-dev queue", lab.Options{})
	r.do("review app-lead 1 approve", "expect described 1 rpp/apply Approved", "! expect assumed app-")
	r.costs("a review", "route", 10)
	r.do("dismiss app-lead 1", "expect described 1 rpp/apply 'Needs an approval'")
	r.costs("a dismissal", "route", 10)
	r.do("review app-lead 1 approve", "comment app-dev 1 'rpp apply'",
		"close 1", "expect says 1 'still live in `app`'", "expect says 1 'reopen this pull request'")
	r.costs("a close with a live apply", "route", 3)
	r.statusIs("abandoned")
	r.do("reopen 1", "expect status 1 rpp/apply success")
	r.statusIs("ahead")
	r.do("merge 1 rebase", "! expect says 1 app", "expect comments 1 3", "expect issues 0")
	r.costs("a merge of what is live", "route, route", 8)
	r.statusIs("current")
	r.do("open dns-dev zone", "close 2", "expect comments 2 1")
	r.costs("a close with nothing applied", "route", 2)
}

func TestAMergedChangeIsFinishedWhereItIs(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ beforeMerge, afterMerge []string }{
		"merge": {beforeMerge: []string{"review app-lead 1 approve"}},
		"squash": {afterMerge: []string{
			"review app-lead 1 approve", "comment app-dev 1 'rpp apply'", "expect says 1 approval-missing",
			"comment app-lead 1 'rpp approve'", "comment app-lead 1 'rpp apply'", "! expect assumed app-apply", "expect state app",
		}},
		// Who pushed is still known once the branch is deleted.
		"rebase": {beforeMerge: []string{"push app-ops 1 note"}, afterMerge: []string{
			"comment app-ops 1 'rpp approve'", "comment app-dev 1 'rpp apply'", "expect says 1 approval-missing",
			"comment app-lead 1 'rpp approve app'",
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := start(t, "open app-dev queue\nland dns-dev zone"+liveChanges, lab.Options{})
			r.do(c.beforeMerge...)
			r.do("merge 1 by app-ops "+strings.TrimPrefix(name, "merge"),
				"expect says 1 'Merged, and not live in `app`'", "expect says 1 terraform_data.queue", "expect issues 0")
			r.costs("a merge of what is not live", "route, route, plan app, report", 18)
			r.statusIs("behind")
			r.do(c.afterMerge...)
			r.do("comment app-dev 1 'rpp apply'", "expect state app terraform_data.queue")
			r.statusIs("current")
		})
	}
}

func TestAPushWithNoPullRequestIsReportedAndNeverApplied(t *testing.T) {
	t.Parallel()
	r := start(t, liveChanges, lab.Options{})
	r.do("direct app-dev queue", "expect issue app terraform_data.queue", "expect issues 1", "! expect assumed dns-")
	r.costs("a direct push", "route, plan app, report", 9)
	r.statusIs("behind")

	r.do("open outsider zone fork", "comment dns-dev 2 'rpp plan'", "review dns-lead 2 approve",
		"merge 2 by dns-dev squash", "expect issue dns terraform_data.zone", "! expect says 2 dns",
		"comment dns-dev 2 'rpp apply'", "! expect assumed dns-apply", "expect state dns")

	// Even with an approved plan and an owner's merge, an apply job that no route started does nothing.
	r.do("open app-dev topic", "review app-lead 4 approve")
	events, err := r.GitHub.Merge(t.Context(), "app-dev", 4, githubsim.Squash)
	check(t, err)
	check(t, r.CallOn(t.Context(), events[1], lab.Apply, "app"))
	contains(t, "the log", r.job("apply app").Log, "route job did not finish")
	r.do("! expect assumed app-apply", "expect state app")
}

func TestAnApplyThatIsStaleLeavesTheLiveRecord(t *testing.T) {
	t.Parallel()
	r := start(t, appliedQueue+"push app-dev 1 topic\nreview app-lead 1 approve"+liveChanges, lab.Options{})
	before := r.liveRecords()
	state, err := r.State("app")
	check(t, err)
	check(t, r.AWS.Put("acme-tfstate", state.Key, []byte(strings.Replace(string(state.Body), `"serial": `, `"serial": 10`, 1))))
	r.do("comment app-dev 1 'rpp apply'", "expect assumed app-apply", "expect says 1 plan-stale", "expect state app terraform_data.queue")
	if after := r.liveRecords(); !maps.Equal(before, after) {
		t.Errorf("the live record was\n%v\nand is\n%v", before, after)
	}
}

func TestAQueueEntryBehindAnotherIsNotGreen(t *testing.T) {
	t.Parallel()
	r := start(t, appliedQueue+"open app-ops note\nopen dns-dev readme\n-- readme/dns/note.tf --\n"+liveChanges, lab.Options{})
	// enqueue checks the status of the queue's own commit.
	enqueue := func(number int, ahead githubsim.Event, want string) githubsim.Event {
		t.Helper()
		entry, err := r.GitHub.EnqueueBehind(t.Context(), number, ahead)
		check(t, err)
		check(t, r.Trigger(t.Context(), entry))
		if !slices.ContainsFunc(r.LastStep().Statuses, func(s githubsim.Status) bool {
			return s.Commit == entry.Commit && s.Context == "rpp/apply" && s.State == want
		}) {
			r.fatalf("the entry of #%d is not %s", number, want)
		}
		return entry
	}
	elsewhere := enqueue(3, githubsim.Event{}, "success")
	enqueue(1, elsewhere, "success")
	r.costs("a merge queue's entry", "route", 5)
	sameWorkspace, err := r.GitHub.Enqueue(t.Context(), 2)
	check(t, err)
	enqueue(1, sameWorkspace, "failure")
}
