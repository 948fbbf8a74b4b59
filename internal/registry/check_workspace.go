package registry

import (
	"path"
	"slices"
	"strings"

	"github.com/rpp-project/rpp/internal/diag"
)

// checkWorkspace checks the rules that span a workspace's fields, and resolves the names that it gives.
func (l *loader) checkWorkspace(d draft, registry *Registry) {
	l.checkApprovals(d, registry.Teams[d.Team])
	l.checkVarFiles(d)
	l.checkState(d, registry.Pipeline)
	d.Escalate = l.escalations(d)
	d.DependsOn = l.dependencies(d, registry)
	d.Allow.ReadState = l.readableStates(d, registry.Pipeline)
}

func (l *loader) checkApprovals(d draft, team *Team) {
	if team == nil || len(team.GitHub) > 0 || len(team.Members) == 0 || d.Approvals <= len(team.Members) {
		return
	}
	l.addFor(d.Name, "approvals of "+string(team.Name),
		diag.Errorf(d.fields.get("approvals").at, "%s: approvals is %d, more than the members of team %s (%d)", d.Name, d.Approvals, team.Name, len(team.Members)).
			WithFix("Lower approvals, or add members at %s.", team.Source))
}

func (l *loader) checkVarFiles(d draft) {
	for _, file := range d.fields.get("var_files").elements() {
		if problem := leavesRepository(path.Join(d.Dir, file.text)); problem != "" && d.Dir != "" {
			l.addFor(d.Name, "var_files", diag.Errorf(file.at, "%s: var_files: %s, from %s, %s", d.Name, quote(file.text), d.Dir, problem).
				WithFix("Name a file of the repository, by its path from dir."))
		}
	}
}

func (l *loader) escalations(d draft) []Escalation {
	var rules []Escalation
	for _, rule := range d.fields.get("escalate").elements() {
		if team, known := l.findTeam(d.Name, "escalate", rule.get("team")); known {
			rules = append(rules, Escalation{
				Types: texts[string](rule.get("types")), Actions: texts[Action](rule.get("actions")), Team: TeamName(team.key.text),
			})
		}
	}
	return rules
}

func (l *loader) dependencies(d draft, registry *Registry) []WorkspaceName {
	var names node
	for _, item := range d.fields.get("depends_on").elements() {
		e, known := l.findWorkspace(d.Name, "depends_on", item)
		if !known {
			continue
		}
		switch other := registry.Workspaces[WorkspaceName(e.key.text)]; {
		case other == d.Workspace:
			l.addFor(d.Name, "itself", diag.Errorf(item.at, "%s: depends_on names the workspace itself", d.Name).
				WithFix("Remove it. If the list is inherited, give this workspace its own, such as depends_on: []."))
		case other.Repo != d.Repo && other.Repo != "" && d.Repo != "":
			l.addFor(d.Name, "other repository", diag.Errorf(item.at, "%s: depends_on names %s, which is in another repository, %s", d.Name, other.Name, other.Repo).
				WithFix("Remove it: depends_on orders the applies of one pull request. To read its outputs, use allow.read_state."))
		default:
			names.items = append(names.items, e.key)
		}
	}
	return texts[WorkspaceName](&names)
}

func (l *loader) readableStates(d draft, pipeline *Pipeline) []string {
	var states node
	for _, item := range d.fields.get("allow").get("read_state").elements() {
		address, direct := strings.CutPrefix(item.text, s3Scheme)
		switch {
		case !direct:
			if e, known := l.findWorkspace(d.Name, "allow.read_state", item); known {
				states.items = append(states.items, e.key)
			}
		case pipeline != nil && strings.HasPrefix(address, pipeline.Bucket+"/"):
			l.addFor(d.Name, "read records", diag.Errorf(item.at, "%s: allow.read_state names the records bucket, %s", d.Name, pipeline.Bucket).
				WithFix("Remove it: that bucket holds saved plans with their secrets, and no state."))
		default:
			states.items = append(states.items, item)
		}
	}
	return texts[string](&states)
}

// checkOrder reports the cycles of depends_on.
func (l *loader) checkOrder(drafts []draft) {
	const done = -1
	// position holds one more than a workspace's index in the trail, while it is there.
	position := make([]int, len(drafts))
	var trail []string
	var visit func(i int)
	visit = func(i int) {
		d := drafts[i]
		trail = append(trail, string(d.Name))
		position[i] = len(trail)
		for _, name := range d.DependsOn {
			switch next := l.workspaces.index[strings.ToLower(string(name))]; position[next] {
			case done:
			case 0:
				visit(next)
			default:
				l.addFor(d.Name, "cycle", diag.Errorf(d.fields.get("depends_on").at, "depends_on makes a cycle: %s", cycle(trail[position[next]-1:])).
					WithFix("Remove one of these dependencies, so that a workspace can go first."))
			}
		}
		trail, position[i] = trail[:len(trail)-1], done
	}
	for i := range drafts {
		if position[i] == 0 {
			visit(i)
		}
	}
}

func cycle(names []string) string {
	if len(names) > maxNamed {
		names = slices.Concat(names[:maxNamed-1], []string{"...", names[len(names)-1]})
	}
	return strings.Join(names, " -> ") + " -> " + names[0]
}
