package registry

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rpp-project/rpp/internal/diag"
)

// GapMark starts each gap of a draft. No field that can be a gap takes it, though some would take any other text.
const GapMark = "<fill in: "

// checker validates nodes against their shapes. It checks each value once, where it is written, before any default is inherited.
type checker struct {
	*problems
	patterns matcher
	// placeholders are all that the registry knows, with those of params.
	placeholders []string
	// path names the value in hand.
	path []string
	// checked remembers lists, maps and wrong values, which aliases can bring back many times.
	checked map[use]*node
	// normalised remembers good values: most of them repeat.
	normalised map[spelling]string
}

type use struct {
	node  *node
	shape *shape
}

type spelling struct {
	format *format
	text   string
}

func (c *checker) label() string {
	if len(c.path) == 0 {
		return "the registry"
	}
	parts := make([]string, len(c.path))
	for i, part := range c.path {
		parts[i] = plain(part)
	}
	return strings.Join(parts, ".")
}

// validate gives the node with its values normalised, and with each wrong one reported and replaced by a refused node.
func (c *checker) validate(n *node, s *shape) *node {
	if (s.literal || s.scalar == paramValue || s == envValueShape) && strings.HasPrefix(n.text, GapMark) && c.checked[use{n, s}] == nil {
		c.add(diag.Errorf(n.at, "%s is still a gap: %s", c.label(), quote(n.text)).WithFix("Write its value. A secret goes under secrets, as TF_VAR_NAME."))
		c.checked[use{n, s}] = n
	}
	if n.is(refused) || s.literal {
		return n
	}
	if known := c.checked[use{n, s}]; known != nil {
		return known
	}
	var result *node
	switch {
	case n.is(mapping) && s.fields != nil:
		result = c.object(n, s)
	case n.is(mapping) && s.values != nil:
		result = c.named(n, s)
	case n.is(list) && s.items != nil:
		result = c.list(n, s)
	case n.kind.isScalar() && s.scalar != nil && (s.scalar.kinds == nil || slices.Contains(s.scalar.kinds, n.kind)):
		if result = c.scalar(n, s.scalar); !result.is(refused) {
			return result
		}
	case n.is(null) && s.scalar == prose:
		result = &node{kind: text, at: n.at}
	case n.is(null) && s.scalar == nil && s.items == nil:
		result = &node{kind: mapping, at: n.at}
	default:
		c.add(wrongType(c.label(), n, s))
		result = n.asRefused()
	}
	c.checked[use{n, s}] = result
	return result
}

func (c *checker) validateAt(key string, n *node, s *shape) *node {
	c.path = append(c.path, key)
	defer func() { c.path = c.path[:len(c.path)-1] }()
	return c.validate(n, s)
}

func (c *checker) object(n *node, s *shape) *node {
	result := *n
	result.entries = make([]entry, 0, len(n.entries))
	for _, e := range n.entries {
		if f := s.field(e.key.text); f != nil {
			result.entries = append(result.entries, entry{e.key, c.validateAt(f.name, e.value, f.shape)})
		} else if meant := c.unknownField(e.key, s); meant != "" && n.get(meant) == nil {
			result.entries = append(result.entries, entry{e.key.withText(meant), e.value.asRefused()})
		}
	}
	return &result
}

// unknownField reports a field, and gives the one that was probably meant.
func (c *checker) unknownField(key *node, s *shape) string {
	meant := c.closest(key.text, s.fieldNames())
	if c.checked[use{key, s}] != nil {
		return meant
	}
	c.checked[use{key, s}] = key
	problem := diag.Errorf(key.at, "unknown field %s in %s", quote(key.text), c.label())
	if meant != "" {
		c.add(problem.WithFix("Did you mean %q?", meant))
	} else {
		c.add(problem.WithFix("Check its indentation. The fields here are %s.", strings.Join(s.fieldNames(), ", ")))
	}
	return meant
}

// named keeps an entry whose name is wrong, so that its other problems are found in the same run.
func (c *checker) named(n *node, s *shape) *node {
	result := *n
	result.entries = make([]entry, len(n.entries))
	for i, e := range n.entries {
		key := e.key.asRefused().withText(plain(e.key.text))
		if normal, problem := c.read(s.keys, e.key.text); problem != "" {
			c.add(diag.Errorf(e.key.at, "%s: %s %s", c.label(), quote(e.key.text), problem).WithFix("%s", s.keys.fix))
		} else {
			key = e.key.withText(normal)
			key.kind = text
		}
		result.entries[i] = entry{key, c.validateAt(e.key.text, e.value, s.values)}
	}
	return &result
}

func (c *checker) list(n *node, s *shape) *node {
	result := *n
	result.items = make([]*node, len(n.items))
	for i, item := range n.items {
		result.items[i] = c.validate(item, s.items)
	}
	return &result
}

func (c *checker) scalar(n *node, f *format) *node {
	if f.star && strings.Contains(n.text, "*") {
		if strings.Count(n.text, "*") > 1 || !slices.Contains(strings.Split(n.text, "/"), "*") {
			c.add(diag.Errorf(n.at, "%s: %s is no pattern that rpp takes", c.label(), quote(n.text)).
				WithFix(`Write one wildcard, *, for one whole folder name, such as "services/*".`))
			return n.asRefused()
		}
		return c.postpone(n, placeholdersIn(n.text))
	}
	if f.placeholders && len(n.text) <= longestPath && strings.Contains(n.text, "{") {
		if used := placeholdersIn(n.text); len(used) > 0 {
			return c.postpone(n, used)
		}
	}
	normal, problem := c.read(f, n.text)
	switch {
	case problem != "":
		c.add(diag.Errorf(n.at, "%s: %s %s", c.label(), f.show(n.text), problem).WithFix("%s", c.suggest(n.text, f.words, f.fix)))
		return n.asRefused()
	case normal != n.text:
		return n.withText(normal)
	}
	return n
}

// postpone marks text to be checked for each workspace, once its placeholders are filled in.
func (c *checker) postpone(n *node, used []string) *node {
	for _, placeholder := range used {
		if !slices.Contains(c.placeholders, placeholder) {
			c.add(diag.Errorf(n.at, "%s: unknown placeholder %s", c.label(), plain(placeholder)).
				WithFix("%s", c.suggest(placeholder, c.placeholders, "The placeholders are "+strings.Join(ownPlaceholders, ", ")+" and each key of params.")))
			return n.asRefused()
		}
	}
	postponed := *n
	postponed.pending = true
	return &postponed
}

func (c *checker) read(f *format, value string) (normal, problem string) {
	if normal, known := c.normalised[spelling{f, value}]; known {
		return normal, ""
	}
	if normal, problem = c.patterns.read(f, value); problem == "" {
		c.normalised[spelling{f, value}] = normal
	}
	return normal, problem
}

func wrongType(label string, n *node, s *shape) diag.Diagnostic {
	var wanted, fix string
	switch {
	case s.scalar != nil && n.is(mapping):
		wanted, fix = s.scalar.what, `Quote a value that starts with a brace, such as "{name}". `+s.scalar.fix
	case s.scalar != nil:
		wanted, fix = s.scalar.what, s.scalar.fix
	case s.items != nil && s.values != nil:
		wanted, fix = "a list or a map", "Write [dev, prod], or each name with its fields, as dev: {FIELD: VALUE}. To have none, write []."
	case s.items != nil:
		wanted, fix = "a list", "Write [first, second], or each item on a line that starts with a dash. An empty list is []."
	case s.values != nil:
		wanted, fix = "a map", "Write each entry as NAME: VALUE, indented and with no dash."
	default:
		wanted, fix = "a map", fmt.Sprintf("Write each field as NAME: VALUE. The fields are %s.", strings.Join(s.fieldNames(), ", "))
	}
	given := cmp.Or(map[kind]string{null: "empty", list: "a list", mapping: "a map"}[n.kind], "a single value")
	return diag.Errorf(n.at, "%s is %s, but must be %s", label, given, wanted).WithFix("%s", fix)
}
