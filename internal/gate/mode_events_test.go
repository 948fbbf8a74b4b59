package gate_test

import "slices"

// This file makes the histories of a workspace with `apply: after_merge`, `promote_from`, `emergency` or
// `approvals: none`, and of `rpp replace` and `rpp destroy`.

var modeEvents = slices.Concat(events, []event{
	{6, (*world).askToDelete},
	{2, func(w *world) { w.request = request{}; w.note("`rpp plan app` ends any request") }},
	{6, func(w *world) {
		w.stageWaits = !w.stageWaits
		w.note("an earlier stage is unapplied: %t", w.stageWaits)
	}},
	{2, func(w *world) { w.onCall = toggled(w.onCall, w.pick(everyone...)); w.note("on call are %v", w.onCall) }},
})

// mergedEvents can happen between a merge and its run.
var mergedEvents = []event{
	{3, (*world).plan},
	{2, (*world).tamper},
	{1, (*world).hide},
	{8, (*world).anyReview},
	{2, (*world).dismiss},
	{2, (*world).changeTeam},
	{1, (*world).takeLock},
	{1, (*world).applyHere},
	{2, func(w *world) { w.baseChanges++; w.note("a later merge changes the workspace") }},
	{1, func(w *world) { w.terms++; w.note("the registry changes") }},
}

func (w *world) orderDeletion(by string) order {
	given := w.order(by)
	given.verb, given.names = []verb{toReplace, toDestroy}[w.random.IntN(2)], []string{"app"}
	w.note("it is `rpp %s app`", given.verb)
	w.requests = append(w.requests, given)
	return given
}

func (w *world) askToDelete() {
	if given := w.orderDeletion(w.pick("lead", "lead", "dev", "dual")); member(w.owners, given.by) {
		w.request = request{id: w.next(), verb: given.verb, by: given.by}
	}
}

// reviewUnderModes goes as far as the moment before the command.
func (w *world) reviewUnderModes() {
	w.afterMerge, w.hasEmergency, w.callerLacksPush = w.chance(55), w.chance(70), w.chance(8)
	if w.noApprovals = w.chance(20); w.noApprovals {
		w.approvals = 1
	}
	w.note("after_merge %t, emergency %t, no approvals %t, the caller lacks push %t", w.afterMerge, w.hasEmergency, w.noApprovals, w.callerLacksPush)
	w.usually(15, w.askToDelete)
	w.planAndReview(modeEvents)
	if w.noApprovals && w.chance(50) {
		w.reviews = slices.DeleteFunc(w.reviews, func(r *review) bool { return r.approves })
		w.note("suppose that nobody approved")
	}
}

// anyCommand ends the history with `rpp apply`, `rpp emergency` or the merge. A caller can claim a merge that did not
// happen, or one of a workspace that no merge applies.
func (w *world) anyCommand() order {
	var command order
	merges := !w.closed && w.chance(10)
	switch roll := w.random.IntN(100); {
	case roll < 30:
		w.mergeIf(merges)
		command = w.order(w.pick("auditor", "auditor", "senior", "senior", w.pick(everyone...)))
		command.verb, w.ownersAreTold = byEmergency, w.chance(90)
	case roll < 35 || roll < 85 && w.afterMerge:
		command = w.order(w.pick("dev", "lead", "lead", "outsider", bot, queue, queue))
		if command.verb = byMerge; !w.closed && w.chance(95) {
			w.merged = w.second
		}
	default:
		w.mergeIf(merges)
		command = w.order(w.pick("dev", "dev", "lead", "lead", w.pick(everyone...)))
	}
	w.note("it is %s; merged at %d s, the owners are told %t", command.verb, w.merged, w.ownersAreTold)
	later := modeEvents
	if w.merged != 0 {
		later = mergedEvents
	}
	w.usually(35, func() { w.play(later, 3) })
	return command
}

func (w *world) mergeIf(merges bool) {
	if merges {
		w.merged = w.second
		w.play(mergedEvents, 2)
		w.tick()
	}
}
