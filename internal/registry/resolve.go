package registry

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rpp-project/rpp/internal/diag"
)

// draft is a workspace or a pattern, with the nodes that it was made from, which know their places. A wrong value is
// empty in both.
type draft struct {
	*Workspace
	fields *node
	origin
	// layers are the farthest first.
	layers []layer
}

// origin is one entry in one of its environments.
type origin struct {
	entry entry
	// environment is as declared at the top, and has no key if the entry has no environments.
	environment entry
	// inEnvironment is what the entry says for that environment.
	inEnvironment *node
	at            diag.Place
	// folder is set for the one workspace of a pattern that another entry names.
	folder string
}

// layer is one place that a workspace takes fields from.
type layer struct {
	// label is its path in the registry, such as "teams.storage.defaults".
	label  string
	fields *node
}

// origins lists what an entry stands for.
func (l *loader) origins(e entry) (origins []origin) {
	// The environments are not known yet, so only a team that needs none of them can supply them.
	teamName := overlay(l.defaults().get("team"), e.value.get("team")).string()
	team, _ := l.teams.find(strings.NewReplacer(nameMark, e.key.text, entryMark, e.key.text).Replace(teamName))
	chosen := l.environmentsOf(e, team)
	listed := slices.Clone(chosen.fields())
	for _, item := range chosen.elements() {
		listed = append(listed, entry{key: item})
	}
	if len(listed) == 0 && !chosen.is(refused) && listsNothing(chosen) {
		return []origin{{entry: e, at: e.key.at}}
	}
	for _, env := range listed {
		if env.key.is(refused) {
			continue
		}
		declared, known := l.lookUp(&l.environments, "environment", WorkspaceName(e.key.text), "environments", env.key)
		if !known {
			continue
		}
		o := origin{entry: e, environment: declared, inEnvironment: env.value, at: e.key.at}
		if chosen == e.value.get("environments") {
			o.at = env.key.at
		}
		origins = append(origins, o)
	}
	l.workspaces.damaged = l.workspaces.damaged || len(origins) == 0 || len(origins) < len(chosen.entries)+len(chosen.items)
	return origins
}

// environmentsOf gives the nearest list or map of them. Unlike other maps, it is not merged with those beyond it.
func (l *loader) environmentsOf(e, team entry) *node {
	return cmp.Or(e.value.get("environments"), team.value.get("defaults").get("environments"), l.defaults().get("environments"))
}

func (l *loader) defaults() *node { return l.single["defaults"].value }

// resolve makes one workspace, with what it inherits and with its placeholders filled in.
func (l *loader) resolve(o origin) draft {
	own := "workspaces." + o.entry.key.text
	layers := []layer{{"defaults", l.defaults()}, {own, o.entry.value}}
	if env := o.environment; env.key != nil {
		layers = []layer{layers[0], {"environments." + env.key.text, env.value}, layers[1], {own + ".environments." + env.key.text, o.inEnvironment}}
	}
	f := &filler{checker: l.checker, source: o.at, values: map[string]string{}, params: inherited(layers, "params")}
	f.name(o, "")

	// The team decides which defaults apply, so it comes first; and dir may be made from it.
	teamText := inherited(layers, "team")
	teamNode := f.fill(teamText, workspaceShape.child("team"), "team")
	team, known := l.findTeam(f.workspace, "team", teamNode)
	if defaults := team.value.get("defaults"); defaults != nil {
		layers = slices.Insert(layers, 1, layer{"teams." + team.key.text + ".defaults", defaults})
		f.params = inherited(layers, "params")
		l.checkTeamsEnvironments(f.workspace, o, team)
	}
	dir := inherited(layers, "dir")
	if strings.Contains(dir.string(), "*") {
		f.name(o, cmp.Or(o.folder, FolderMark))
		f.fill(teamText, workspaceShape.child("team"), "team")
	}
	if f.values[teamMark] = ""; known {
		f.values[teamMark] = team.key.text
	}
	f.values[dirMark] = f.fill(dir, workspaceShape.child("dir"), "dir").string()

	fields := &node{kind: mapping}
	for _, each := range layers {
		if each.fields.is(mapping) {
			fields = overlay(fields, each.fields.without("environments", "params"))
		}
	}
	settled := &node{kind: mapping, at: o.at}
	if teamNode != nil {
		settled.entries = []entry{{&node{text: "team"}, teamNode.withText(f.values[teamMark])}}
	}
	switch l.values += fields.weight(); {
	case l.values > maxValues:
	case slices.ContainsFunc(layers[1:], func(each layer) bool { return each.fields.is(refused) && !strings.HasPrefix(each.label, "teams.") }):
		fields = settled.asRefused()
	default:
		fields = f.fill(overlay(fields, settled), workspaceShape, "")
		// An unknown team may have been meant to supply what is missing.
		if (known || teamNode == nil || !l.teamDefaults) && !slices.ContainsFunc(layers, func(each layer) bool { return each.fields.is(refused) }) {
			l.require(string(f.workspace), "", fields, workspaceShape)
		}
	}
	return draft{Workspace: newWorkspace(f.workspace, o.at, fields), fields: fields, origin: o, layers: layers}
}

// name sets the placeholders that make the workspace's name.
func (f *filler) name(o origin, folder string) {
	name := o.entry.key.text
	if folder != "" {
		f.values[FolderMark], name = folder, name+"-"+folder
	}
	f.values[entryMark] = name
	if env := o.environment.key; env != nil {
		f.values[envMark], name = env.text, name+"-"+env.text
	}
	f.workspace, f.values[nameMark] = WorkspaceName(name), name
	if o.entry.key.is(refused) {
		f.values[entryMark], f.values[nameMark] = "", ""
	}
}

// inherited gives one field's value from all layers.
func inherited(layers []layer, field string) (value *node) {
	for _, each := range layers {
		value = overlay(value, each.fields.get(field))
	}
	return value
}

// checkTeamsEnvironments refuses to pass over those of a team that was only known once the environments were.
func (l *loader) checkTeamsEnvironments(name WorkspaceName, o origin, team entry) {
	theirs := team.value.get("defaults").get("environments")
	if theirs == nil || l.environmentsOf(o.entry, team) != theirs || strings.EqualFold(overlay(l.defaults().get("team"), o.entry.value.get("team")).string(), team.key.text) ||
		strings.EqualFold(o.entry.key.text, team.key.text) {
		return
	}
	l.addFor(name, "environments", diag.Errorf(theirs.at, "%s cannot take its environments from team %s, since an environment or a param chooses that team", name, team.key.text).
		WithFix("Give the entry at %s environments of its own.", o.entry.key.at))
}
