package progress

import (
	"maps"
	"slices"

	"github.com/rpp-project/rpp/internal/registry"
)

// promotion works out which earlier stages hold each workspace up. It must be asked about earlier stages first.
type promotion struct {
	statuses  Statuses
	histories Histories
	// failedBefore has, for each workspace, the stages at any distance before it whose apply failed.
	failedBefore map[registry.WorkspaceName][]registry.WorkspaceName
}

// holdsUp names the listed stages whose changes are not applied. A failure holds up all that comes after it, even
// across a stage with nothing to apply.
func (p promotion) holdsUp(workspace *registry.Workspace) (stages []registry.WorkspaceName) {
	var failed []registry.WorkspaceName
	for _, name := range workspace.PromoteFrom {
		earlier, affected := p.statuses[name]
		// After the merge, other merges move a stage on, and that does not unapply this one's change.
		if passed := earlier.Stage.Settled() || earlier.Stage == Outdated && p.histories[name].Merged; affected && !passed {
			stages = append(stages, name)
			if earlier.LastApplyFailed {
				failed = append(failed, name)
			}
		}
		failed = append(failed, p.failedBefore[name]...)
	}
	p.failedBefore[workspace.Name] = slices.Compact(slices.Sorted(slices.Values(failed)))
	return slices.Compact(slices.Sorted(slices.Values(append(stages, failed...))))
}

// LookUp gives the workspace of a name.
type LookUp func(registry.WorkspaceName) *registry.Workspace

// Waves groups the applies of one command, so that each comes after every earlier stage among them.
func Waves(lookUp LookUp, applies []registry.WorkspaceName) (waves [][]registry.WorkspaceName) {
	applied := map[registry.WorkspaceName]int{}
	for _, name := range applies {
		applied[name] = 1
	}
	known := map[registry.WorkspaceName]int{}
	var waveOf func(registry.WorkspaceName) int
	waveOf = func(name registry.WorkspaceName) int {
		wave, found := known[name]
		if !found {
			for _, earlier := range lookUp(name).PromoteFrom {
				wave = max(wave, waveOf(earlier)+applied[earlier])
			}
			known[name] = wave
		}
		return wave
	}
	for _, name := range applies {
		wave := waveOf(name)
		for len(waves) <= wave {
			waves = append(waves, nil)
		}
		waves[wave] = append(waves[wave], name)
	}
	return waves
}

// Promotion is stages that follow one another, as Waves gives them.
type Promotion [][]registry.WorkspaceName

// Promotions groups the workspaces that promote_from joins, directly or through others. One that stands alone is in none.
func Promotions(lookUp LookUp, names []registry.WorkspaceName) (promotions []Promotion) {
	joined := map[registry.WorkspaceName]registry.WorkspaceName{}
	first := func(name registry.WorkspaceName) registry.WorkspaceName {
		for joined[name] != name {
			name = joined[name]
		}
		return name
	}
	var join func(registry.WorkspaceName)
	join = func(name registry.WorkspaceName) {
		if joined[name] != "" {
			return
		}
		joined[name] = name
		for _, earlier := range lookUp(name).PromoteFrom {
			join(earlier)
			joined[first(name)] = first(earlier)
		}
	}
	for _, name := range names {
		join(name)
	}
	groups := map[registry.WorkspaceName][]registry.WorkspaceName{}
	for _, name := range names {
		groups[first(name)] = append(groups[first(name)], name)
	}
	for _, group := range slices.Sorted(maps.Keys(groups)) {
		if waves := Waves(lookUp, groups[group]); len(waves) > 1 {
			promotions = append(promotions, waves)
		}
	}
	return promotions
}
