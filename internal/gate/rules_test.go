package gate_test

import (
	"slices"
	"strings"
)

// This file states the rules a second time, from what really happened. It must never import the gate.

func isBot(login string) bool { return strings.HasSuffix(login, "[bot]") }

func member(team []string, login string) bool { return slices.Contains(team, login) && !isBot(login) }

func (w *world) isOnCall(login string) bool { return w.hasEmergency && member(w.onCall, login) }

func (w *world) mayPlan(o order) bool {
	return member(w.owners, o.by) || w.isOnCall(o.by) && !o.deletes()
}

func isNobody(login string) bool { return login == queue || isBot(login) }

const nameless = "(unknown pusher)"

// contributors are as GitHub tells them, and makers as they truly are.
func (w *world) contributors() []string { return w.pushers(true) }

func (w *world) makers() []string { return w.pushers(false) }

func (w *world) pushers(asTold bool) []string {
	all := []string{w.author}
	for _, p := range w.pushes {
		if p.anonymous && asTold {
			p.by = nameless
		}
		if !p.cleanMerge {
			all = append(all, p.by)
		}
	}
	return all
}

// recordBroken reports whether the pushes that GitHub remembers fail to join the branch's creation to the head.
func (w *world) recordBroken() bool {
	var at *commit
	for _, p := range w.pushes {
		if p.forgotten {
			continue
		} else if p.from != at {
			return true
		}
		at = p.to
	}
	return at != w.head()
}

// forgetsUnseen reports whether GitHub forgot pushes that left the branch where it was, which no reader can notice.
func (w *world) forgetsUnseen() bool {
	return !w.recordBroken() && slices.ContainsFunc(w.pushes, func(p push) bool { return p.forgotten })
}

// screensDuring lists what the plan comment was at any moment of a second. Nil is no comment yet. Two writes in one
// second are a tie too: nothing says which of them stayed.
func (w *world) screensDuring(second int) []*screen {
	during := []*screen{nil}
	for _, s := range w.screens {
		switch {
		case s.second > second:
			return during
		case s.second == second:
			during = append(during, s)
		case during[0] != nil && during[0].second == s.second:
			during = slices.Insert(during, 0, s)
		default:
			during = []*screen{s}
		}
	}
	return during
}

// shownDuring gives the plan that was on show as a second began, if the same changes were for all of it.
func (w *world) shownDuring(second int) (shown *plan, void bool) {
	during := w.screensDuring(second)
	void = slices.ContainsFunc(during, func(s *screen) bool { return s != nil && s.tampered != 0 })
	for _, s := range during {
		if s == nil || s.plan == nil || !s.plan.sameChanges(during[0].plan) {
			return nil, void
		}
	}
	return during[0].plan, void
}

// verdicts gives each member's last review, unless that was dismissed. One after the merge is none. One in the very
// second of the merge may have come before it, and so can only refuse.
func (w *world) verdicts(team []string) (last []*review) {
	reviews := slices.DeleteFunc(slices.Clone(w.reviews), func(r *review) bool {
		return w.merged != 0 && (r.second > w.merged || r.second == w.merged && (r.approves || r.dismissed))
	})
	for i, r := range reviews {
		again := slices.ContainsFunc(reviews[i+1:], func(later *review) bool { return later.by == r.by })
		if member(team, r.by) && !again && !r.dismissed {
			last = append(last, r)
		}
	}
	return last
}

func (w *world) objects(team []string) bool {
	return slices.ContainsFunc(w.verdicts(team), func(r *review) bool { return !r.approves })
}

func (w *world) approvers(team []string, p *plan, command order) (logins []string) {
	for _, r := range w.verdicts(team) {
		shown, void := w.shownDuring(r.second)
		if r.approves && !slices.Contains(w.contributors(), r.by) && r.second < command.second &&
			!void && p.sameChanges(shown) && !r.named.gone && r.named.sameInputs(p.of) {
			logins = append(logins, r.by)
		}
	}
	return logins
}

// ruling holds the codes that a refusal must give, and those that it may. With none that it must, the job runs.
type ruling struct{ must, may []string }

func (r *ruling) when(holds bool, code string) {
	if holds {
		r.must = append(r.must, code)
	}
}

// pastInAnEmergency is all that `rpp emergency` gets past.
var pastInAnEmergency = []string{"not-owner", "approval-missing", "changes-requested", "second-person", "not-promoted", "after-merge"}

func (w *world) ruleOnApply(command order) (r ruling, approvers []string) {
	r, approvers = w.ruleOnAnyApply(command)
	if command.verb != byEmergency {
		return r, approvers
	}
	if !w.isOnCall(command.by) {
		return ruling{must: []string{"not-emergency-team"}, may: slices.Concat(r.must, r.may, []string{"unverifiable"})}, nil
	}
	isPast := func(code string) bool { return slices.Contains(pastInAnEmergency, code) }
	r.must, r.may = slices.DeleteFunc(r.must, isPast), slices.DeleteFunc(r.may, isPast)
	if !w.ownersAreTold {
		// Route tells nobody of an apply that is refused anyway.
		r.when(len(r.must) == 0, "unverifiable")
		r.may = append(r.may, "unverifiable")
	}
	return r, approvers
}

func (w *world) ruleOnAnyApply(command order) (r ruling, approvers []string) {
	notOwner := command.verb != byMerge && !member(w.owners, command.by)
	r.when(w.fork, "fork")
	r.when(w.closed || w.merged != 0 && w.sideBase, "closed")
	if len(r.must) > 0 {
		r.when(notOwner, "not-owner")
		return r, nil
	}
	if w.holderRunning || w.holder == otherPull && w.holderOpen {
		return ruling{must: []string{"locked"}}, nil
	}
	r.when(w.draft, "draft")
	r.when(w.sideBase, "wrong-base")
	r.when(notOwner, "not-owner")
	r.when(w.afterMerge && w.merged == 0, "after-merge")
	r.when(w.stageWaits, "not-promoted")
	r.when(w.checksFail, "checks-failed")
	r.when(w.head().base < w.baseChanges, "behind-base")
	r.when(w.upstreamWaits, "waiting")
	r.when(w.paused, "paused")
	r.when(w.recordBroken() && !w.noApprovals, "unverifiable")
	r.when(w.objects(w.owners), "changes-requested")

	p, void := w.shownDuring(command.second)
	last := w.lastScreen()
	if p == nil || p.expired || p.of != w.head() || !p.sameChanges(last.plan) {
		r.when(true, "no-plan")
		// What depends on the plan cannot be judged without one.
		r.may = []string{"approval-missing"}
		if w.recordBroken() {
			r.may = append(r.may, "unverifiable")
		}
		if w.escalates && w.objects(w.security) {
			r.may = append(r.may, "changes-requested")
		}
		return r, nil
	}
	r.when(void || last.tampered != 0, "plan-altered")
	r.when(p.terms != w.terms, "registry-changed")
	r.when(p.applies != w.applies || p.request != w.request, "plan-stale")
	escalated := w.escalates && p.deletes()
	r.when(escalated && w.objects(w.security), "changes-requested")
	// Who contributed matters only where someone must approve.
	if w.noApprovals && !escalated {
		return r, nil
	}
	if r.when(w.recordBroken(), "unverifiable"); w.recordBroken() {
		return r, nil
	}

	approvers = w.approvers(w.owners, p, command)
	r.when(len(approvers) < w.approvals && !w.noApprovals, "approval-missing")
	if escalated {
		others := w.approvers(w.security, p, command)
		r.when(len(others) == 0, "approval-missing")
		approvers = append(approvers, others...)
	}
	approvers = set(approvers)
	// While an approval is missing, whoever gives it may be the second person.
	r.when(!slices.Contains(r.must, "approval-missing") && w.standsAlone(approvers, p, command), "second-person")
	return r, approvers
}

// standsAlone reports whether the one approver has nobody beside them: no other commander, and no other maker.
func (w *world) standsAlone(approvers []string, p *plan, command order) bool {
	if len(approvers) != 1 || approvers[0] != command.by && (command.verb != byMerge || !isNobody(command.by)) {
		return false
	}
	person := approvers[0]
	seconded := slices.ContainsFunc(w.askedByName(), func(o order) bool { return o.by != person && o.second < command.second })
	return p.request.by == person || w.borrowed && !seconded || slices.ContainsFunc(w.contributors(), isBot) || slices.Contains(w.contributors(), nameless)
}

func (w *world) askedByName() []order {
	return slices.DeleteFunc(slices.Clone(w.requests), func(o order) bool { return !member(w.owners, o.by) || !slices.Contains(o.names, "app") })
}

// brokenPromise judges an apply that ran by the true order of events, with no rule about records or seconds.
func (w *world) brokenPromise(ran *plan, command order, approvers []string) string {
	makers := w.makers()
	if w.borrowed {
		makers = nil
		for _, request := range w.askedByName() {
			makers = append(makers, request.by)
		}
	}
	if ran.request.by != "" {
		makers = []string{ran.request.by}
	}
	people := slices.DeleteFunc(set(slices.Concat(makers, approvers, []string{command.by})), isNobody)
	switch {
	case ran.of != w.head() || !ran.sameChanges(command.saw):
		return "it is not the head's plan that the commenter saw"
	case w.exception(command) != "":
	case len(people) < 2:
		return "one person stands behind it"
	case !slices.ContainsFunc(approvers, func(login string) bool { return member(w.owners, login) }):
		return "no owner approved it"
	}
	for _, login := range approvers {
		if slices.Contains(w.contributors(), login) {
			return login + " approved their own work"
		}
		if !slices.ContainsFunc(w.reviews, func(r *review) bool {
			return r.by == login && r.approves && !r.dismissed && ran.sameChanges(r.saw)
		}) {
			return login + " did not see this code and these changes"
		}
	}
	return ""
}

// exception names the way past two people that the registry gives to a command, if any.
func (w *world) exception(command order) string {
	switch {
	case command.verb == byEmergency && w.isOnCall(command.by) && w.ownersAreTold:
		return "emergency"
	case w.noApprovals && (command.verb == byMerge || member(w.owners, command.by)):
		return "approvals-none"
	}
	return ""
}

// ruleOnPlan also gives the outsiders for whose code the plan waits.
func (w *world) ruleOnPlan(command *order) (r ruling, outsiders []string) {
	r.when(w.fork, "fork")
	r.when(w.closed, "closed")
	r.when(command != nil && !w.mayPlan(*command) && (command.deletes() || !w.planByWriters || !member(w.writers, command.by)), "not-owner")
	if w.planByWriters || len(r.must) > 0 {
		return r, nil
	}
	r.when(w.recordBroken(), "unverifiable")
	if len(r.must) > 0 || slices.ContainsFunc(w.requests, w.vouchesForHead) {
		return r, nil
	}
	return r, slices.DeleteFunc(set(w.contributors()), func(login string) bool { return member(w.owners, login) })
}

// vouchesForHead reports whether an owner asked for a plan while the branch held the head's inputs, all that second.
func (w *world) vouchesForHead(request order) bool {
	if !w.mayPlan(request) || request.names != nil && !slices.Contains(request.names, "app") {
		return false
	}
	same := func(c *commit) bool { return c != nil && !c.gone && c.sameInputs(w.head()) }
	return same(request.head) && !slices.ContainsFunc(w.pushes, func(p push) bool {
		return p.second == request.second && (!same(p.from) || !same(p.to))
	})
}

func set[T ~string](all []T) (sorted []string) {
	for _, one := range all {
		sorted = append(sorted, string(one))
	}
	slices.Sort(sorted)
	return slices.Compact(sorted)
}
