package registry

import (
	"maps"
	"slices"
	"strings"

	"github.com/rpp-project/rpp/internal/diag"
)

// The placeholders that rpp fills in by itself. Each key of params is one too.
const (
	nameMark  = "{name}"
	teamMark  = "{team}"
	dirMark   = "{dir}"
	envMark   = "{env}"
	entryMark = "{entry}"
	// FolderMark stays in a pattern, wherever a folder's name will go.
	FolderMark = "{folder}"
)

var ownPlaceholders = []string{nameMark, teamMark, dirMark, envMark, entryMark, FolderMark}

// placeholdersIn lists each {word} of a text. A pattern's {a,b} is not one, nor is an object in JSON.
func placeholdersIn(value string) []string {
	var used []string
	for _, rest := range strings.Split(value, "{")[1:] {
		if word, _, closed := strings.Cut(rest, "}"); closed && !strings.ContainsAny(word, `,"`) {
			used = append(used, "{"+word+"}")
		}
	}
	return used
}

// placeholdersOf lists those that a registry may use anywhere. Whether one has a value is a question for each workspace.
func placeholdersOf(documents []*node) []string {
	params := map[string]bool{}
	var visit func(n *node, s *shape)
	visit = func(n *node, s *shape) {
		for _, e := range n.fields() {
			if s == paramsShape {
				params["{"+e.key.text+"}"] = true
			} else if child := s.child(e.key.text); child != nil {
				visit(e.value, child)
			}
		}
	}
	for _, document := range documents {
		visit(document, documentShape)
	}
	return slices.Concat(ownPlaceholders, slices.Sorted(maps.Keys(params)))
}

// filler fills in one workspace's placeholders.
type filler struct {
	*checker
	workspace WorkspaceName
	// source is the workspace's own place.
	source diag.Place
	// values holds rpp's own placeholders that are known so far. An empty value was wrong, and has been reported.
	values map[string]string
	params *node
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

// sampleFolder stands for every folder while a pattern's values are checked.
const sampleFolder = "folder"

// byFolder lists the fields of a pattern that may differ from folder to folder. checkPattern narrows the last three.
var byFolder = []string{"dir", "state.key", "var_files", "watch", dependsOn, promoteFrom, readState}

func (f *filler) fillText(n *node, as *format, label string) *node {
	written := n.text
	if as.star {
		written = strings.Replace(written, "*", FolderMark, 1)
	}
	filled, known := f.substitute(n.at, written, label, f.params)
	if !known {
		return n.asRefused()
	}
	sample := strings.ReplaceAll(filled, FolderMark, sampleFolder)
	normal, problem := f.read(as, sample)
	switch {
	case problem != "":
		f.reportFilled(n, as, label, filled, problem)
	case sample == filled:
		return n.withText(normal)
	case !slices.Contains(byFolder, label):
		f.addFor(f.workspace, label, diag.Errorf(n.at, "%s: %s cannot depend on the folder, whose name any pull request may choose", f.workspace, label).
			WithFix("In a pattern, {folder}, {entry}, {name} and {dir} all hold that name. Give the entry at %s one value for all its folders.", f.source))
	case as.star && !strings.Contains(as.normalise(filled), FolderMark):
		f.addFor(f.workspace, label, diag.Errorf(n.at, "%s: %s: %s is the same folder whatever * stands for", f.workspace, label, quote(n.text)).
			WithFix("Write it with no `..`."))
	case as.normalise != nil:
		return n.withText(as.normalise(filled))
	default:
		return n.withText(filled)
	}
	return n.asRefused()
}

// substitute reads the text once, so that no value is taken for a placeholder.
func (f *filler) substitute(at diag.Place, rest, label string, params *node) (filled string, known bool) {
	for _, placeholder := range placeholdersIn(rest) {
		value, known := f.valueOf(at, placeholder, label, params)
		if !known {
			return "", false
		}
		before, after, _ := strings.Cut(rest, placeholder)
		filled, rest = filled+before+value, after
	}
	return filled + rest, true
}

func (f *filler) valueOf(at diag.Place, placeholder, label string, params *node) (value string, known bool) {
	if value, known := f.values[placeholder]; known {
		return value, value != ""
	}
	name := strings.Trim(placeholder, "{}")
	switch param := params.get(name); {
	case params.is(refused) || param.is(refused):
		return "", false
	case param != nil:
		return f.substitute(param.at, param.text, label, nil)
	}
	problem := diag.Errorf(at, "%s: %s uses %s, which has no value for this workspace", f.workspace, label, placeholder)
	switch {
	case placeholder == envMark:
		problem = problem.WithFix("Give the entry at %s environments, or a %s of its own.", f.source, label)
	case placeholder == FolderMark:
		problem = problem.WithFix(`Only an entry whose dir is a pattern, such as "services/*", has a folder.`)
	case slices.Contains(ownPlaceholders, placeholder):
		problem = diag.Errorf(at, "%s: %s cannot be made from %s", f.workspace, label, placeholder).
			WithFix("team cannot use {team} or {dir}, and dir cannot use {dir}.")
	case f.params.get(name) != nil:
		problem = problem.WithFix("Write the value out: one param cannot use another.")
	default:
		problem = problem.WithFix("Add %s to the params of the entry at %s, of its environment or of its defaults.", name, f.source)
	}
	f.addFor(f.workspace, label, problem)
	return "", false
}

// soundParams would each suit some part of some field.
var soundParams = []string{"111111111111", "us-east-1", "aws", "key"}

// reportFilled points at a param if another value of it would have done, and otherwise at the text.
func (f *filler) reportFilled(n *node, as *format, label, filled, problem string) {
	at, made := n.at, ""
	for _, placeholder := range placeholdersIn(n.text) {
		param := f.params.get(strings.Trim(placeholder, "{}"))
		mends := func(other string) bool {
			tried, _ := f.substitute(n.at, strings.ReplaceAll(n.text, placeholder, other), label, f.params)
			_, problem := f.read(as, strings.ReplaceAll(tried, FolderMark, sampleFolder))
			return problem == ""
		}
		if param != nil && (n.text == placeholder || slices.ContainsFunc(soundParams, mends)) {
			at, made = param.at, ", with this "+placeholder+" in the text at "+n.at.String()
			break
		}
	}
	f.addFor(f.workspace, label, diag.Errorf(at, "%s: %s: %s %s%s", f.workspace, label, as.show(filled), problem, made).WithFix("%s", as.fix))
}

func dotted(parent, child string) string {
	if parent == "" {
		return child
	}
	return parent + "." + child
}
