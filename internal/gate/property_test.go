package gate_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/rpp-project/rpp/internal/gate"
)

func TestApplyHistories(t *testing.T) {
	t.Parallel()
	outcomes := map[string]int{}
	for seed, played := uint64(0), 0; played < 10_000; seed++ {
		w := newWorld(seed)
		command := w.applyHistory()
		if w.forgetsUnseen() {
			continue
		}
		played++
		facts, decision, fault := w.decideApply(command, outcomes)
		w.report(t, seed, fault+foreseen(facts, decision.Refusals.Codes()))
	}
	reached(t, outcomes, 1200, "applied")
	reached(t, outcomes, 20, "fork", "closed", "draft", "wrong-base", "not-owner", "no-plan", "checks-failed", "approval-missing",
		"changes-requested", "second-person", "behind-base", "locked", "waiting", "registry-changed", "plan-altered", "plan-stale",
		"paused", "unverifiable")
	t.Log(outcomes)
}

// decideApply asks the gate, and holds its answer to the rules and to the promises.
func (w *world) decideApply(command order, outcomes map[string]int) (facts gate.ApplyFacts, decision gate.ApplyDecision, fault string) {
	facts, ran := w.applyFacts(command)
	decision = gate.Apply(facts)
	want, approvers := w.ruleOnApply(command)
	if fault = want.judge(decision.Refusals, outcomes); fault != "" || len(decision.Refusals) > 0 {
		return facts, decision, fault
	}
	outcomes["applied"]++
	if fault = w.brokenPromise(ran, command, set(decision.Approvers)); !slices.Equal(set(decision.Approvers), approvers) {
		fault += fmt.Sprintf(" the approvers are %v, not %v", approvers, decision.Approvers)
	}
	if exception := w.exception(command); string(decision.Exception) != exception {
		fault += fmt.Sprintf(" the exception is %q, not %q", exception, decision.Exception)
	}
	return facts, decision, fault + appliesInDoubt(facts, decision.Exception == "")
}

// foreseen compares the comment's "Next" with what a command met. Only what turns on the command itself may differ.
func foreseen(facts gate.ApplyFacts, met []gate.Code) string {
	outstanding := gate.Outstanding(facts).Codes()
	for _, code := range []gate.Code{gate.Fork, gate.Closed, gate.Locked, gate.Draft, gate.WrongBase, gate.Paused, gate.BehindBase, gate.ChangesRequested} {
		if slices.Contains(outstanding, code) != slices.Contains(met, code) {
			return fmt.Sprintf(" %v is outstanding, and the command met %v", outstanding, met)
		}
	}
	if len(met) == 0 && len(outstanding) > 0 && outstanding[0] != gate.SecondPerson {
		return fmt.Sprintf(" %v is outstanding, and the apply ran", outstanding)
	}
	return ""
}

// appliesInDoubt spoils the facts of an apply that runs, as a fault in gathering them would.
func appliesInDoubt(sound gate.ApplyFacts, restsOnApproval bool) string {
	otherPlan, noInputs, lookAlike := sound, sound, sound
	otherPlan.Plan = new(*sound.Plan)
	otherPlan.Plan.ID += "-unseen"
	noInputs.Inputs = nil
	lookAlike.Comment.Live.Comment++
	doubts := map[string]gate.ApplyFacts{"a plan that was never shown": otherPlan, "a copy of the plan comment": lookAlike}
	if restsOnApproval {
		doubts["unknown inputs"] = noInputs
	}
	for doubt, facts := range doubts {
		if len(gate.Apply(facts).Refusals) == 0 {
			return " it also runs with " + doubt
		}
	}
	return ""
}

func TestPlanHistories(t *testing.T) {
	outcomes := map[string]int{}
	for seed, played := uint64(0), 0; played < 4000; seed++ {
		w := newWorld(seed)
		command := w.planHistory()
		if w.forgetsUnseen() {
			continue
		}
		played++
		decision := gate.Plan(w.planFacts(command))
		want, outsiders := w.ruleOnPlan(command)
		fault := want.judge(decision.Refusals, outcomes)
		switch {
		case fault != "":
		case decision.Runs() != (len(want.must)+len(outsiders) == 0), len(want.must) == 0 && !slices.Equal(set(decision.Outsiders), outsiders):
			fault = fmt.Sprintf("the plan waits for %v, not %v", outsiders, decision.Outsiders)
		case decision.Runs():
			outcomes["planned"]++
			if command != nil && !w.planByWriters && !member(w.owners, command.by) {
				outcomes["planned for the emergency team"]++
			}
		case len(outsiders) > 0:
			outcomes["waits"]++
		case command != nil && command.deletes() && w.isOnCall(command.by) && !member(w.owners, command.by):
			outcomes["no request for the emergency team"]++
		}
		if by := w.pick(everyone...); (gate.Unlock(w.order(by).told(gate.VerbUnlock), team("app", w.owners), w.emergencyTeam(), nil) == nil) != w.mayPlan(order{by: by}) {
			fault += " those who may plan are not those who may unlock, as " + by + " shows"
		}
		w.report(t, seed, fault)
	}
	reached(t, outcomes, 400, "planned", "waits")
	reached(t, outcomes, 20, "fork", "closed", "not-owner", "unverifiable", "planned for the emergency team")
	reached(t, outcomes, 5, "no request for the emergency team")
	t.Log(outcomes)
}

// judge says how refusals differ from the ruling. It counts a code that stands alone, since only then does it decide.
func (r ruling) judge(refusals gate.Refusals, outcomes map[string]int) string {
	got := set(refusals.Codes())
	for _, code := range r.must {
		if !slices.Contains(got, code) {
			return fmt.Sprintf("%s is missing from %v", code, got)
		}
	}
	for _, refusal := range refusals {
		if code := string(refusal.Code); !slices.Contains(r.must, code) && !slices.Contains(r.may, code) {
			return fmt.Sprintf("needless refusal, beside %v: %+v", r.must, refusal)
		} else if refusal.Reason == "" || refusal.Next == "" {
			return code + " lacks a cause or a next step"
		}
	}
	if must := set(r.must); len(must) == 1 {
		outcomes[must[0]]++
	}
	return ""
}

func (w *world) report(t *testing.T, seed uint64, fault string) {
	t.Helper()
	if fault != "" {
		t.Fatalf("seed %d: %s\n%s", seed, fault, strings.Join(w.story, "\n"))
	}
}

func reached(t *testing.T, outcomes map[string]int, least int, names ...string) {
	t.Helper()
	for _, name := range names {
		if outcomes[name] < least {
			t.Errorf("only %d histories end in %s, and the test needs %d", outcomes[name], name, least)
		}
	}
}
