package progress_test

import (
	"slices"

	"github.com/rpp-project/rpp/internal/progress"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/test/histories"
)

// This file is the model's part for the registry's modes, and for the commands that go with them.

func entriesOf(setup histories.Setup) (entries []*registry.Workspace) {
	for w, mode := range setup.Modes {
		entry := &registry.Workspace{Name: registry.WorkspaceName(histories.Names[w])}
		if mode.Promoted {
			entry.PromoteFrom = []registry.WorkspaceName{entries[w-1].Name}
		}
		if mode.Dependent {
			entry.DependsOn = []registry.WorkspaceName{entries[w-1].Name}
		}
		if mode.AfterMerge {
			entry.Apply = registry.AfterMerge
		}
		entries = append(entries, entry)
	}
	return entries
}

// applyInWaves runs each wave backwards, since a job matrix has no order.
func (m *model) applyInWaves(number int, covers func(histories.Workspace) bool) {
	all, statuses := map[registry.WorkspaceName]*registry.Workspace{}, m.statuses(number)
	var applies []registry.WorkspaceName
	for w, entry := range m.entries {
		if all[entry.Name] = entry; covers(histories.Workspace(w)) && statuses[entry.Name].Stage == progress.Unapplied {
			applies = append(applies, entry.Name)
		}
	}
	for _, wave := range progress.Waves((&registry.Registry{Workspaces: all}).Workspace, applies) {
		for _, name := range slices.Backward(wave) {
			w := histories.Workspace(slices.Index(histories.Names[:], string(name)))
			if m.isApproved(number, w) && len(m.status(number, w).Unpromoted) == 0 {
				m.apply(number, w)
			}
		}
	}
}

// applyOnMerge judges by the plans of the branch, which nothing uses afterwards.
func (m *model) applyOnMerge(number int) {
	for w := range m.entries {
		own := &m.pulls[number][w]
		own.plan = own.branchPlan
	}
	m.applyInWaves(number, func(w histories.Workspace) bool { return m.world.Modes[w].AfterMerge })
	for w := range m.entries {
		m.pulls[number][w].plan = nil
	}
}

func (m *model) planDependents(number int) {
	upstreamMoved := map[histories.Workspace]bool{}
	for _, w := range m.scope(number) {
		replans := m.world.Modes[w].Dependent && upstreamMoved[w]
		if upstreamMoved[w+1] = replans || m.seen.Workspaces[w].Applied; replans {
			m.plan(number, w)
		}
	}
}

func (m *model) emergency(step histories.Step) {
	if step.By == histories.OnCall && m.world.Modes[step.Workspace].Emergency {
		m.apply(step.Pull, step.Workspace)
		m.planDependents(step.Pull)
	}
}

func (m *model) request(step histories.Step) {
	own := &m.pulls[step.Pull][step.Workspace]
	switch {
	case step.Kind == histories.Withdraw:
		own.request, own.requestID = "", 0
	case step.Kind == histories.Destroy, slices.Contains(m.seen.Workspaces[step.Workspace].Live, step.Item):
		m.requests++
		own.request, own.requestID = step.Kind, m.requests
	default:
		return
	}
	own.named = true
	m.plan(step.Pull, step.Workspace)
}
