package caller

import (
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

// words is one word, or a list of them.
type words []string

func (w *words) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		*w = words{node.Value}
		return nil
	}
	return node.Decode((*[]string)(w))
}

// Filters narrow down one event.
type Filters struct {
	Types  words
	Others map[string]yaml.Node `yaml:",inline"`
}

// UnmarshalYAML ignores a list, which is what a schedule has.
func (f *Filters) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.SequenceNode {
		return nil
	}
	type plain Filters
	return node.Decode((*plain)(f))
}

func (f Filters) has(name string) bool {
	_, ok := f.Others[name]
	return ok
}

// Selects says whether the filters of a push let the branch through.
func (f Filters) Selects(branch string) bool {
	switch {
	case f.has("branches"):
		// GitHub refuses a workflow that has both.
		return f.matches("branches", branch) && !f.has("branches-ignore")
	case f.has("branches-ignore"):
		return !f.matches("branches-ignore", branch)
	}
	// A filter of tags alone turns every branch off.
	return !f.has("tags") && !f.has("tags-ignore")
}

// OfPaths names the filters that look at the changed files.
func (f Filters) OfPaths() (names []string) {
	for _, name := range []string{"paths", "paths-ignore"} {
		if f.has(name) {
			names = append(names, name)
		}
	}
	return names
}

// In GitHub's patterns, ?, + and [] mean what they do in a regular expression.
var patternPart = regexp.MustCompile(`\\.|\*\*/?|\[[^\]]*\]|.`)

// matches reads a filter as GitHub does: the last pattern that matches decides. One that cannot be read matches nothing.
func (f Filters) matches(filter, branch string) (selected bool) {
	var patterns words
	node := f.Others[filter]
	_ = node.Decode(&patterns) // Anything else has no pattern.
	for _, text := range patterns {
		text, negated := strings.CutPrefix(text, "!")
		expression := patternPart.ReplaceAllStringFunc(text, func(part string) string {
			switch {
			case part == "**/":
				return "(.*/)?"
			case part == "**":
				return ".*"
			case part == "*":
				return "[^/]*"
			case strings.ContainsAny(part[:1], "?+["):
				return part
			}
			return regexp.QuoteMeta(strings.TrimPrefix(part, `\`))
		})
		if found, _ := regexp.MatchString("^"+expression+"$", branch); found {
			selected = !negated
		}
	}
	return selected
}
