package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/rpp-project/rpp/internal/lab"
)

const (
	openStep    = "open app-dev queue"
	approveStep = "review app-lead 1 approve"
	applyStep   = "comment app-dev 1 'rpp apply'"
	planStep    = "comment app-dev 1 'rpp plan'"
)

// everyCall is set by the slow tag.
var everyCall bool

// sweep runs a test for each call of a plan and of an apply that choose keeps. Each test has a lab of its own.
func sweep(t *testing.T, choose func([]point) []point, test func(r rig, step string, at point)) {
	healthy := start(t, "", lab.Options{})
	pass := func(point) int { return 0 }
	calls := map[string][]point{openStep: healthy.watch(openStep, pass)}
	healthy.do(approveStep)
	calls[applyStep] = healthy.watch(applyStep, pass)
	healthy.expectRecovered("terraform_data.queue")

	for _, run := range [][2]string{{"apply", applyStep}, {"plan", openStep}} {
		name, step := run[0], run[1]
		chosen := choose(calls[step])
		t.Logf("%s: %d of %d calls", name, len(chosen), len(calls[step]))
		for _, at := range chosen {
			t.Run(name+"/"+at.String(), func(t *testing.T) {
				t.Parallel()
				r := start(t, "", lab.Options{})
				if step == applyStep {
					r.do(openStep, approveStep)
				}
				test(r, step, at)
			})
		}
	}
}

func (p point) writes() bool {
	return !strings.HasPrefix(p.kind, "GET ") && !strings.HasPrefix(p.kind, "HEAD ") &&
		!strings.HasPrefix(p.kind, "sts:") && !strings.Contains(p.kind, "git-upload-pack")
}

// oneOfEachKind keeps the last call of each kind, which has the most work behind it to lose.
func oneOfEachKind(seen map[string]bool) func([]point) []point {
	return func(points []point) (chosen []point) {
		for _, at := range slices.Backward(points) {
			if everyCall || !seen[at.kind] {
				chosen, seen[at.kind] = append(chosen, at), true
			}
		}
		return chosen
	}
}

func TestFaultAtEachCall(t *testing.T) {
	t.Parallel()
	sweep(t, oneOfEachKind(map[string]bool{}), func(r rig, step string, at point) {
		r.failAt(step, at)
		r.expectAccounted()
		if at.kind != writeStatus {
			r.expectNoStatusRunning()
		}
		r.recover()
		r.expectRecovered("terraform_data.queue")
		r.expectNothingLost()
	})
}

// stages are the calls between which a job's death leaves something different behind: its writes, and its roles.
func stages(points []point) []point {
	return slices.DeleteFunc(slices.Clone(points), func(at point) bool {
		if everyCall {
			return !at.writes() && at.kind != assumeRole && at.kind != readRegistry
		}
		return !slices.Contains([]point{
			{lab.Plan, assumeRole, 1}, {lab.Report, editComment, 1},
			{lab.Apply, writeStart, 1}, {lab.Apply, writeState, 1}, {lab.Apply, writeEnd, 1}, {lab.Apply, writeLock, 2},
		}, at)
	})
}

func TestKillAtEachStage(t *testing.T) {
	t.Parallel()
	sweep(t, stages, func(r rig, step string, at point) {
		r.killAt(step, at)
		r.expectAccounted()
		if at.job != lab.Report {
			r.expectNoStatusRunning()
		}
		unsaved := at.kind == writeState
		if unsaved {
			contains(r.t, "the reply", r.said(), "killed", "may exist without being in the state", "`terraform_data.queue`")
		}
		r.recover()
		r.expectRecovered("terraform_data.queue")
		if !unsaved {
			r.expectNothingLost()
		}
	})
}

// An error is never read as "no objection" or "no lock". The job is called directly, so route's gate is no help.
func TestFaultNeverOpensTheGate(t *testing.T) {
	t.Parallel()
	for name, steps := range map[string][]string{
		"changes-requested": {openStep, approveStep, "review app-ops 1 changes"},
		"locked":            {openStep, "open app-dev other", "review app-lead 2 approve", "comment app-dev 2 'rpp apply'", planStep, approveStep},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := start(t, otherChange, lab.Options{})
			r.do(steps...)
			r.do("hold", applyStep, "drop")
			const call = "call apply 1 app"
			points := r.watch(call, func(point) int { return 0 })
			contains(t, "the log", r.job("apply app").Log, name)
			for _, at := range points {
				r.failAt(call, at)
				r.do("! expect assumed app-apply")
			}
		})
	}
}

func TestFaultInRecordingTheStartStopsTheApply(t *testing.T) {
	t.Parallel()
	r := start(t, openStep+"\n"+approveStep, lab.Options{})
	for _, kind := range []string{writeEvent, writeStart} {
		r.failAt(applyStep, point{lab.Apply, kind, 1})
		r.do("! expect assumed app-apply", "expect state app", "expect says 1 unverifiable")
	}
	r.do(applyStep)
	r.expectRecovered("terraform_data.queue")
}

const otherChange = `
-- other/app/other.tf --
resource "terraform_data" "other" {}
`
