package histories

import (
	"math/rand/v2"
	"slices"
)

// History is what is done, in order, to a repository.
type History struct {
	Setup
	Steps []Step
}

// Generate gives a seed's history of two workspaces with no mode, of so many moves. A move is a step, or the few that
// usually come together. A longer history starts as the shorter one does.
func Generate(seed uint64, length int) History {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 7)), world: World{Setup: Setup{Modes: make([]Mode, 2)}}}
	g.open()
	return g.generate(moves, length)
}

func (g *generator) generate(moves []func(*generator), length int) History {
	for made := 1; made < length; {
		before := len(g.steps)
		moves[g.IntN(len(moves))](g)
		if len(g.steps) > before {
			made++
		}
	}
	// Only a drift run is promised to find what no event told.
	if g.unheard {
		g.drift()
	}
	return History{g.world.Setup, g.steps}
}

// moves has each move as often as it should come. One that is impossible just then adds no step.
var moves = slices.Concat(
	times(6, (*generator).open), times(4, (*generator).push), times(2, (*generator).update), times(2, (*generator).approve),
	times(1, (*generator).plan), times(9, (*generator).apply), times(3, (*generator).unlock), times(2, (*generator).closePull),
	times(2, (*generator).reopen), times(5, (*generator).merge), times(2, (*generator).direct), times(1, (*generator).edit),
	times(1, (*generator).drift),
)

func times(n int, move func(*generator)) []func(*generator) {
	return slices.Repeat([]func(*generator){move}, n)
}

type generator struct {
	*rand.Rand
	world World
	steps []Step
	// unheard is set from a lost event or a registry edit until the next drift run.
	unheard bool
	// withModes is set for a history of GenerateWithModes.
	withModes bool
}

func (g *generator) chance(percent int) bool { return g.IntN(100) < percent }

func (g *generator) add(step Step) {
	switch step.Kind {
	case Drift:
		g.unheard = false
	case Edit:
		g.unheard = true
	case Merge, Direct, Close, Reopen:
		step.Lost = g.chance(15) || step.Late
	case Deliver, Replace, Destroy, Withdraw:
	default:
		step.Lost = g.chance(2)
	}
	if g.world.FirstCaller && slices.Contains([]Kind{Merge, Direct, Close}, step.Kind) {
		step.Lost = true
	}
	g.unheard = g.unheard || step.Lost
	g.world.take(step)
	g.steps = append(g.steps, step)
}

// workspace is mostly the first, since faults lie where pull requests overlap.
func (g *generator) workspace() Workspace {
	if !g.withModes && g.chance(85) {
		return 0
	}
	return Workspace(g.IntN(len(g.world.Modes)))
}

func (g *generator) itemBut(old Item) Item {
	items := slices.DeleteFunc([]Item{"a", "a", "a", "b", "b", "c", Idle, Idle, Idle, Broken}, func(item Item) bool { return item == old })
	return items[g.IntN(len(items))]
}

// withPull picks one of the pull requests that fit, if any does.
func (g *generator) withPull(fits func(*Pull) bool, do func(*Pull)) {
	if pulls := slices.DeleteFunc(slices.Clone(g.world.Pulls), func(p *Pull) bool { return !fits(p) }); len(pulls) > 0 {
		do(pulls[g.IntN(len(pulls))])
	}
}

func notClosed(p *Pull) bool { return !p.Closed }

func (g *generator) open() {
	if len(g.world.Pulls) < MaxPulls {
		g.add(Step{Kind: Open, Pull: len(g.world.Pulls) + 1, Workspace: g.workspace(), Item: g.itemBut(Absent)})
	}
}

func (g *generator) push() {
	g.withPull((*Pull).Open, func(p *Pull) {
		workspace := g.workspace()
		if g.chance(25) {
			workspace = Workspace(len(g.world.Modes) - 1)
		}
		item := g.itemBut(p.Own[workspace])
		if p.Own[workspace] != Absent && g.chance(35) {
			item = Absent
		}
		g.add(Step{Kind: Push, Pull: p.number, Workspace: workspace, Item: item})
	})
}

func (g *generator) isBehind(p *Pull) bool { return p.Open() && p.baseCommit != g.world.commit }

func (g *generator) update() {
	g.withPull(g.isBehind, func(p *Pull) { g.add(Step{Kind: Update, Pull: p.number}) })
}

func (g *generator) approve() {
	g.withPull(notClosed, func(p *Pull) { g.add(Step{Kind: Approve, Pull: p.number}) })
}

func (g *generator) plan() {
	g.withPull(notClosed, func(p *Pull) { g.add(Step{Kind: Plan, Pull: p.number}) })
}

// apply mostly does first what the apply needs.
func (g *generator) apply() {
	g.withPull(notClosed, func(p *Pull) {
		last := g.steps[len(g.steps)-1]
		switch {
		case g.isBehind(p) && g.chance(70):
			g.add(Step{Kind: Update, Pull: p.number})
		case last.Pull != p.number && g.chance(40):
			g.add(Step{Kind: Plan, Pull: p.number})
		}
		if g.chance(90) {
			g.add(Step{Kind: Approve, Pull: p.number})
		}
		g.add(Step{Kind: Apply, Pull: p.number})
	})
}

func (g *generator) unlock() {
	if slices.ContainsFunc(g.steps, func(s Step) bool { return s.Kind == Apply }) {
		g.withPull((*Pull).Open, func(p *Pull) { g.add(Step{Kind: Unlock, Pull: p.number, Workspace: g.workspace()}) })
	}
}

func (g *generator) closePull() {
	g.withPull((*Pull).Open, func(p *Pull) { g.add(Step{Kind: Close, Pull: p.number}) })
}

func (g *generator) reopen() {
	g.withPull(func(p *Pull) bool { return p.Closed }, func(p *Pull) { g.add(Step{Kind: Reopen, Pull: p.number}) })
}

func (g *generator) merge() {
	g.withPull((*Pull).Open, func(p *Pull) { g.add(g.mergeOf(p)) })
}

func (g *generator) mergeOf(p *Pull) Step {
	step := Step{Kind: Merge, Pull: p.number, Method: []Method{MergeCommit, Squash, Rebase, Queue}[g.IntN(4)]}
	if g.withModes {
		step.By = []Person{Author, Approver, Outsider, Bot}[g.IntN(4)]
	}
	return step
}

func (g *generator) direct() {
	workspace := g.workspace()
	g.add(Step{Kind: Direct, Workspace: workspace, Item: g.itemBut(g.world.Main[workspace][0])})
}

func (g *generator) edit() {
	workspace, item := g.workspace(), Item("x")
	if g.world.Terms[workspace] == item {
		item = Absent
	}
	g.add(Step{Kind: Edit, Workspace: workspace, Item: item})
}

func (g *generator) drift() { g.add(Step{Kind: Drift}) }
