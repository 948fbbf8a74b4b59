package discover

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"github.com/rpp-project/rpp/internal/registry"
)

const preamble = `Drafted by rpp registry discover. Replace each value in angle brackets: rpp registry validate lists them.
A state's bucket and key must be the ones in use now. With any other, a plan would create everything again.
A gap is filled once: &name marks it, and *name repeats it. Outside vars it may use {name}, {entry}, {env}, {team} and {dir}.
Two teams cannot share an apply role, so put {team} or {name} in it.
For a role in each account, write arn:aws:iam::{account}:role/..., and give each environment params: {account: "..."}.`

const (
	// shortLine is how wide a map may be on one line.
	shortLine = 110
	// manyEntries is the number from which a note stands once, at the top.
	manyEntries = 4
)

// WriteYAML prints the draft as one file of a registry. What its teams share is an anchor and not the top-level
// defaults, which would reach into the files beside it.
func (r *Result) WriteYAML(out io.Writer) error {
	entries, doc := r.entries(), newMap()
	var defaults fields
	if r.existing.Sources == nil {
		defaults = takeDefaults(entries)
	} else {
		for _, e := range entries {
			e.inheritFrom(r.existing.Sources)
		}
	}
	workspaces, commonNotes := writeEntries(entries)
	doc.set("version", &yaml.Node{Kind: yaml.ScalarNode, Value: "1"}, slices.Concat(r.heading(), commonNotes)...)
	if !r.hasSettings() {
		doc.set("repos", newMap().set(string(r.Repo), newMap().set("ignore", list(r.Ignore, 0)).Node).Node)
	}
	doc.set("environments", r.environments()).set("teams", r.teams(defaults)).set("workspaces", workspaces)
	shareGaps(doc.Node, map[string]*yaml.Node{}, names{"shared": true}, "")
	for i := 1; i < len(workspaces.Content); i += 2 {
		mapping{workspaces.Content[i]}.fitted(shortLine)
	}
	encoder := yaml.NewEncoder(out)
	encoder.SetIndent(2)
	if err := encoder.Encode(doc.Node); err != nil {
		return err
	}
	return encoder.Close()
}

// hasSettings reports whether the registry lists the repository under repos, which it can do only once.
func (r *Result) hasSettings() bool {
	if r.existing.Sources == nil {
		return false
	}
	_, listed := r.existing.Repos[r.Repo]
	return listed
}

func (r *Result) heading() []string {
	lines := strings.Split(preamble, "\n")
	if len(r.Workspaces) == 0 {
		lines = []string{"rpp registry discover found no workspace to add."}
	}
	for _, root := range r.Unsupported {
		lines = append(lines, fmt.Sprintf("Not supported: %s: %s", root.Title(), root.Problems[0].Message))
	}
	if r.hasSettings() && len(r.Ignore) > 0 {
		lines = append(lines, fmt.Sprintf("Add to the ignore list of %s: %s", r.Repo, strings.Join(r.Ignore, ", ")))
	}
	for _, conflict := range r.Conflicts {
		lines = append(lines, "Conflict: "+conflict.Message)
	}
	if slices.ContainsFunc(r.Teams, func(team *Team) bool { return len(team.GitHub) > 0 }) {
		lines = append(lines, "GitHub teams need pipeline.github_app. Without an App, list members instead.")
	}
	return lines
}

func (r *Result) environments() *yaml.Node {
	declared := newMap()
	used := map[string]bool{}
	for _, w := range r.Workspaces {
		used[w.Environment] = w.Environment != "" && (r.existing.Sources == nil || !r.existing.HasEnvironment(w.Environment))
	}
	for _, name := range slices.Sorted(maps.Keys(used)) {
		if used[name] {
			declared.Content = append(declared.Content, text(name), newMap().Node)
		}
	}
	return declared.Node
}

func (r *Result) teams(defaults fields) *yaml.Node {
	teams, shared := newMap(), mapping{defaults.node()}.fitted(0)
	for i, team := range r.Teams {
		entry, members := newMap(), team.Members
		if len(members)+len(team.GitHub) == 0 {
			members = []string{gap("the owners' logins, for %s", team.Name)}
		}
		entry.set("members", list(members, yaml.FlowStyle)).set("github", list(team.GitHub, yaml.FlowStyle))
		var notes []string
		if len(team.Emails) > 0 {
			entry.set("email", text(team.Emails[0]))
			notes = []string{"CODEOWNERS names " + strings.Join(team.Emails, ", ") + ". An address makes nobody an owner: list the login under members."}
		}
		if i == 0 || len(defaults) == 0 {
			entry.set("defaults", shared)
		} else {
			shared.Anchor, entry.Style = "shared", yaml.FlowStyle
			entry.set("defaults", &yaml.Node{Kind: yaml.AliasNode, Value: shared.Anchor})
		}
		teams.set(string(team.Name), entry.Node, notes...)
	}
	return teams.Node
}

func writeEntries(entries []*entry) (_ *yaml.Node, commonNotes []string) {
	notes, uses := make([][]string, len(entries)), map[string]int{}
	for i, e := range entries {
		notes[i] = e.notes()
		for _, note := range notes[i] {
			if uses[note]++; uses[note] == manyEntries && isGeneral(note) {
				commonNotes = append(commonNotes, note)
			}
		}
	}
	workspaces := newMap()
	for i, e := range entries {
		workspaces.set(e.name, e.node(), slices.DeleteFunc(notes[i], func(note string) bool { return slices.Contains(commonNotes, note) })...)
	}
	for i, note := range commonNotes {
		commonNotes[i] = fmt.Sprintf("In %d entries: %s", uses[note], note)
	}
	return workspaces.Node, commonNotes
}

// isGeneral is false for a note that the reader needs beside its entry.
func isGeneral(note string) bool {
	return !strings.HasPrefix(note, stateSourceNote) && !strings.Contains(note, "nreviewed code")
}

const stateSourceNote = "The state is from "

func (e *entry) notes() (notes []string) {
	var files []string
	for _, w := range e.workspaces {
		for _, note := range w.Notes {
			if !slices.Contains(notes, note) {
				notes = append(notes, note)
			}
		}
		files = append(files, w.BackendFiles...)
	}
	if slices.Sort(files); len(files) > 0 {
		notes = slices.Insert(notes, 0, stateSourceNote+strings.Join(slices.Compact(files), " and ")+".")
	}
	return notes
}

func (e *entry) node() *yaml.Node {
	if e.workspaces[0].Environment == "" {
		maps.Copy(e.fields, e.environments[0])
		return e.fields.node()
	}
	written := mapping{e.fields.node()}
	names, own := &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle}, newMap()
	for i, w := range e.workspaces {
		names.Content = append(names.Content, text(w.Environment))
		own.Content = append(own.Content, text(w.Environment), e.environments[i].node())
	}
	if slices.ContainsFunc(e.environments, func(each fields) bool { return len(each) > 0 }) {
		names = own.Node
	}
	return written.set("environments", names).Node
}

// node nests the fields again.
func (f fields) node() *yaml.Node {
	rank := func(name string) int { return slices.Index(fieldOrder, name) }
	top := newMap()
	for _, path := range slices.SortedFunc(maps.Keys(f), func(a, b fieldPath) int {
		return slices.CompareFunc(a.parts(), b.parts(), func(a, b string) int { return cmp.Or(rank(a)-rank(b), cmp.Compare(a, b)) })
	}) {
		parts, parent := path.parts(), top.Node
		for _, name := range parts[:len(parts)-1] {
			if last := len(parent.Content) - 2; last < 0 || parent.Content[last].Value != name {
				parent.Content = append(parent.Content, text(name), newMap().Node)
			}
			parent = parent.Content[len(parent.Content)-1]
		}
		value := text(f[path].text)
		if f[path].isList {
			value = list(f[path].items(), yaml.FlowStyle)
		} else if path.dotted() == "allow.programs" || path == "terragrunt" {
			value.Tag, value.Style = "", 0
		}
		parent.Content = append(parent.Content, text(parts[len(parts)-1]), value)
	}
	return top.Node
}

// fitted puts a map on one line if it is short, or has only one field. A gap keeps a line of its own.
func (m mapping) fitted(room int) *yaml.Node {
	for i := 1; i < len(m.Content); i += 2 {
		if m.Content[i].Kind == yaml.MappingNode {
			mapping{m.Content[i]}.fitted(room + room/3)
		}
	}
	width, hasGap := measure(m.Node)
	if m.Style = 0; (width <= room || len(m.Content) == 2 && m.Content[1].Kind != yaml.MappingNode) && !hasGap {
		m.Style = yaml.FlowStyle
	}
	return m.Node
}

func measure(n *yaml.Node) (width int, hasGap bool) {
	width, hasGap = len(n.Value)+2, strings.HasPrefix(n.Value, registry.GapMark)
	for _, child := range n.Content {
		more, gap := measure(child)
		width, hasGap = width+more, hasGap || gap
	}
	return width, hasGap
}

// shareGaps leaves the first of each gap, and makes the others aliases of it.
func shareGaps(n *yaml.Node, first map[string]*yaml.Node, anchors names, parent string) {
	field := parent
	for i, child := range n.Content {
		if n.Kind == yaml.MappingNode && i%2 == 0 {
			if field = child.Value; field == "plan" || field == "apply" {
				field = parent + " " + field
			}
			continue
		}
		switch earlier := first[child.Value]; {
		case child.Kind != yaml.ScalarNode:
			shareGaps(child, first, anchors, field)
		case earlier != nil:
			if earlier.Anchor == "" {
				earlier.Anchor = anchors.unique(slug(longestName/2, field), func(string) bool { return false }, "")
			}
			n.Content[i] = &yaml.Node{Kind: yaml.AliasNode, Value: earlier.Anchor}
		case strings.HasPrefix(child.Value, registry.GapMark):
			first[child.Value] = child
		}
	}
}

// mapping keeps its fields in order, and leaves out those that are empty.
type mapping struct{ *yaml.Node }

func newMap() mapping { return mapping{&yaml.Node{Kind: yaml.MappingNode}} }

func (m mapping) set(name string, value *yaml.Node, comments ...string) mapping {
	if value.Value == "" && len(value.Content) == 0 {
		return m
	}
	key := text(name)
	for _, comment := range comments {
		// A line break in a file's name would end the comment.
		key.HeadComment += "# " + strings.Map(printable, comment) + "\n"
	}
	key.HeadComment = strings.TrimSuffix(key.HeadComment, "\n")
	m.Content = append(m.Content, key, value)
	return m
}

func printable(r rune) rune {
	if unicode.IsPrint(r) {
		return r
	}
	return '?'
}

func text[T ~string](value T) *yaml.Node {
	node := &yaml.Node{}
	node.SetString(string(value))
	if strings.ContainsAny(node.Value, "<{") {
		node.Style = yaml.DoubleQuotedStyle
	}
	return node
}

func list[T ~string](items []T, style yaml.Style) *yaml.Node {
	node := &yaml.Node{Kind: yaml.SequenceNode, Style: style}
	for _, item := range items {
		node.Content = append(node.Content, text(item))
	}
	return node
}
