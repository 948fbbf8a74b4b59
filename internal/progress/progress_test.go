package progress

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/rpp-project/rpp/internal/change"
	"github.com/rpp-project/rpp/internal/registry"
)

const histories = 5000

// world plays one pull request. It keeps what is really live, which Of never sees.
type world struct {
	*rand.Rand
	workspaces []*registry.Workspace
	histories  Histories
	// code is the head's version of each workspace, and live what its last good apply made of the code and the upstreams.
	code map[registry.WorkspaceName]int
	live map[registry.WorkspaceName]string
	ids  int
	log  []string
}

func newWorld(seed uint64) *world {
	w := &world{Rand: rand.New(rand.NewPCG(seed, 0)), histories: Histories{}, code: map[registry.WorkspaceName]int{}, live: map[registry.WorkspaceName]string{}}
	for i := range 1 + w.IntN(5) {
		workspace := &registry.Workspace{Name: registry.WorkspaceName(fmt.Sprint("w", i))}
		for _, earlier := range w.workspaces {
			if w.IntN(3) == 0 {
				workspace.DependsOn = append(workspace.DependsOn, earlier.Name)
			}
		}
		w.workspaces = append(w.workspaces, workspace)
		w.live[workspace.Name] = w.wanted(workspace)
		w.histories[workspace.Name] = History{Affected: w.IntN(5) > 0}
	}
	return w
}

// wanted is what an apply of the head would make now.
func (w *world) wanted(workspace *registry.Workspace) string {
	text := fmt.Sprint(w.code[workspace.Name])
	for _, upstream := range workspace.DependsOn {
		text += "(" + w.live[upstream] + ")"
	}
	return text
}

func (w *world) update(name registry.WorkspaceName, what string, edit func(*History)) {
	history := w.histories[name]
	edit(&history)
	w.histories[name], w.log = history, append(w.log, what+" "+string(name))
}

func (w *world) newID() ApplyID {
	w.ids++
	return ApplyID(fmt.Sprint(w.ids))
}

func (w *world) plan(workspace *registry.Workspace, fails bool) {
	name := workspace.Name
	plan := &Plan{
		Digest: change.Digest(w.live[name] + " to " + w.wanted(workspace)),
		After:  w.histories.Finished(name), AfterOther: w.histories[name].OtherApply, AfterUpstreams: map[registry.WorkspaceName]ApplyID{},
	}
	for _, upstream := range workspace.DependsOn {
		plan.AfterUpstreams[upstream] = w.histories.Finished(upstream)
	}
	switch {
	case fails:
		plan.Outcome = []PlanOutcome{CodeRefused, PlanBlocked, EngineFailed}[w.IntN(3)]
	case w.live[name] == w.wanted(workspace):
		plan.Outcome = IsEmpty
	}
	w.update(name, "plan", func(h *History) { h.Plan = plan })
}

func (w *world) start(name registry.WorkspaceName) {
	w.update(name, "start", func(h *History) { h.LastApply, h.OtherApply = &Apply{ID: w.newID(), Digest: h.Plan.Digest}, "" })
}

// end makes live what the running apply's plan said, or leaves it half made.
func (w *world) end(name registry.WorkspaceName, outcome ApplyOutcome) {
	w.update(name, fmt.Sprint("end ", outcome), func(h *History) {
		var from, to string
		if _, err := fmt.Sscanf(string(h.LastApply.Digest), "%s to %s", &from, &to); err != nil || outcome != Succeeded {
			to = "broken" + string(w.newID())
		}
		w.live[name], h.LastApply = to, &Apply{ID: h.LastApply.ID, Outcome: outcome, Digest: h.LastApply.Digest}
	})
}

func (w *world) step() {
	workspace := w.workspaces[w.IntN(len(w.workspaces))]
	name, history := workspace.Name, w.histories[workspace.Name]
	running := history.LastApply != nil && history.LastApply.Outcome == Running
	switch event := w.IntN(10); {
	case !history.Affected:
	case event == 0:
		w.code[name]++
		for _, other := range w.workspaces {
			w.update(other.Name, "push", func(h *History) { h.Plan = nil })
		}
	case event <= 4:
		w.plan(workspace, w.IntN(8) == 0)
	case running:
		w.end(name, []ApplyOutcome{Succeeded, Succeeded, Succeeded, Failed, CutOff}[w.IntN(5)])
	case event == 5 && history.LastApply != nil && history.Plan != nil && history.Plan.Outcome != HasChanges, event == 6 && w.status(name).Stage == Applied:
		w.live[name] = "other" + string(w.newID())
		w.update(name, "another pull request applies", func(h *History) { h.OtherApply = w.newID() })
		// That it changes a dependent's plan is not recorded, so those are made again.
		for _, dependent := range w.workspaces {
			if slices.Contains(dependent.DependsOn, name) {
				w.update(dependent.Name, "forget the plan of", func(h *History) { h.Plan = nil })
			}
		}
	case w.status(name).Stage == Unapplied:
		w.start(name)
	}
}

func (w *world) status(name registry.WorkspaceName) Status {
	return Of(w.workspaces, w.histories)[name]
}

// check states the rules again, from what is really live.
func (w *world) check() error {
	statuses := Of(w.workspaces, w.histories)
	shuffled := slices.Clone(w.workspaces)
	w.Shuffle(len(shuffled), func(i, j int) { shuffled[i], shuffled[j] = shuffled[j], shuffled[i] })
	if !reflect.DeepEqual(statuses, Of(shuffled, w.histories)) {
		return fmt.Errorf("the order of the workspaces matters")
	}
	for _, workspace := range w.workspaces {
		name := workspace.Name
		status, affected := statuses[name]
		waits := slices.ContainsFunc(workspace.DependsOn, func(upstream registry.WorkspaceName) bool {
			return w.histories[upstream].Affected && !statuses[upstream].Stage.Settled()
		})
		switch {
		case affected != w.histories[name].Affected:
			return fmt.Errorf("%s has a status, or lacks one, wrongly", name)
		case !affected:
		case status.Stage.Settled() && !waits && w.live[name] != w.wanted(workspace):
			return fmt.Errorf("%s is %s, with %s live and %s wanted", name, status.Stage, w.live[name], w.wanted(workspace))
		case status.Stage == Unapplied && (waits || w.histories[name].Plan.Digest != change.Digest(w.live[name]+" to "+w.wanted(workspace))):
			return fmt.Errorf("%s may be applied too early, or with an outdated plan", name)
		case waits != (len(status.WaitsFor) > 0), status.SurelyWaits && !waits:
			return fmt.Errorf("%s waits for %v", name, status.WaitsFor)
		}
	}
	return nil
}

// finish does what the comment asks, and nothing else. Each apply's run plans only what Dependents names.
func (w *world) finish() error {
	for _, workspace := range w.workspaces {
		if last := w.histories[workspace.Name].LastApply; last != nil && last.Outcome == Running {
			w.end(workspace.Name, Succeeded)
		}
	}
	affected := slices.DeleteFunc(slices.Clone(w.workspaces), func(ws *registry.Workspace) bool { return !w.histories[ws.Name].Affected })
	for _, workspace := range affected {
		w.plan(workspace, false)
	}
	for range len(affected) + 1 {
		i := slices.IndexFunc(affected, func(ws *registry.Workspace) bool { return w.status(ws.Name).Stage == Unapplied })
		if i < 0 {
			break
		}
		name := affected[i].Name
		dependents := Of(w.workspaces, w.histories).Dependents(affected, Work{Applies: []registry.WorkspaceName{name}})
		w.start(name)
		w.end(name, Succeeded)
		for _, workspace := range affected {
			if slices.Contains(dependents, workspace.Name) {
				w.plan(workspace, false)
			}
		}
	}
	for _, workspace := range affected {
		if stage := w.status(workspace.Name).Stage; !stage.Settled() {
			return fmt.Errorf("%s is stuck at %s", workspace.Name, stage)
		}
	}
	return w.check()
}

func TestHistories(t *testing.T) {
	seen := map[Stage]bool{}
	for seed := range uint64(histories) {
		w := newWorld(seed)
		for range 40 {
			w.step()
			if err := w.check(); err != nil {
				t.Fatalf("seed %d: %v, after %q", seed, err, w.log)
			}
			seen[w.status("w1").Stage] = true
		}
		if err := w.finish(); err != nil {
			t.Fatalf("seed %d: %v, after %q", seed, err, w.log)
		}
	}
	for _, stage := range []Stage{Unplanned, AwaitsUpstream, ChecksFailed, PlanFailed, Unapplied, Applying, ApplyFailed, ApplyUnknown, Applied, NoChanges} {
		if !seen[stage] {
			t.Errorf("no history reached %s", stage)
		}
	}
}

func TestADependentIsPlannedWhileItsUpstreamMayProveEmpty(t *testing.T) {
	workspaces := []*registry.Workspace{{Name: "down", DependsOn: []registry.WorkspaceName{"up"}}, {Name: "up"}}
	for name, c := range map[string]struct {
		up    History
		waits bool
	}{
		"no plan yet":       {History{}, false},
		"changes":           {History{Plan: &Plan{}}, true},
		"being planned too": {History{Plan: &Plan{}, Replanning: true}, false},
		"a failed plan":     {History{Plan: &Plan{Outcome: EngineFailed}}, true},
	} {
		c.up.Affected = true
		if got := Of(workspaces, Histories{"up": c.up, "down": {Affected: true}})["down"]; got.SurelyWaits != c.waits || got.Stage != AwaitsUpstream {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}
