package registry

import (
	"github.com/rpp-project/rpp/internal/diag"
)

// missingField is a required field, with whoever lacks it.
type missingField struct {
	field  *field
	owners []string
	places []diag.Place
}

// require notes each required field that the node, or anything in it, lacks.
func (l *loader) require(owner, label string, n *node, s *shape) {
	if s.literal {
		return
	}
	for _, item := range n.items {
		l.require(owner, label, item, s.items)
	}
	for _, e := range n.entries {
		if e.value.is(mapping) || e.value.is(list) {
			l.require(owner, dotted(label, e.key.text), e.value, s.child(e.key.text))
		}
	}
	for i := range s.fields {
		if f := &s.fields[i]; f.required && n.is(mapping) && n.get(f.name) == nil {
			missing := dotted(label, f.name)
			if l.missingFields[missing] == nil {
				l.missingFields[missing] = &missingField{field: f}
			}
			g := l.missingFields[missing]
			g.owners, g.places = append(g.owners, owner), append(g.places, n.at)
		}
	}
}

// reportMissing reports a field that many workspaces lack only once: the cause is a default that is missing.
func (l *loader) reportMissing() {
	for missing, g := range l.missingFields {
		if len(g.owners) > maxNamed {
			l.add(diag.Errorf(g.places[0], "%s is missing from %s", missing, firstFew(g.owners)).
				WithFix("Add %s to defaults, or to each workspace: %s.", missing, g.field.doc))
			continue
		}
		for i, owner := range g.owners {
			l.addFor(WorkspaceName(owner), missing, diag.Errorf(g.places[i], "%s: %s is missing", owner, missing).
				WithFix("Add %s: %s.", missing, g.field.doc))
		}
	}
}
