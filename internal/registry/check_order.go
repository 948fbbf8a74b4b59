package registry

import (
	"slices"
	"strings"

	"github.com/rpp-project/rpp/internal/diag"
)

// The fields that name other workspaces.
const (
	dependsOn   = "depends_on"
	promoteFrom = "promote_from"
	readState   = "allow.read_state"
)

// earlier resolves the names in one of those fields.
func (l *loader) earlier(d draft, field string) []WorkspaceName {
	var names node
	for _, item := range d.fields.get(field).elements() {
		e, known := l.findWorkspace(d.Name, field, item)
		if !known {
			continue
		}
		switch other := l.made[l.indexOf(WorkspaceName(e.key.text))].Workspace; {
		case other == d.Workspace:
			l.addFor(d.Name, field+" itself", diag.Errorf(item.at, "%s: %s names the workspace itself", d.Name, field).
				WithFix("Remove it. If the list is inherited, give this workspace its own, such as %s: [].", field))
		case other.Repo != d.Repo && other.Repo != "" && d.Repo != "":
			l.addFor(d.Name, field+" elsewhere", diag.Errorf(item.at, "%s: %s names %s, which is in another repository, %s", d.Name, field, other.Name, other.Repo).
				WithFix("Remove it: %s orders the applies of one pull request. To read its outputs, use allow.read_state.", field))
		case other.Apply == AfterMerge && d.Apply == BeforeMerge && !d.fields.get("apply").is(refused):
			l.addFor(d.Name, field+" after the merge", diag.Errorf(item.at, "%s is applied before the merge, but its %s names %s, which has apply: after_merge", d.Name, field, other.Name).
				WithFix("Each would wait for the other. Give both the same apply, or remove %s from %s.", other.Name, field))
			fallthrough
		default:
			names.items = append(names.items, e.key)
		}
	}
	return texts[WorkspaceName](&names)
}

func (l *loader) indexOf(name WorkspaceName) int {
	return l.workspaces.index[strings.ToLower(string(name))]
}

// checkOrder reports the cycles of depends_on and promote_from together. Only without one has a chain a length.
func (l *loader) checkOrder(drafts []draft) {
	const done = -1
	// position holds one more than a workspace's index in the trail, while it is there.
	position := make([]int, len(drafts))
	// fields holds the field that leads on from each workspace of the trail.
	var trail, fields []string
	var visit func(i int)
	ordered := true
	visit = func(i int) {
		d := drafts[i]
		trail = append(trail, string(d.Name))
		position[i] = len(trail)
		for n, name := range slices.Concat(d.DependsOn, d.PromoteFrom) {
			field := dependsOn
			if n >= len(d.DependsOn) {
				field = promoteFrom
			}
			fields = append(fields[:len(trail)-1], field)
			switch next := l.indexOf(name); position[next] {
			case done:
			case 0:
				visit(next)
			default:
				ordered = false
				l.reportCycle(d, trail[position[next]-1:], fields[position[next]-1:])
			}
		}
		trail, position[i] = trail[:len(trail)-1], done
	}
	for i := range drafts {
		if position[i] == 0 {
			visit(i)
		}
	}
	if ordered {
		l.checkStages(drafts)
	}
}

func (l *loader) reportCycle(last draft, names, fields []string) {
	field := fields[len(fields)-1]
	cause := field + " makes"
	if slices.Contains(fields, dependsOn) && slices.Contains(fields, promoteFrom) {
		cause = dependsOn + " and " + promoteFrom + " make"
	}
	l.addFor(last.Name, "cycle", diag.Errorf(last.fields.get(field).at, "%s a cycle: %s", cause, cycle(names)).
		WithFix("Remove one of these dependencies, so that a workspace can go first."))
}

func cycle(names []string) string {
	if len(names) > maxNamed {
		names = slices.Concat(names[:maxNamed-1], []string{"...", names[len(names)-1]})
	}
	return strings.Join(names, " -> ") + " -> " + names[0]
}

// checkStages reports the first workspace that a chain of promote_from leaves without a wave of apply jobs.
// A dependent is planned anew after what it depends on, so depends_on takes no wave.
func (l *loader) checkStages(drafts []draft) {
	// stage counts the workspaces of the longest chain that ends in each one, and previous is the one before it there.
	stage, previous := make([]int, len(drafts)), make([]int, len(drafts))
	var stageOf func(i int) int
	stageOf = func(i int) int {
		if stage[i] == 0 {
			stage[i] = 1
			for _, name := range drafts[i].PromoteFrom {
				if from := l.indexOf(name); stageOf(from) >= stage[i] {
					stage[i], previous[i] = stage[from]+1, from
				}
			}
		}
		return stage[i]
	}
	for i, d := range drafts {
		if stageOf(i) != MaxStages+1 {
			continue
		}
		chain := make([]string, stage[i])
		for at, n := i, len(chain)-1; n >= 0; at, n = previous[at], n-1 {
			chain[n] = string(drafts[at].Name)
		}
		l.addFor(d.Name, "stages", diag.Errorf(d.fields.get(promoteFrom).at, "%s: promote_from makes a chain of more than %d stages: %s", d.Name, MaxStages, strings.Join(chain, " -> ")).
			WithFix("Shorten it. Workspaces that are promoted from the same stage are applied side by side, and count as one."))
	}
}
