package progress_test

import (
	"fmt"
	"slices"

	"github.com/rpp-project/rpp/internal/change"
	"github.com/rpp-project/rpp/internal/progress"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/test/histories"
)

// model stands for the jobs and their records, and leaves every decision to progress. The lab plays the same histories
// through the real ones.
type model struct {
	world    *histories.World
	seen     histories.Seen
	states   [len(histories.Names)]state
	pulls    [1 + histories.MaxPulls][len(histories.Names)]work
	applies  int
	requests int64
	entries  []*registry.Workspace
}

// inputs are all that a plan is made from, but for the state.
type inputs struct {
	code  histories.Code
	terms histories.Item
}

// state has one workspace's lock, live record and comparison.
type state struct {
	holder, applier int
	apply           progress.ApplyID
	applied         inputs
	destroyed       bool
	facts           progress.LiveFacts
	matched         *inputs
}

// work is what one pull request has done in one workspace.
type work struct {
	// branchPlan is the plan that was on show at the merge.
	plan, appliedPlan, branchPlan *plan
	// request is Replace or Destroy while one holds, and named is set once a command has brought the workspace in.
	request   histories.Kind
	requestID int64
	named     bool
	last      *progress.Apply
	approved  change.Digest
}

type plan struct {
	progress.Plan
	of      inputs
	request histories.Kind
}

func (m *model) take(step histories.Step, world *histories.World) histories.Seen {
	number := step.Pull
	if m.world, m.seen.QueueGreen = world, false; m.entries == nil {
		m.entries = entriesOf(world.Setup)
	}
	for _, w := range m.world.Workspaces() {
		m.seen.Workspaces[w].Applied, m.seen.Workspaces[w].Commented = false, false
	}
	if step.Method == histories.Queue {
		m.enqueue(number)
	}
	if slices.Contains([]histories.Kind{histories.Push, histories.Update, histories.Merge}, step.Kind) {
		m.seen.Green[number] = false
		for _, w := range m.world.Workspaces() {
			own := &m.pulls[number][w]
			own.plan, own.branchPlan = nil, own.plan
		}
	}
	// A review counts without its event.
	if step.Kind == histories.Approve {
		for _, w := range m.world.Workspaces() {
			if own := &m.pulls[number][w]; own.plan != nil {
				own.approved = own.plan.Digest
			}
		}
	}
	if !step.Lost {
		m.run(step)
		if number != 0 && world.Pull(number).Open() {
			m.seen.Green[number] = m.statuses(number).Green()
		}
	}
	for _, w := range m.world.Workspaces() {
		m.seen.Workspaces[w].State = string(m.states[w].facts.State())
	}
	return m.seen
}

func (m *model) run(step histories.Step) {
	switch number := step.Pull; step.Kind {
	case histories.Open, histories.Push, histories.Update, histories.Reopen, histories.Plan:
		for _, w := range m.scope(number) {
			if s := &m.states[w]; step.Kind == histories.Reopen && s.applier == number && s.facts.State() == progress.Abandoned {
				s.facts.Compared = progress.Ahead
			}
			if step.Kind == histories.Plan || m.pulls[number][w].plan != nil || m.stage(number, w) != progress.Applied {
				m.plan(number, w)
			}
		}
		if step.Kind == histories.Reopen {
			m.takeBackOutdated(m.scope(number)...)
		}
	case histories.Apply:
		if step.By == histories.Author {
			m.applyInWaves(number, func(w histories.Workspace) bool { return !m.world.Modes[w].AfterMerge || m.world.Pull(number).Merged })
			m.planDependents(number)
		}
	case histories.Emergency:
		m.emergency(step)
	case histories.Replace, histories.Destroy, histories.Withdraw:
		m.request(step)
	case histories.Unlock:
		m.states[step.Workspace].holder = 0
	case histories.Close:
		m.closed(number)
	case histories.Merge, histories.Deliver:
		m.takeBackOutdated(m.scope(number)...)
		m.applyOnMerge(number)
		for _, w := range m.scope(number) {
			if m.isLive(w, m.tip(w)) {
				m.noteMatch(w)
			} else {
				m.plan(number, w)
			}
		}
	case histories.Direct:
		m.takeBackOutdated(step.Workspace)
		m.compare(step.Workspace, true)
	case histories.Drift:
		m.drift()
	}
}

func (m *model) tip(w histories.Workspace) inputs { return inputs{m.world.Main[w], m.world.Terms[w]} }

func (m *model) head(number int, w histories.Workspace) inputs {
	if pull := m.world.Pull(number); !pull.Merged {
		return inputs{pull.Head(w), m.world.Terms[w]}
	}
	return m.tip(w)
}

func (m *model) isLive(w histories.Workspace, of inputs) bool {
	return m.states[w].facts.Applied && !m.states[w].destroyed && m.states[w].applied == of
}

func (m *model) planIsEmpty(w histories.Workspace, of inputs) bool {
	return slices.Equal(of.code.Wants(of.terms), m.seen.Workspaces[w].Live)
}

func (m *model) scope(number int) []histories.Workspace {
	return slices.DeleteFunc(m.world.Workspaces(), func(w histories.Workspace) bool {
		return m.world.Pull(number).Own[w] == histories.Absent && m.states[w].applier != number && !m.pulls[number][w].named
	})
}

func (m *model) history(number int, w histories.Workspace) progress.History {
	pull, own, s := m.world.Pull(number), m.pulls[number][w], m.states[w]
	history := progress.History{Affected: true, LastApply: own.last, Merged: pull.Merged, Request: own.requestID}
	if s.applier != number {
		history.OtherApply = s.apply
	} else if own.plan == nil && own.request == "" && m.isLive(w, m.head(number, w)) {
		own.plan = own.appliedPlan
	}
	if own.plan == nil {
		history.IsLive = pull.Merged && m.isLive(w, m.tip(w))
		return history
	}
	base := pull.Base[w]
	if pull.Merged {
		base = own.plan.of.code
	}
	history.Plan, history.BehindBase, history.TermsChanged = &own.plan.Plan, base != m.world.Main[w], own.plan.of.terms != m.world.Terms[w]
	return history
}

func (m *model) histories(number int) progress.Histories {
	all := progress.Histories{}
	for _, w := range m.scope(number) {
		history := m.history(number, w)
		all[m.entries[w].Name] = history
		history.Cleared = !m.world.FirstCaller && m.isApproved(number, w) && m.isSound(number, w, all) && !history.Plan.LeavesCode
		all[m.entries[w].Name] = history
	}
	return all
}

func (m *model) statuses(number int) progress.Statuses {
	// The registry's order is not that of the stages.
	backwards := slices.Clone(m.entries)
	slices.Reverse(backwards)
	return progress.Of(backwards, m.histories(number))
}

func (m *model) stage(number int, w histories.Workspace) progress.Stage {
	return m.status(number, w).Stage
}

func (m *model) status(number int, w histories.Workspace) progress.Status {
	return m.statuses(number)[m.entries[w].Name]
}

// enqueue decides in the world as it was before the merge.
func (m *model) enqueue(number int) {
	after := m.world
	before, pull := *after, *after.Pull(number)
	before.Pulls, pull.Merged = slices.Clone(after.Pulls), false
	before.Pulls[number-1] = &pull
	for _, w := range m.world.Workspaces() {
		before.Main[w][number] = histories.Absent
	}
	m.world = &before
	m.seen.QueueGreen = m.statuses(number).Green()
	m.world = after
}

func (m *model) plan(number int, w histories.Workspace) {
	own, of := &m.pulls[number][w], m.head(number, w)
	all, live := m.histories(number), m.seen.Workspaces[w].Live
	made := &plan{of: of, request: own.request, Plan: progress.Plan{
		Digest: change.Digest(fmt.Sprint(of, live, own.request)), After: all.Finished(m.entries[w].Name), AfterOther: m.states[w].apply,
		Request: own.requestID, LeavesCode: own.request == histories.Destroy,
	}}
	for _, name := range m.entries[w].DependsOn {
		made.AfterUpstreams = map[registry.WorkspaceName]progress.ApplyID{name: all.Finished(name)}
	}
	switch own.plan = made; {
	case m.world.Modes[w].Dependent && len(m.status(number, w).WaitsFor) > 0:
		made.Outcome, made.Digest = progress.Deferred, ""
	case own.request == "" && m.planIsEmpty(w, of), own.request == histories.Destroy && len(live) == 0:
		made.Outcome = progress.IsEmpty
	}
	if !m.world.Pull(number).Merged {
		return
	}
	if own.named = true; m.stage(number, w).Settled() {
		m.noteMatch(w)
	} else {
		m.states[w].facts.Compared, m.seen.Workspaces[w].Commented = progress.Behind, true
	}
}

func (m *model) isHeld(w histories.Workspace) bool {
	holder := m.states[w].holder
	return holder != 0 && m.world.Pull(holder).Open()
}

// isSound has the few rules of the gate that bear on what is live, and that hold in an emergency too.
func (m *model) isSound(number int, w histories.Workspace, all progress.Histories) bool {
	history := all[m.entries[w].Name]
	return history.Plan != nil && (!m.isHeld(w) || m.states[w].holder == number) &&
		!history.BehindBase && !history.TermsChanged && history.Plan.Request == history.Request && !all.Stale(m.entries[w], history.Plan)
}

func (m *model) isApproved(number int, w histories.Workspace) bool {
	own := m.pulls[number][w]
	return own.plan != nil && (m.world.Modes[w].NoApprovals || own.approved == own.plan.Digest)
}

func (m *model) apply(number int, w histories.Workspace) {
	own := &m.pulls[number][w]
	if stage := m.stage(number, w); stage != progress.Unapplied && stage != progress.Cleared || !m.isSound(number, w, m.histories(number)) {
		return
	}
	// A run on another pull request may come at any moment, so what it would set then must not be green either.
	m.takeBack(func(other int) bool {
		all := m.histories(other)
		history := all[m.entries[w].Name]
		history.OtherApplying = true
		all[m.entries[w].Name] = history
		return other != number && !progress.Of(m.entries, all).Green()
	})
	m.applies++
	of := own.plan.of
	own.last, own.appliedPlan = &progress.Apply{ID: progress.ApplyID(fmt.Sprint(m.applies)), Digest: own.plan.Digest, Outcome: progress.Succeeded}, own.plan
	destroys := own.plan.request == histories.Destroy
	if slices.Contains(of.code[:], histories.Broken) && !destroys {
		own.last.Outcome = progress.Failed
	} else {
		own.request, own.requestID = "", 0
	}
	seen := &m.seen.Workspaces[w]
	seen.Applied, seen.Turn = true, m.applies
	seen.Live = slices.DeleteFunc(of.code.Wants(of.terms), func(item histories.Item) bool { return destroys || item == histories.Broken })
	m.states[w] = state{holder: number, applier: number, apply: own.last.ID, applied: of, destroyed: destroys, matched: &of, facts: progress.LiveFacts{
		Started: true, Applied: own.last.Outcome == progress.Succeeded, FromDefaultBranch: m.world.Pull(number).Merged, LeftCode: destroys,
	}}
}

func (m *model) takeBack(from func(number int) bool) {
	for i, pull := range m.world.Pulls {
		if number := i + 1; pull.Open() && m.seen.Green[number] && from(number) {
			m.seen.Green[number] = false
		}
	}
}

func (m *model) takeBackOutdated(among ...histories.Workspace) {
	m.takeBack(func(number int) bool {
		return slices.ContainsFunc(m.scope(number), func(w histories.Workspace) bool { return slices.Contains(among, w) && !m.status(number, w).Green() })
	})
}

func (m *model) noteMatch(w histories.Workspace) {
	m.states[w].facts.Compared, m.states[w].matched = progress.Current, new(m.tip(w))
}

func (m *model) codeChanged(w histories.Workspace) bool {
	return m.states[w].matched != nil && *m.states[w].matched != m.tip(w) || m.states[w].destroyed && m.states[w].facts.Compared != progress.Current
}

func (m *model) closed(number int) {
	for _, w := range m.world.Workspaces() {
		switch s := &m.states[w]; {
		case s.applier != number, s.facts.State() == progress.Current && !m.codeChanged(w):
		case m.isLive(w, m.tip(w)):
			m.noteMatch(w)
		default:
			s.facts.Compared, m.seen.Workspaces[w].Commented = progress.Abandoned, true
		}
	}
}

func (m *model) drift() {
	for _, w := range m.world.Workspaces() {
		if s := &m.states[w]; !m.isHeld(w) {
			m.compare(w, false)
		} else if s.facts.State() == progress.Current && m.codeChanged(w) {
			s.facts.Compared = progress.Behind
		}
	}
	m.takeBackOutdated(m.world.Workspaces()...)
}

// compare plans the default branch.
func (m *model) compare(w histories.Workspace, pushed bool) {
	if m.seen.Workspaces[w].HasIssue = !m.planIsEmpty(w, m.tip(w)); !m.seen.Workspaces[w].HasIssue {
		m.noteMatch(w)
		return
	}
	s := &m.states[w]
	difference := progress.Difference{Pushed: pushed, Before: s.facts.State(), CodeChanged: m.codeChanged(w)}
	if difference.Before == progress.Ahead || difference.Before == progress.Abandoned {
		applier := m.world.Pull(s.applier)
		difference.ApplierOpen, difference.ApplierClosed = applier.Open(), applier.Closed
	}
	s.facts.Compared = difference.Cause()
}
