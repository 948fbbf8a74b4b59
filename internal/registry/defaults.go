package registry

import (
	"slices"
	"strings"

	"github.com/rpp-project/rpp/internal/diag"
)

var placeholders = []string{"{name}", "{team}", "{dir}"}

// placeholdersIn lists each {word} of a text. A pattern's {a,b} is not one.
func placeholdersIn(value string) []string {
	var used []string
	for _, rest := range strings.Split(value, "{")[1:] {
		if word, _, closed := strings.Cut(rest, "}"); closed && !strings.Contains(word, ",") {
			used = append(used, "{"+word+"}")
		}
	}
	return used
}

// filler fills in one workspace's placeholders.
type filler struct {
	*checker
	workspace WorkspaceName
	// values holds what is known so far. An empty value was wrong, and has been reported.
	values map[string]string
}

// resolve gives a workspace's fields, with what it inherits and with its placeholders filled in.
func (l *loader) resolve(e entry, defaults *node) *node {
	f := filler{checker: l.checker, workspace: WorkspaceName(e.key.text), values: map[string]string{"{name}": ""}}
	if !e.key.is(refused) {
		f.values["{name}"] = e.key.text
	}
	// The team decides which defaults apply, so it comes first; and dir may be made from it.
	teamNode := f.fill(overlay(defaults.get("team"), e.value.get("team")), workspaceShape.child("team"), "team")
	team, known := l.findTeam(f.workspace, "team", teamNode)
	if f.values["{team}"] = ""; known {
		f.values["{team}"] = team.key.text
	}
	fields := overlay(overlay(defaults, team.value.get("defaults")), e.value)
	if l.values += fields.weight(); l.values > maxValues {
		return nil
	}
	f.values["{dir}"] = f.fill(fields.get("dir"), workspaceShape.child("dir"), "dir").string()

	settled := &node{kind: mapping, at: e.key.at}
	if teamNode != nil {
		settled.entries = []entry{{&node{text: "team"}, teamNode.withText(f.values["{team}"])}}
	}
	if e.value.is(refused) {
		return e.value
	}
	fields = f.fill(overlay(fields, settled), workspaceShape, "")
	// An unknown team may have been meant to supply what is missing.
	if known || teamNode == nil || !l.teamDefaults {
		l.require(string(f.workspace), "", fields, workspaceShape)
	}
	return fields
}

// fill gives the node with its placeholders filled in and the results checked. It copies only what it changes.
func (f *filler) fill(n *node, s *shape, label string) *node {
	if n == nil || s.literal {
		return n
	}
	if n.pending {
		return f.fillText(n, s.scalar, label)
	}
	result := n
	own := func() *node {
		if result == n {
			copied := *n
			copied.items, copied.entries = slices.Clone(n.items), slices.Clone(n.entries)
			result = &copied
		}
		return result
	}
	for i, item := range n.items {
		if filled := f.fill(item, s.items, label); filled != item {
			own().items[i] = filled
		}
	}
	for i, e := range n.entries {
		if e.value.kind.isScalar() && !e.value.pending {
			continue
		}
		if filled := f.fill(e.value, s.child(e.key.text), dotted(label, e.key.text)); filled != e.value {
			own().entries[i].value = filled
		}
	}
	return result
}

func (f *filler) fillText(n *node, as *format, label string) *node {
	filled := n.text
	for _, placeholder := range placeholdersIn(n.text) {
		value, known := f.values[placeholder]
		if !known {
			f.addFor(f.workspace, label, diag.Errorf(n.at, "%s: %s cannot be made from %s", f.workspace, label, placeholder).
				WithFix("team may use {name}, and dir may use {name} and {team}."))
			f.values[placeholder] = ""
		}
		if value == "" {
			return n.asRefused()
		}
		filled = strings.Replace(filled, placeholder, value, 1)
	}
	normal, problem := f.read(as, filled)
	if problem != "" {
		f.addFor(f.workspace, label, diag.Errorf(n.at, "%s: %s: %s %s", f.workspace, label, as.show(filled), problem).WithFix("%s", as.fix))
		return n.asRefused()
	}
	return n.withText(normal)
}

func dotted(parent, child string) string {
	if parent == "" {
		return child
	}
	return parent + "." + child
}
