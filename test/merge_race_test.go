package e2e

import (
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/rpp-project/rpp/internal/lab"
	"github.com/rpp-project/rpp/internal/lab/githubsim"
	"github.com/rpp-project/rpp/internal/lab/traffic"
)

// withWorkspaces is the base's registry as txtar text, with these workspaces in place of its own.
func withWorkspaces(t *testing.T, workspaces ...string) string {
	t.Helper()
	head, _, _ := strings.Cut(string(parse(t, "testdata/base.txtar", base).Files.Folder("central")[0].Data), "workspaces:\n")
	return "-- central/registry.yaml --\n" + head + "workspaces:\n  " + strings.Join(workspaces, "\n  ") + "\n"
}

// afterMerge starts a lab in which a merge applies app. The change `refunds` stands alone, and `invoices` rewrites `queue`.
func afterMerge(t *testing.T) rig {
	t.Helper()
	return start(t, withWorkspaces(t, "app: {team: app, dir: app, apply: after_merge}", "dns: {team: dns, dir: dns}")+`
-- refunds/app/refunds.tf --
resource "terraform_data" "refunds" { input = "refunds" }
-- invoices/app/queue.tf --
resource "terraform_data" "queue" { input = "invoices" }
`, lab.Options{})
}

// mergeQuietly merges, and gives the push, whose run has not started.
func (r rig) mergeQuietly(number int) githubsim.Event {
	r.t.Helper()
	events, err := r.GitHub.Merge(r.t.Context(), "", number, githubsim.MergeCommit)
	check(r.t, err)
	return events[len(events)-1]
}

// liveInputs names the changes that app's state holds.
func (r rig) liveInputs() string {
	r.t.Helper()
	state, err := r.State("app")
	check(r.t, err)
	return strings.Join(slices.DeleteFunc([]string{"orders", "invoices", "refunds"}, func(input string) bool {
		return state == nil || !strings.Contains(string(state.Body), `"value": "`+input+`"`)
	}), " ")
}

func (r rig) expectLive(want ...string) {
	r.t.Helper()
	if got := r.liveInputs(); !slices.Contains(want, got) {
		r.fatalf("the state holds %q, want one of %q", got, want)
	}
}

// finishSecondMerge follows the plan of the tip that the second pull request must show, which needs a new approval.
func (r rig) finishSecondMerge(tip string) {
	r.t.Helper()
	before := r.liveInputs()
	r.do("comment app-ops 2 'rpp apply'", "expect says 2 approval-missing")
	r.expectLive(before)
	r.do("comment app-lead 2 'rpp approve'", "comment app-ops 2 'rpp apply'")
	r.expectLive(tip)
	r.do("run status --workspace app", "expect output current")
}

func TestTheLaterMergesRunStartsFirst(t *testing.T) {
	t.Parallel()
	t.Run("independent", func(t *testing.T) {
		t.Parallel()
		r := afterMerge(t)
		r.do(openStep, approveStep, "open app-ops refunds", "review app-lead 2 approve", "hold", "merge 1", "merge 2", "release reversed")
		// Each approved plan lacks what the other pull request merged, and nobody has seen a plan of both.
		r.expectLive("", "orders")
		r.finishSecondMerge("orders refunds")
	})
	t.Run("stacked", func(t *testing.T) {
		t.Parallel()
		r := afterMerge(t)
		r.do(openStep, approveStep)
		first := r.mergeQuietly(1)
		r.do("open app-ops invoices", "review app-lead 2 approve", "merge 2")
		r.expectLive("invoices")
		check(t, r.Trigger(t.Context(), first))
		r.do("call apply 1 app")
		check(t, r.CallOn(t.Context(), first, lab.Apply, "app"))
		r.expectLive("invoices")
		r.expectApplySessions(1)
		r.do("run status --workspace app", "expect output current", "expect issues 0")
	})
}

// overlap holds the first push's apply as it saves its state, and merges pull request 2. The apply goes on once a job of
// that merge, after route, has looked at the lock.
func (r rig) overlap(first githubsim.Event) {
	r.t.Helper()
	held, looked, done := make(chan struct{}), make(chan struct{}), make(chan error, 1)
	hold, resume := sync.OnceFunc(func() { close(held) }), sync.OnceFunc(func() { close(looked) })
	r.intercept(func(job lab.JobKind, kind string) int {
		select {
		case <-held:
			if job != lab.Route && kind == "GET locks/app.json" {
				resume()
			}
		default:
		}
		if kind == writeState && job == lab.Apply {
			hold()
			<-looked
		}
		return 0
	})
	defer r.Traffic.Intercept(nil)
	go func() { done <- r.Trigger(r.t.Context(), first) }()
	select {
	case <-held:
	case err := <-done:
		r.fatalf("the first merge applied nothing (%v)", err)
	}
	defer func() {
		resume()
		check(r.t, <-done)
	}()
	check(r.t, r.Trigger(r.t.Context(), r.mergeQuietly(2)))
}

func TestTheRunsOfTwoMergesOverlap(t *testing.T) {
	t.Parallel()
	for change, tip := range map[string]string{"refunds": "orders refunds", "invoices": "invoices"} {
		t.Run(change, func(t *testing.T) {
			t.Parallel()
			r := afterMerge(t)
			r.do(openStep, approveStep)
			var first githubsim.Event
			if stacked := change == "invoices"; stacked {
				first = r.mergeQuietly(1)
				r.do("open app-ops invoices", "review app-lead 2 approve")
			} else {
				r.do("open app-ops refunds", "review app-lead 2 approve")
				first = r.mergeQuietly(1)
			}
			r.overlap(first)
			r.do("expect printed 'Waiting for the apply of #1'")
			// The second plan was made before the first apply, so it no longer says what would happen.
			r.expectLive("orders")
			r.expectApplySessions(1)
			r.finishSecondMerge(tip)
		})
	}
}

func TestAMergeQueueApplies(t *testing.T) {
	t.Parallel()
	t.Run("what a person wrote and another approved", func(t *testing.T) {
		t.Parallel()
		r := afterMerge(t)
		// Its pull request is not the last of the push.
		r.do(openStep, approveStep, "open dns-dev zone", "merge 1 queue 2", "expect state app terraform_data.queue", "expect state dns")
	})
	for _, merge := range []string{"merge 1 by app-ops queue", "merge 1 by merger[bot]", "merge 1 by app-lead"} {
		t.Run("no bot's change with one approver: "+merge, func(t *testing.T) {
			t.Parallel()
			r := afterMerge(t)
			r.do("open renovate[bot] queue", "comment app-lead 1 'rpp plan'", approveStep, "expect status 1 rpp/apply pending",
				merge, "expect says 1 second-person")
			r.expectApplySessions(0)
			r.do("comment app-ops 1 'rpp apply'", "expect state app terraform_data.queue")
		})
	}
}

func TestAForgedPushAppliesNothing(t *testing.T) {
	t.Parallel()
	r := afterMerge(t)
	r.do(openStep, approveStep, "expect status 1 rpp/apply success")
	ownBranch, err := r.GitHub.PushOfHead(1, "")
	check(t, err)
	namesMain, err := r.GitHub.PushOfHead(1, githubsim.DefaultBranch)
	check(t, err)
	runsOnMain := namesMain
	runsOnMain.Ref = "refs/heads/" + githubsim.DefaultBranch
	forge := func(events ...githubsim.Event) {
		for _, event := range events {
			check(t, r.Trigger(t.Context(), event))
			check(t, r.CallOn(t.Context(), event, lab.Apply, "app"))
			if r.job("apply app").Exit == 0 {
				r.fatalf("the apply job did not refuse")
			}
			r.expectApplySessions(0)
		}
	}
	forge(ownBranch, namesMain, runsOnMain)

	// The apply job does not rest on route's record either, which the plan phase's role can write.
	r.Traffic.Intercept(func(call traffic.Call) int {
		if query, _ := url.ParseQuery(call.Query); strings.Contains(query.Get("prefix"), "/pushes/") {
			if err := r.AWS.Put(lab.RecordsBucket, query.Get("prefix")+"forged.json", []byte(`{"format": 1, "merged": {"1": ["app"]}}`)); err != nil {
				t.Error(err)
			}
		}
		return 0
	})
	check(t, r.CallOn(t.Context(), runsOnMain, lab.Apply, "app"))
	r.Traffic.Intercept(nil)
	contains(t, "the apply job's log", r.job("apply app").Log, "not merged")
	r.expectApplySessions(0)

	// A real push of the very files that were approved is no merge either.
	sameFiles, err := r.GitHub.PushDirectly(t.Context(), "app-dev", githubsim.Change{
		Files: parse(t, "testdata/base.txtar", base).Files.Folder("queue"),
	})
	check(t, err)
	forge(sameFiles)
	r.do("expect state app")
}
