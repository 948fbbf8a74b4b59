package registry

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/rpp-project/rpp/internal/diag"
)

// Sources is a registry that still knows where each value was written.
type Sources struct {
	*Registry
	loader *loader
}

// LoadSources is Load for the commands that explain a registry, or add to one.
func LoadSources(path string) (*Sources, diag.List) {
	l := newLoader()
	registry, found := l.load(path)
	if registry == nil {
		return nil, found
	}
	return &Sources{registry, l}, found
}

// Value is one field of a workspace, and where it came from.
type Value struct {
	// Field is a dotted path, such as "state.key".
	Field string          `json:"field"`
	Value json.RawMessage `json:"value"`
	// Written is the value before its placeholders were filled in, if it has any.
	Written json.RawMessage `json:"written,omitempty"`
	// From is the part of the registry, such as "environments.prod", or BuiltIn.
	From string `json:"from"`
	diag.Place
}

// BuiltIn is the source of a value that the registry leaves to rpp.
const BuiltIn = "rpp's default"

var builtIn = map[string]string{"approvals": `"1"`, "plan_by": `"` + string(PlanByTeam) + `"`, "engine": `"` + string(Terraform) + `"`, "apply": `"` + beforeMergeWord + `"`}

// Values gives a workspace's or a pattern's fields, in the order of the reference.
func (s *Sources) Values(workspace *Workspace) (values []Value) {
	l := s.loader
	var d draft
	if _, drafted := l.workspaces.find(string(workspace.Name)); drafted {
		d = l.made[l.indexOf(workspace.Name)]
	} else {
		d, _ = l.pin([]draft{l.made[l.indexOf(workspace.Pattern)]}, string(workspace.Name))
	}
	for _, f := range environmentShape.fields {
		filled := d.fields.get(f.name)
		if f.shape == paramsShape {
			filled = inherited(d.layers, f.name)
		}
		if filled == nil && builtIn[f.name] != "" {
			values = append(values, Value{Field: f.name, Value: json.RawMessage(builtIn[f.name]), From: BuiltIn})
		}
		eachValue(filled, f.shape, []string{f.name}, func(path []string, n *node, s *shape) {
			value := Value{Field: strings.Join(path, "."), Value: asJSON(n, s)}
			for _, each := range d.layers {
				if written := each.fields.follow(path); written != nil {
					value.Written, value.From, value.Place = asJSON(written, s), each.label, written.at
				}
			}
			if string(value.Written) == string(value.Value) {
				value.Written = nil
			}
			values = append(values, value)
		})
	}
	return values
}

// MadeFrom gives the workspace of a name, or else all that the entry of that name stands for.
func (s *Sources) MadeFrom(typed string) (made []*Workspace) {
	if workspace := cmp.Or(s.Find(typed), s.Patterns[WorkspaceName(typed)]); workspace != nil {
		return []*Workspace{workspace}
	}
	for _, d := range s.loader.made {
		if strings.EqualFold(d.entry.key.text, typed) {
			made = append(made, d.Workspace)
		}
	}
	return made
}

// Inherited gives, by dotted path and as it is written, what a new entry of a team would get in an environment. Either
// name may be empty or unknown.
func (s *Sources) Inherited(team TeamName, environment string) map[string]json.RawMessage {
	l := s.loader
	ofTeam, _ := l.teams.find(string(team))
	ofEnvironment, _ := l.environments.find(environment)
	values := map[string]json.RawMessage{}
	eachValue(overlay(overlay(l.defaults(), ofTeam.value.get("defaults")), ofEnvironment.value), workspaceShape, nil, func(path []string, n *node, s *shape) {
		values[strings.Join(path, ".")] = asJSON(n, s)
	})
	return values
}

// HasEnvironment reports whether one of that name is declared.
func (s *Sources) HasEnvironment(name string) bool {
	_, declared := s.loader.environments.find(name)
	return declared
}

// HasName reports whether a new entry or workspace cannot have a name.
func (s *Sources) HasName(name string) bool {
	_, taken := s.loader.entries.find(name)
	return taken || s.Find(name) != nil
}

// ParamsIn names the params that a text uses.
func ParamsIn(text string) (names []string) {
	for _, placeholder := range placeholdersIn(text) {
		if !slices.Contains(ownPlaceholders, placeholder) {
			names = append(names, strings.Trim(placeholder, "{}"))
		}
	}
	return names
}

// eachValue visits what is inherited whole: single values and lists.
func eachValue(n *node, s *shape, path []string, visit func([]string, *node, *shape)) {
	if n == nil {
		return
	}
	if !n.is(mapping) || s.items != nil || s.literal && len(n.entries) == 0 {
		visit(path, n, s)
		return
	}
	order := func(e entry) int { return slices.Index(s.fieldNames(), e.key.text) }
	for _, e := range slices.SortedFunc(slices.Values(n.entries), func(a, b entry) int { return cmp.Or(order(a)-order(b), cmp.Compare(a.key.text, b.key.text)) }) {
		eachValue(e.value, cmp.Or(s.child(e.key.text), s), append(slices.Clone(path), e.key.text), visit)
	}
}

func (n *node) follow(path []string) *node {
	for _, key := range path {
		n = n.get(key)
	}
	return n
}

// asJSON keeps a single value as text, as the registry reads it, unless it is a variable's.
func asJSON(n *node, s *shape) json.RawMessage {
	if n.kind.isScalar() && !s.literal {
		n = &node{kind: text, text: n.text}
	}
	var encoded strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(literal(n)) // Nothing that literal gives can fail to encode.
	return json.RawMessage(strings.TrimSpace(encoded.String()))
}
