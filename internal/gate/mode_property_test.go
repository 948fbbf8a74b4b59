package gate_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/rpp-project/rpp/internal/gate"
)

func TestApplyHistoriesUnderEveryMode(t *testing.T) {
	t.Parallel()
	outcomes := map[string]int{}
	for seed := range uint64(12_000) {
		w := newWorld(seed)
		if w.reviewUnderModes(); w.afterMerge && !w.forgetsUnseen() {
			w.report(t, seed, w.greenMeansAnyMergeApplies(outcomes))
		}
		command := w.anyCommand()
		switch {
		case w.forgetsUnseen():
		case command.verb == byMerge && (!w.afterMerge || w.merged == 0):
			outcomes["a forged merge"]++
			if facts, _ := w.applyFacts(command); len(gate.Apply(facts).Refusals) == 0 {
				w.report(t, seed, "a merge that is no command applies")
			}
		default:
			_, decision, fault := w.decideApply(command, outcomes)
			w.report(t, seed, fault)
			w.countPaths(command, decision.Refusals.Codes(), outcomes)
		}
	}
	reached(t, outcomes, 5, "after-merge", "not-promoted", "not-emergency-team", "a forged merge", "cleared", "not cleared for some mergers",
		"not cleared without push", "not cleared to destroy what has code",
		"merged by an owner", "merged by an outsider", "merged by the approver", "merged by a bot", "merged by a queue",
		"applied with no approval", "applied after the merge by a comment", "applied on request", "second-person on request",
		"second-person with nobody merging", "an emergency that was not told",
		"no approvals, but approval-missing", "no approvals, but changes-requested", "no approvals, but not-owner")
	for _, code := range pastInAnEmergency {
		reached(t, outcomes, 3, "an emergency past "+code)
	}
	for _, code := range []string{
		"fork", "draft", "no-plan", "checks-failed", "behind-base", "locked", "waiting", "registry-changed", "plan-altered", "plan-stale",
		"paused", "unverifiable",
	} {
		reached(t, outcomes, 3, "emergency refused as "+code, "merge refused as "+code)
	}
	reached(t, outcomes, 20, "merge refused as approval-missing", "merge refused as changes-requested", "merge refused as not-promoted")
	t.Log(outcomes)
}

// greenMeansAnyMergeApplies compares what an open pull request's status is told with the rules for each merge that
// could come next.
func (w *world) greenMeansAnyMergeApplies(outcomes map[string]int) string {
	next := *w
	next.second++
	facts, plan := w.applyFacts(order{second: next.second})
	// The run that sets a status writes the comment too, so neither an edit nor a tie is left of the last version.
	if shown, void := w.shownDuring(next.second); w.closed || void || shown != w.onScreen() {
		return ""
	}
	next.merged = next.second
	mergers := append(slices.Clone(everyone), queue)
	refused := slices.DeleteFunc(slices.Clone(mergers), func(by string) bool {
		r, _ := next.ruleOnApply(order{verb: byMerge, by: by, second: next.second})
		return len(r.must) == 0
	})
	outstanding := gate.Outstanding(facts).Codes()
	switch cleared := len(refused) == 0 && !w.callerLacksPush && !plan.leavesCode(); {
	case cleared != (len(outstanding) == 0):
		return fmt.Sprintf("%v is outstanding, and a merge by any of %q would be refused", outstanding, refused)
	case cleared:
		outcomes["cleared"]++
	case len(refused) == 0 && plan.leavesCode():
		outcomes["not cleared to destroy what has code"]++
	case len(refused) == 0:
		outcomes["not cleared without push"]++
	case len(refused) < len(mergers):
		outcomes["not cleared for some mergers"]++
	}
	return ""
}

// countPaths notes which of the modes' rules decided a command.
func (w *world) countPaths(command order, codes []gate.Code, outcomes map[string]int) {
	count := func(holds bool, path string) {
		if holds {
			outcomes[path]++
		}
	}
	shown, _ := w.shownDuring(command.second)
	ordinary, approvers := w.ruleOnAnyApply(command)
	if codes := set(codes); len(codes) == 1 {
		count(true, fmt.Sprint(command.verb, " refused as ", codes[0]))
		count(w.noApprovals, "no approvals, but "+codes[0])
		count(codes[0] == "second-person" && command.by != queue && shown.request.by == command.by, "second-person on request")
		count(codes[0] == "second-person" && isNobody(command.by), "second-person with nobody merging")
		count(codes[0] == "unverifiable" && command.verb == byEmergency && !w.recordBroken(), "an emergency that was not told")
	}
	if len(codes) > 0 {
		return
	}
	count(shown.request.id != 0, "applied on request")
	switch command.verb {
	case byEmergency:
		for _, code := range set(ordinary.must) {
			count(true, "an emergency past "+code)
		}
	case byMerge:
		count(member(w.owners, command.by), "merged by an owner")
		count(command.by == "outsider", "merged by an outsider")
		count(slices.Contains(approvers, command.by), "merged by the approver")
		count(isBot(command.by), "merged by a bot")
		count(command.by == queue, "merged by a queue")
	case byComment:
		count(len(approvers) == 0, "applied with no approval")
		count(w.merged != 0, "applied after the merge by a comment")
	}
}
