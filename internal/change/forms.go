package change

import (
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// reach says where a secret's text is masked. The plainer the text, the more often it stands for something else.
type reach int

const (
	// asWord is where the text is no part of a longer word, nor an attribute's name.
	asWord reach = iota
	// outsideNames is everywhere but in an attribute's name.
	outsideNames
	anywhere
)

const (
	// prefixLength is the length of the shortest form, which is one character in quotes.
	prefixLength = len(`"x"`)
	// A text shorter than shortestWord would match all over a plan.
	shortestWord = 4
	// No text of these lengths is part of another by chance: one of letters alone or digits alone, and any other.
	shortestLongWord, shortestMixture = 12, 6
)

var (
	plainWord = regexp.MustCompile(`^(?:[a-zA-Z]+|[0-9]+)$`)
	// threeDigits is shorter than a word, and is printed with no quotes to find it by.
	threeDigits = regexp.MustCompile(`^[0-9]{3}$`)
	snakeCase   = regexp.MustCompile(`^[a-z][a-z0-9]*(?:_[a-z0-9]+)+$`)
)

// forms holds each way in which the known secrets may be printed.
type forms struct {
	reach map[string]reach
	// lengths gives the lengths of the forms in reach that start with some prefixLength bytes.
	lengths map[string][]int
	// lines are masked where they make up a whole line.
	lines map[string]bool
	// entries gives, for each key of a sensitive map, how the engine may start to print its value.
	entries map[string][]string
}

func newForms() forms {
	return forms{reach: map[string]reach{}, lengths: map[string][]int{}, lines: map[string]bool{}, entries: map[string][]string{}}
}

func (f *forms) addSecret(secret string) {
	if secret == "" {
		return
	}
	// A plan takes a string of JSON apart, and prints each value by itself.
	var document any
	if start := strings.TrimSpace(secret); start != "" && strings.ContainsAny(start[:1], `{["`) && json.Valid([]byte(secret)) &&
		decode([]byte(secret), &document) == nil {
		if f.addParts("", document); isEmptyCollection(document) {
			return
		}
	}
	reach, distinct := reachOf(secret)
	for _, form := range quotedForms(secret) {
		if distinct {
			f.add(form[1:len(form)-1], reach)
		} else {
			f.add(form, anywhere)
		}
	}
	// A plan prints text of several lines indented, with a diff's marks between them.
	for line := range strings.Lines(secret) {
		line = strings.TrimSpace(line)
		if len(line) >= shortestWord || strings.ContainsFunc(line, isAlphanumeric) {
			f.lines[line] = true
		}
		if reach, distinct := reachOf(line); distinct {
			f.add(line, reach)
		}
	}
}

func isAlphanumeric(c rune) bool { return unicode.IsLetter(c) || unicode.IsDigit(c) }

// reachOf judges how plain a text is. One that is not distinct is masked only as a whole quoted string or a whole line.
func reachOf(text string) (_ reach, distinct bool) {
	switch plain, name := plainWord.MatchString(text), snakeCase.MatchString(text); {
	case len(text) < shortestWord && !threeDigits.MatchString(text), isCommon(text):
		return asWord, false
	case (plain || name) && len(text) < shortestLongWord, len(text) < shortestMixture:
		return asWord, true
	case name:
		return outsideNames, true
	}
	return anywhere, true
}

// quotedForms gives a string as Go, HCL and JSON write it.
func quotedForms(text string) []string {
	inJSON, _ := json.Marshal(text) // A string always encodes.
	quoted := strconv.Quote(text)
	return slices.Compact([]string{quoted, hclEscapes.Replace(quoted), string(inJSON)})
}

var hclEscapes = strings.NewReplacer("${", "$${", "%{", "%%{")

func (f *forms) add(form string, reach reach) {
	f.reach[form] = max(reach, f.reach[form])
	// A line may have been wrapped within the prefix too.
	start := form[:prefixLength]
	for _, start := range []string{start, strings.Replace(start, " ", "\n", 1)} {
		if !slices.Contains(f.lengths[start], len(form)) {
			f.lengths[start] = append(f.lengths[start], len(form))
		}
	}
}

// addParts adds what a sensitive map or list holds. The field is the key that the value stands under, if any.
func (f *forms) addParts(field string, value any) {
	switch value := value.(type) {
	case json.Number:
		if !isHarmless(field, value.String()) {
			f.addSecret(value.String())
		}
	case string:
		if !isHarmless(field, value) {
			f.addSecret(value)
		}
	case []any:
		for _, item := range value {
			f.addParts(field, item)
		}
	case map[string]any:
		for key, item := range value {
			f.addKey(key, item)
			f.addParts(key, item)
		}
	}
}

func (f *forms) addKey(key string, value any) {
	if key == "" || isCommonName(key) {
		return
	}
	for _, quoted := range quotedForms(key) {
		name := quoted[1 : len(quoted)-1]
		for _, start := range printedStarts(value) {
			if !slices.Contains(f.entries[name], start) {
				f.entries[name] = append(f.entries[name], start)
			}
		}
		// These are JSON on one line, and JSON inside a string.
		f.add(quoted+":", anywhere)
		f.add(`\"`+name+`\":`, anywhere)
	}
}

// printedStarts gives the ways in which the engine may begin to print a value.
func printedStarts(value any) []string {
	switch value := value.(type) {
	case string:
		return append(quotedForms(value), "<<", "jsonencode(")
	case []any:
		return []string{"["}
	case map[string]any:
		return []string{"{"}
	}
	text, _ := json.Marshal(value) // It was decoded from JSON.
	return []string{string(text)}
}

func isEmptyCollection(value any) bool {
	list, isList := value.([]any)
	object, isObject := value.(map[string]any)
	return isList && len(list) == 0 || isObject && len(object) == 0
}
