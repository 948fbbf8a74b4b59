package histories

import (
	"math/rand/v2"
	"slices"
)

// Mode is what the registry says of one workspace.
type Mode struct {
	// Promoted and Dependent name the workspace before it, in `promote_from` and in `depends_on`.
	Promoted, Dependent                bool
	AfterMerge, NoApprovals, Emergency bool
}

// Setup is what stays the same through a history.
type Setup struct {
	// Modes has one for each workspace.
	Modes []Mode
	// FirstCaller is set when no review, close or push to the default branch starts a run.
	FirstCaller bool
}

// Workspaces lists them in the order of Names.
func (s Setup) Workspaces() []Workspace { return []Workspace{0, 1, 2}[:len(s.Modes)] }

// GenerateWithModes is Generate for three workspaces with random modes, and with the commands that go with those.
func GenerateWithModes(seed uint64, length int) History {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 8)), withModes: true}
	g.world.FirstCaller = g.chance(6)
	for i := range Names {
		mode := Mode{AfterMerge: g.chance(40), NoApprovals: g.chance(20), Emergency: g.chance(60)}
		if i > 0 && g.chance(85) {
			mode.Dependent = g.chance(20)
			mode.Promoted = !mode.Dependent
			mode.AfterMerge = mode.AfterMerge || g.world.Modes[i-1].AfterMerge
		}
		g.world.Modes = append(g.world.Modes, mode)
	}
	g.openStages()
	return g.generate(modeMoves, length)
}

var modeMoves = slices.Concat(moves,
	times(6, (*generator).openStages), times(14, (*generator).ship), times(3, (*generator).mergeQuickly), times(6, (*generator).emergency),
	times(3, (*generator).replace), times(4, (*generator).destroy), times(2, (*generator).withdraw), times(1, (*generator).applyAsOutsider),
)

// openStages opens a pull request that changes several workspaces.
func (g *generator) openStages() {
	number := len(g.world.Pulls) + 1
	if g.open(); len(g.world.Pulls) < number {
		return
	}
	for _, workspace := range g.world.Workspaces() {
		if g.world.Pull(number).Own[workspace] == Absent && g.chance(60) {
			g.add(Step{Kind: Push, Pull: number, Workspace: workspace, Item: g.itemBut(Absent)})
		}
	}
}

// makeReady does what usually turns a pull request green.
func (g *generator) makeReady(p *Pull) {
	if g.isBehind(p) && g.chance(85) {
		g.add(Step{Kind: Update, Pull: p.number})
	}
	for _, kind := range []Kind{Plan, Approve, Apply} {
		if g.chance(85) {
			g.add(Step{Kind: kind, Pull: p.number})
		}
	}
}

func (g *generator) ship() {
	g.withPull((*Pull).Open, func(p *Pull) {
		if g.makeReady(p); g.chance(60) {
			g.add(g.mergeOf(p))
		}
	})
}

// mergeQuickly merges up to two pull requests before either's run starts. The runs then come in either order.
func (g *generator) mergeQuickly() {
	var pulls []*Pull
	for range 2 {
		g.withPull(func(p *Pull) bool { return p.Open() && !g.world.FirstCaller && !slices.Contains(pulls, p) }, func(p *Pull) {
			g.makeReady(p)
			pulls = append(pulls, p)
		})
	}
	for _, p := range pulls {
		step := g.mergeOf(p)
		step.Late = true
		g.add(step)
	}
	if g.chance(50) {
		slices.Reverse(pulls)
	}
	for _, p := range pulls {
		g.add(Step{Kind: Deliver, Pull: p.number})
	}
}

func (g *generator) emergency() {
	g.withPull(notClosed, func(p *Pull) {
		by := []Person{OnCall, OnCall, OnCall, OnCall, Author, Outsider}[g.IntN(6)]
		g.add(Step{Kind: Emergency, Pull: p.number, Workspace: g.workspace(), By: by})
	})
}

func (g *generator) applyAsOutsider() {
	g.withPull(notClosed, func(p *Pull) {
		g.add(Step{Kind: Apply, Pull: p.number, By: []Person{Outsider, OnCall}[g.IntN(2)]})
	})
}

func (g *generator) replace() { g.request(Replace, []Item{"a", "a", "b"}[g.IntN(3)]) }

func (g *generator) destroy() { g.request(Destroy, Absent) }

// request is mostly followed by what would apply it.
func (g *generator) request(kind Kind, item Item) {
	g.withPull(notClosed, func(p *Pull) {
		g.add(Step{Kind: kind, Pull: p.number, Workspace: g.workspace(), Item: item})
		for _, kind := range []Kind{Approve, Apply} {
			if g.chance(70) {
				g.add(Step{Kind: kind, Pull: p.number})
			}
		}
	})
}

func (g *generator) withdraw() {
	for _, step := range slices.Backward(g.steps) {
		if (step.Kind == Replace || step.Kind == Destroy) && !g.world.Pull(step.Pull).Closed {
			g.add(Step{Kind: Withdraw, Pull: step.Pull, Workspace: step.Workspace})
			return
		}
	}
}
