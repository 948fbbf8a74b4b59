package gate_test

// event is something that can happen, and how often it does.
type event struct {
	weight int
	happen func(*world)
}

var events = []event{
	{6, (*world).pushCode},
	{8, (*world).pushOtherFiles},
	{4, (*world).forcePush},
	{7, (*world).mergeBase},
	{3, (*world).moveApprovals},
	{10, (*world).plan},
	{2, (*world).failPlan},
	{7, (*world).tamper},
	{5, (*world).hide},
	{4, (*world).requestPlan},
	{12, (*world).anyReview},
	{3, (*world).dismiss},
	{4, (*world).changeTeam},
	{1, (*world).takeLock},
	{2, (*world).endOtherPull},
	{3, (*world).applyHere},
	{2, func(w *world) { w.baseChanges++; w.note("the base changes the workspace") }},
	{3, func(w *world) { w.state++; w.note("the resources drift") }},
	{5, func(w *world) { w.terms++; w.note("the registry changes") }},
	{2, (*world).expire},
	{6, (*world).flipSetting},
}

func (w *world) play(events []event, most int) {
	total := 0
	for _, e := range events {
		total += e.weight
	}
	for range w.random.IntN(most + 1) {
		w.tick()
		roll := w.random.IntN(total)
		for _, e := range events {
			if roll -= e.weight; roll < 0 {
				e.happen(w)
				break
			}
		}
	}
}

func (w *world) pusher() string {
	if w.chance(50) {
		return w.author
	}
	return w.pick(everyone...)
}

func (w *world) pushCode() { w.moveHead(w.pusher(), w.newCommit(w.next(), w.head().base), false) }

func (w *world) pushOtherFiles() {
	w.moveHead(w.pusher(), w.newCommit(w.head().code, w.head().base), false)
}

// forcePush goes back to an earlier commit, or to a rewritten copy of one.
func (w *world) forcePush() {
	from, to := w.head(), w.commits[w.random.IntN(len(w.commits))]
	if to == from || w.chance(50) {
		to = w.newCommit(to.code, to.base)
	}
	w.moveHead(w.pusher(), to, false)
	from.gone = w.chance(30)
}

func (w *world) mergeBase() {
	w.moveHead(w.pick(everyone...), w.newCommit(w.head().code, w.baseChanges), true)
	if w.chance(50) {
		w.moveApprovals()
	}
}

func (w *world) moveApprovals() {
	for _, given := range w.reviews {
		if given.approves {
			given.named = w.head()
		}
	}
	w.note("GitHub moves the approvals to the head")
}

func (w *world) plan() {
	w.show(&plan{id: w.next(), of: w.head(), state: w.state, terms: w.terms, applies: w.applies, request: w.request})
}

func (w *world) failPlan() { w.show(nil) }

func (w *world) expire() {
	if shown := w.onScreen(); shown != nil {
		shown.expired = true
		w.note("the stored plan expires")
	}
}

func (w *world) tamper() {
	last := w.lastScreen()
	if last == nil || last.deleted {
		return
	}
	last.tampered, last.deleted = w.second, w.chance(25)
	// An edit that is undone within the second of rpp's write leaves GitHub's answer as it was.
	last.restored = w.second > last.second && w.chance(30)
	w.note("someone edits the plan comment; deleted %t, text restored %t", last.deleted, last.restored)
}

func (w *world) hide() {
	if last := w.lastScreen(); last != nil {
		last.hidden = w.second
		w.note("someone hides the plan comment")
	}
}

func (w *world) review(by string, approves bool) {
	given := &review{by: by, second: w.second, approves: approves, named: w.head(), saw: w.onScreen()}
	// A page that was left open names the commit that it was loaded on.
	if w.chance(8) {
		given.named = w.commits[w.random.IntN(len(w.commits))]
	}
	w.reviews = append(w.reviews, given)
	w.note("%s reviews %s; approves %t", by, given.named.name, approves)
}

func (w *world) anyReview() { w.review(w.pick(everyone...), w.chance(70)) }

func (w *world) dismiss() {
	if len(w.reviews) > 0 {
		i := w.random.IntN(len(w.reviews))
		w.reviews[i].dismissed = true
		w.note("review %d is dismissed", i+1)
	}
}

func (w *world) changeTeam() {
	if w.chance(70) {
		w.owners = toggled(w.owners, w.pick(everyone...))
	} else {
		w.security = toggled(w.security, w.pick(everyone...))
	}
	w.note("owners are %v, security is %v", w.owners, w.security)
}

func (w *world) takeLock() {
	w.holder, w.holderOpen, w.holderRunning = otherPull, true, w.chance(40)
	w.state++
	w.note("another pull request applies; still running %t", w.holderRunning)
}

func (w *world) endOtherPull() {
	if w.holder != otherPull {
		w.takeLock()
	}
	w.holderOpen = false
	if w.chance(50) {
		w.baseChanges++
	}
	w.note("the other pull request is closed or merged; the base has %d changes", w.baseChanges)
}

func (w *world) applyHere() {
	w.holder, w.holderOpen, w.holderRunning = thisPull, true, w.chance(30)
	w.applies++
	w.note("this pull request starts an apply; still running %t", w.holderRunning)
}

func (w *world) flipSetting() {
	names := []string{"fork", "closed", "draft", "another base", "paused", "failed checks", "waiting upstream"}
	i := w.random.IntN(len(names))
	setting := []*bool{&w.fork, &w.closed, &w.draft, &w.sideBase, &w.paused, &w.checksFail, &w.upstreamWaits}[i]
	*setting = !*setting
	w.note("%s: %t", names[i], *setting)
}

func (w *world) requestPlan() {
	request := w.order(w.pick(everyone...))
	request.names = [][]string{nil, nil, {"app"}, {"network"}}[w.random.IntN(4)]
	w.note("it is `rpp plan` for %v", request.names)
	w.requests = append(w.requests, request)
}

func (w *world) usually(percent int, step func()) {
	if w.chance(percent) {
		w.tick()
		step()
	}
}

// planAndReview is the usual way to an approved plan, with accidents before, between and after its steps.
func (w *world) planAndReview(events []event) {
	if w.borrowed {
		w.usually(90, func() {
			request := w.order(w.pick("lead", "lead", "senior", "outsider"))
			request.names = []string{"app"}
			w.note("it is `rpp plan app`")
			w.requests = append(w.requests, request)
		})
	}
	w.play(events, 3)
	w.usually(95, w.plan)
	w.play(events, 1)
	w.usually(90, func() { w.review(w.pick("lead", "lead", "dual"), true) })
	w.usually(35, func() { w.review("senior", true) })
	w.usually(45, func() { w.review(w.pick(w.pick(everyone...), "auditor", "auditor"), true) })
	w.play(events, 3)
	w.usually(75, w.plan)
	w.tick()
}

func (w *world) applyHistory() order {
	w.planAndReview(events)
	command := w.order(w.pick("dev", "dev", "lead", "lead", w.pick(everyone...)))
	// The job starts a while after the comment.
	w.usually(35, func() { w.play(events, 3) })
	return command
}

var planEvents = []event{
	{3, (*world).pushCode},
	{3, (*world).pushOtherFiles},
	{2, (*world).forcePush},
	{2, (*world).mergeBase},
	{9, (*world).requestPlan},
	{3, func(w *world) { w.orderDeletion(w.pick(everyone...)) }},
	{2, (*world).changeTeam},
	{1, (*world).flipSetting},
	{1, func(w *world) { w.baseChanges++ }},
}

// planHistory gives the `rpp plan` that started the run, or nil when a push did.
func (w *world) planHistory() *order {
	w.planByWriters, w.hasEmergency = w.chance(20), w.chance(30)
	w.play(planEvents, 6)
	if w.chance(50) {
		return nil
	}
	w.tick()
	var command order
	if by := w.pick(everyone...); w.chance(25) {
		command = w.orderDeletion(by)
	} else {
		command = w.order(by)
		w.requests = append(w.requests, command)
	}
	w.play(planEvents, 1)
	return &command
}
