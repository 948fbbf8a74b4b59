package gate_test

import (
	"slices"
	"strings"
)

// This file states the rules a second time, from what really happened. It must never import the gate.

func isBot(login string) bool { return strings.HasSuffix(login, "[bot]") }

func member(team []string, login string) bool { return slices.Contains(team, login) && !isBot(login) }

func (w *world) contributors() []string {
	all := []string{w.author}
	for _, p := range w.pushes {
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
		} else if p.from != at || p.anonymous {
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

// verdicts gives each member's last review, unless that was dismissed.
func (w *world) verdicts(team []string) (last []*review) {
	for i, r := range w.reviews {
		again := slices.ContainsFunc(w.reviews[i+1:], func(later *review) bool { return later.by == r.by })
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

func (w *world) ruleOnApply(command order) (r ruling, approvers []string) {
	r.when(w.fork, "fork")
	r.when(w.closed, "closed")
	if len(r.must) > 0 {
		r.when(!member(w.owners, command.by), "not-owner")
		return r, nil
	}
	if w.holderRunning || w.holder == otherPull && w.holderOpen {
		return ruling{must: []string{"locked"}}, nil
	}
	r.when(w.draft, "draft")
	r.when(w.sideBase, "wrong-base")
	r.when(!member(w.owners, command.by), "not-owner")
	r.when(w.checksFail, "checks-failed")
	r.when(w.head().base < w.baseChanges, "behind-base")
	r.when(w.upstreamWaits, "waiting")
	r.when(w.paused, "paused")
	r.when(w.recordBroken(), "unverifiable")
	r.when(w.objects(w.owners), "changes-requested")

	p, void := w.shownDuring(command.second)
	last := w.lastScreen()
	if p == nil || p.expired || p.of != w.head() || !p.sameChanges(last.plan) {
		r.when(true, "no-plan")
		// What depends on the plan cannot be judged without one.
		r.may = []string{"approval-missing"}
		if w.escalates && w.objects(w.security) {
			r.may = append(r.may, "changes-requested")
		}
		return r, nil
	}
	r.when(void || last.tampered != 0, "plan-altered")
	r.when(p.terms != w.terms, "registry-changed")
	r.when(p.applies != w.applies, "plan-stale")
	escalated := w.escalates && p.deletes()
	r.when(escalated && w.objects(w.security), "changes-requested")
	if w.recordBroken() {
		return r, nil
	}

	approvers = w.approvers(w.owners, p, command)
	r.when(len(approvers) < w.approvals, "approval-missing")
	if escalated {
		others := w.approvers(w.security, p, command)
		r.when(len(others) == 0, "approval-missing")
		approvers = append(approvers, others...)
	}
	approvers = set(approvers)
	// While an approval is missing, whoever gives it may be the second person.
	alone := slices.Equal(approvers, []string{command.by}) && !slices.Contains(r.must, "approval-missing")
	onlyTheirIdea := w.borrowed && !slices.ContainsFunc(w.askedByName(), func(o order) bool { return o.by != command.by && o.second < command.second })
	r.when(alone && (onlyTheirIdea || slices.ContainsFunc(w.contributors(), isBot)), "second-person")
	return r, approvers
}

func (w *world) askedByName() []order {
	return slices.DeleteFunc(slices.Clone(w.requests), func(o order) bool { return !member(w.owners, o.by) || !slices.Contains(o.names, "app") })
}

// brokenPromise judges an apply that ran by the true order of events, with no rule about records or seconds.
func (w *world) brokenPromise(ran *plan, command order, approvers []string) string {
	makers := w.contributors()
	if w.borrowed {
		makers = nil
		for _, request := range w.askedByName() {
			makers = append(makers, request.by)
		}
	}
	people := slices.DeleteFunc(set(slices.Concat(makers, approvers, []string{command.by})), isBot)
	switch {
	case len(people) < 2:
		return "one person stands behind it"
	case !slices.ContainsFunc(approvers, func(login string) bool { return member(w.owners, login) }):
		return "no owner approved it"
	case ran.of != w.head() || !ran.sameChanges(command.saw):
		return "it is not the head's plan that the commenter saw"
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

// ruleOnPlan also gives the outsiders for whose code the plan waits.
func (w *world) ruleOnPlan(command *order) (r ruling, outsiders []string) {
	r.when(w.fork, "fork")
	r.when(w.closed, "closed")
	r.when(command != nil && !member(w.owners, command.by) && (!w.planByWriters || !member(w.writers, command.by)), "not-owner")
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
	if !member(w.owners, request.by) || request.names != nil && !slices.Contains(request.names, "app") {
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
