package registry

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// format says what a single value may be. Its steps run in the order of the fields.
type format struct {
	// what completes "is not ...", and fix says how to write one.
	what, fix string
	// kinds lists the YAML types that it takes. With none, any scalar is read as it is spelt.
	kinds []kind
	// placeholders lets the value hold {name} and the like, and star one * for a folder's name.
	placeholders, star bool
	// hidden keeps a wrong value out of messages: it may be the secret itself.
	hidden bool
	// longest is in characters.
	longest int
	// normalise gives the one spelling of a value that has several.
	normalise func(string) string
	// problem says what is wrong with the value, where a pattern cannot or would not explain it.
	problem func(string) string
	// words lists every value, if there are few.
	words []string
	// pattern must match the whole value.
	pattern string
}

func oneOf[T ~string](words ...T) *format {
	f := &format{what: "one of this field's words", longest: maxQuoted, normalise: strings.ToLower}
	for _, word := range words {
		f.words = append(f.words, string(word))
	}
	f.fix = "Use one of " + strings.Join(f.words, ", ") + "."
	return f
}

// filled lets a format take placeholders.
func filled(f *format) *format {
	changed := *f
	changed.placeholders = true
	return &changed
}

// starred lets a format be a pattern for folders.
func starred(f *format) *format {
	changed := *f
	changed.star = true
	return &changed
}

// matcher compiles each pattern when it is first needed, so that commands which read no YAML start quickly.
type matcher map[*format]*regexp.Regexp

func (m matcher) matches(f *format, value string) bool {
	if m[f] == nil {
		m[f] = regexp.MustCompile(`^(?:` + f.pattern + `)$`)
	}
	return m[f].MatchString(value)
}

// read gives the normalised form of a value, or a phrase that says what is wrong with it.
func (m matcher) read(f *format, value string) (normal, problem string) {
	if utf8.RuneCountInString(value) > f.longest {
		return "", fmt.Sprintf("is longer than %d characters", f.longest)
	}
	if f.normalise != nil {
		value = f.normalise(value)
	}
	if f.problem != nil {
		if problem := f.problem(value); problem != "" {
			return "", problem
		}
	}
	if (f.words != nil && !slices.Contains(f.words, value)) || (f.pattern != "" && !m.matches(f, value)) {
		return "", "is not " + f.what
	}
	return value, ""
}

func (f *format) show(value string) string {
	if f.hidden {
		return "the value"
	}
	return quote(value)
}
