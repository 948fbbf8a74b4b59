package gate

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/agext/levenshtein"
)

// This file reads a comment as people and their tools write it, and tells a try at a command from talk.

// IsWorkspace reports whether a word, in lower case, names one of the repository's workspaces.
type IsWorkspace func(word string) bool

// AnyWord stands in for the registry before it has been read.
func AnyWord(string) bool { return true }

var (
	// GitHub shows no HTML comment, and nothing after one that starts a line and is never closed.
	hiddenText = regexp.MustCompile(`(?s:<!--.*?-->)|(?m:^ *<!--)(?s:.*)`)
	lineBreak  = regexp.MustCompile(`\r\n|[\r\n\x{85}\x{2028}\x{2029}]`)
	codeFence  = regexp.MustCompile("^(`{3,}|~{3,}) ?[\\w+-]*$")
	// Only marks that come in pairs are dropped: `rpp apply *` must not become `rpp apply`.
	boldText     = regexp.MustCompile(`\*\*([^*\s][^*]*)\*\*`)
	emphasisLine = regexp.MustCompile(`^(?:\*([^*]+)\*|__(.+)__|_(.+)_)(\.?)$`)
	codeThenText = regexp.MustCompile("^`[^`]+`([^`]+ [^`]+.*)$")
	listMark     = regexp.MustCompile(`^([-+*•]|\d+[.)]) `)
	option       = regexp.MustCompile(`^[-–—]+[a-z]`)
	// leadIn is what people put before a command in the belief that it does no harm.
	leadIn = regexp.MustCompile(`^([-+*#!$.\\/@:•]+ ?|<\w+>|(please|pls|ok|okay|lgtm)[.!]? )+`)
	// The central workflow starts no runner for a comment with neither "rpp" nor, say, "rp plan" in it.
	misspeltName = regexp.MustCompile(`^([rp]?rp|r+pp+)$`)
	gluedVerb    = regexp.MustCompile(`^rpp[^a-z']*([a-z]+)$`)
)

// typedLine is a line that is not blank, in lower case, with single spaces.
type typedLine string

// shownLines gives the lines that GitHub shows, as they were typed.
func shownLines(body string) []string {
	body = strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Cf, r) {
			return -1 // Byte-order marks, and spaces of no width.
		}
		return r
	}, body)
	return lineBreak.Split(hiddenText.ReplaceAllString(body, ""), -1)
}

func tidy(line string) string { return strings.ToLower(strings.Join(strings.Fields(line), " ")) }

// fromFirstLine gives the shown lines from the first of visibleLines on.
func fromFirstLine(body string) []string {
	lines := shownLines(body)
	return lines[max(0, slices.IndexFunc(lines, func(line string) bool { return tidy(line) != "" && !codeFence.MatchString(tidy(line)) })):]
}

// visibleLines gives the lines that a reader sees, and whether the first of them is in a code block with more after it.
func visibleLines(body string) (lines []typedLine, isExcerpt bool) {
	opensFenced := false
	for _, raw := range shownLines(body) {
		switch text := tidy(raw); {
		case codeFence.MatchString(text):
			opensFenced = opensFenced || len(lines) == 0
		case text != "":
			lines = append(lines, typedLine(text))
		}
	}
	return lines, opensFenced && len(lines) > 1
}

// words drops all that does not matter to a command.
func (l typedLine) words() []string {
	text := boldText.ReplaceAllString(strings.ReplaceAll(string(l), "`", ""), "$1")
	text = strings.TrimSpace(emphasisLine.ReplaceAllString(text, "$1$2$3$4"))
	if strings.HasPrefix(text, "/") || strings.HasPrefix(text, "@") {
		text = text[1:]
	}
	return strings.Fields(strings.ReplaceAll(strings.TrimSuffix(text, "."), ",", " "))
}

// attempt is a line that was meant as a command.
type attempt struct {
	verb  string
	names []string
	// exact is set when the line starts with "rpp" and a space, and with nothing else.
	exact bool
}

// attempt reads a line as a command, good or bad. It gives nil for talk.
func (l typedLine) attempt(isWorkspace IsWorkspace) *attempt {
	// As in "`rpp apply` is what comes next". Words that narrow a command are a try at one.
	if after := codeThenText.FindStringSubmatch(string(l)); after != nil {
		if words := typedLine(after[1]).words(); len(words) > 1 && slices.Contains(sentenceWords, words[0]) && !slices.Contains(limitingWords, words[0]) {
			return nil
		}
	}
	typed := l.words()
	words := strings.Fields(leadIn.ReplaceAllString(strings.Join(typed, " "), ""))
	if len(words) == 0 {
		return nil
	}
	first, found := strings.TrimRight(words[0], ":;.!"), attempt{exact: typed[0] == "rpp"}
	if len(words) > 1 {
		found.verb, found.names = words[1], words[2:]
	}
	if glued := gluedVerb.FindStringSubmatch(first); glued != nil && isVerb(glued[1]) {
		found.verb, found.names = glued[1], words[1:]
	} else if first != "rpp" && (!misspeltName.MatchString(first) || !isVerb(found.verb)) {
		return nil
	}
	if found.isSentence(isWorkspace) || !found.exact && isVerb(found.verb) && !found.standsAlone(isWorkspace) && inflected(found.names[0]) {
		return nil
	}
	return &found
}

// isSentence tells "rpp is slow today" from "rpp aply" and "rpp import app". In doubt it is none, and gets a reply.
func (a attempt) isSentence(isWorkspace IsWorkspace) bool {
	// As in "rpp destroy is risky" and "rpp replied". These commands are nothing without a workspace.
	if slices.ContainsFunc(verbs, func(verb Verb) bool { return verb.needsName() && strings.HasPrefix(a.verb, string(verb[:4])) }) {
		if len(a.names) > 0 && looksLikeArgument(a.names[0], isWorkspace) {
			return inflected(a.verb) && len(a.names) > 1
		}
		return inflected(a.verb) || len(a.names) > 1 && slices.Contains(sentenceWords, a.names[0]) && !slices.Contains(limitingWords, a.names[0])
	}
	if isVerb(a.verb) || a.verb == "status" {
		return false
	}
	if resemblesVerb(a.verb) {
		return inflected(a.verb) && len(a.names) > 1
	}
	return inflected(a.verb) || len(a.names) > 3 && !slices.ContainsFunc(a.names, option.MatchString)
}

// standsAlone reports whether what follows the verb is names or options, and not the rest of a sentence.
func (a attempt) standsAlone(isWorkspace IsWorkspace) bool {
	if len(a.names) == 0 {
		return true
	}
	first := a.names[0]
	return looksLikeArgument(first, isWorkspace) || slices.Contains(limitingWords, first) ||
		len(a.names) == 1 && workspaceWord.MatchString(first) && !inflected(first)
}

// looksLikeArgument also takes a misspelt name, if it has what no plain word has.
func looksLikeArgument(word string, isWorkspace IsWorkspace) bool {
	return isWorkspace(word) || option.MatchString(word) || workspaceWord.MatchString(word) && strings.ContainsAny(word, "-_")
}

// narrows reports whether the line after a bare command was meant to say which workspaces it is for.
func (l typedLine) narrows(isWorkspace IsWorkspace) bool {
	words := typedLine(listMark.ReplaceAllString(string(l), "")).words()
	if len(words) == 0 || strings.HasPrefix(words[0], ">") {
		return false
	}
	others := 0
	for i, word := range words {
		if words[i] = strings.Trim(word, `()[]"':;!?.`); !isWorkspace(words[i]) {
			others++
		}
	}
	if others < len(words) {
		return others <= 2 || slices.Contains(limitingWords, words[0]) || slices.ContainsFunc(words, holdsBack.MatchString)
	}
	return option.MatchString(words[0]) || len(words) == 1 && looksLikeArgument(words[0], isWorkspace) ||
		shortLimit.MatchString(strings.Join(words, " "))
}

const stage = `(dev|test|staging|prod|production)`

var (
	// holdsBack narrows a command from anywhere on a line that names a workspace.
	holdsBack = regexp.MustCompile(`^(don['’]?t|except|exclud(e|ing)|hold|ignore|leave|not|only|skip|without)$`)
	// shortLimit needs no workspace's name, since people shorten those.
	shortLimit = regexp.MustCompile(`^(except|excluding|skip|but not) |^(only|just|not) (in |on )?` + stage + `\b|^` + stage + ` only$`)

	limitingWords = strings.Fields("all but except excluding just not only skip without")
	sentenceWords = strings.Fields(`also already always and are as broke but can cannot could did does found gave got had has
		failed is just keeps kept looks made may means might must needs never now only or ran really said says seems should still
		then thinks thought told took was went were will works would wrote`)
)

var verbEnding = regexp.MustCompile(`(ed|s|n['’]t)$`)

// inflected reports whether a word goes on from a sentence's subject, as "is", "failed" and "works" do.
func inflected(word string) bool {
	return slices.Contains(sentenceWords, word) || verbEnding.MatchString(word)
}

func isVerb(word string) bool { return slices.Contains(verbs, Verb(word)) }

func resemblesVerb(word string) bool {
	return !slices.Contains(sentenceWords, word) && slices.ContainsFunc(verbs, func(verb Verb) bool {
		return levenshtein.Distance(word, string(verb), nil) <= 2 && word[0] == verb[0] || strings.HasPrefix(word, string(verb[:4]))
	})
}

// laterAttempt finds a command that stands alone on one of these lines. An item of a list is a step in someone's notes.
func laterAttempt(lines []typedLine, isWorkspace IsWorkspace) bool {
	return slices.ContainsFunc(lines, func(line typedLine) bool {
		found := line.attempt(isWorkspace)
		return found != nil && found.exact && resemblesVerb(found.verb) && found.standsAlone(isWorkspace)
	})
}

// TriesCommand tells a command, good or bad, from talk. With AnyWord, it is true of all that it could be true of.
func TriesCommand(body string, isWorkspace IsWorkspace) bool {
	lines, _ := visibleLines(body)
	return len(lines) > 0 && (lines[0].attempt(isWorkspace) != nil || laterAttempt(lines[1:], isWorkspace))
}
