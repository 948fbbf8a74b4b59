package ai

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/rpp-project/rpp/internal/change"
)

const (
	mask        = "(sensitive value)"
	maxSentence = 500
	secretName  = `(?:password|passwd|passphrase|secret|token|secret_string|(?:api|secret|private|access)[_-]?key)(?:_wo)?`
	literal     = `"((?:[^"\\]|\\.)+)"`
)

var (
	keyShapes = regexp.MustCompile(`\b(?:(?:AKIA|ASIA)[A-Z0-9]{16}|gh[pousr]_\w{30,}|github_pat_\w{30,}|glpat-[\w-]{20,}|sk-[\w-]{20,}|` +
		`[sr]k_live_\w{16,}|xox[a-z]-[\w-]{10,}|AIza[\w-]{35}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*|hooks\.slack\.com/services/[\w/]+)|` +
		`-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----[\w+/=\\ ,:-]*`)
	// secretValues have the secret as their one group.
	secretValues = []*regexp.Regexp{
		regexp.MustCompile(`(?i)` + secretName + `"?\s*[=:]\s*` + literal),
		regexp.MustCompile(`(?i)` + secretName + `\s*[=:]\s*'([^']+)'`),
		regexp.MustCompile(`(?i)` + secretName + `(?:=|: +)([^\s"'$({\[.]{8,})(?:[\s"]|$)`),
		regexp.MustCompile(`://[^\s/:@"]*:([^\s/@"]+)@`),
		regexp.MustCompile(`\b(?:Bearer|Basic) ([\w.~+/=-]{16,})`),
	}
	secretVariable = regexp.MustCompile(`(?i)^\s*variable\s+"?[\w-]*` + secretName + `\b`)
	defaultValue   = regexp.MustCompile(`\bdefault\s*=\s*` + literal)
	quoted         = regexp.MustCompile(literal)
	encodedRun     = regexp.MustCompile(`[A-Za-z0-9+/]{40,}=*`)
	encodedLine    = regexp.MustCompile(`^[\s+~-]*([A-Za-z0-9+/]+=*)\s*$`)
)

// scrubber masks known secrets and what looks like one. It never masks more than a token or a string at a time, so
// that a stray "BEGIN" hides no code.
type scrubber struct {
	known *change.Redactor
	// guessed is separate from known, so that a guess masks nothing in the pull request's comment.
	guessed *change.Redactor
	// inKey is set after a line of a key, whose last line may be too short to recognise.
	inKey bool
}

func newScrubber(known *change.Redactor) *scrubber {
	return &scrubber{known: known, guessed: change.NewRedactor()}
}

// learn notes the values that the code names as secrets, since the plan may show them under another name.
func (s *scrubber) learn(files []*file) {
	// A shorter value, such as "true", would be masked all over the plan.
	const shortest = 8
	budget := 2 * maxParts * partBytes
	for _, f := range files {
		inVariable := false
		for _, l := range f.lines {
			if len(l.text) >= partBytes || len(l.text) >= budget {
				break
			}
			budget -= len(l.text) + 1
			inVariable = inVariable && !strings.HasPrefix(l.text, "}") || secretVariable.MatchString(l.text)
			patterns := secretValues
			if inVariable {
				patterns = append([]*regexp.Regexp{defaultValue}, patterns...)
			}
			for _, pattern := range patterns {
				for _, match := range pattern.FindAllStringSubmatch(l.text, -1) {
					if len(match[1]) >= shortest && !strings.Contains(match[1], "${") {
						s.guessed.Add(match[1])
					}
				}
			}
		}
	}
}

// redact puts a mark first, or the redactor would spare a line that looks like one of a plan's headings.
func (s *scrubber) redact(text string) string {
	return strings.TrimPrefix(s.guessed.Redact(s.known.Redact("~"+text)), "~")
}

// line scrubs one line of code, which has no diff mark.
func (s *scrubber) line(text string) string {
	// Code may spell a secret with other escapes than a plan does.
	text = quoted.ReplaceAllStringFunc(text, func(spelt string) string {
		if value, err := strconv.Unquote(spelt); err == nil && strings.Contains(spelt, `\`) && s.redact(value) != value {
			return `"` + mask + `"`
		}
		return spelt
	})
	// A short number is masked only when it stands alone.
	if name, value, ok := strings.Cut(text, "="); ok && len(strings.TrimSpace(value)) < 4 && s.redact(value) != value {
		text = name + "= " + mask
	}
	return s.guess(text, s.redact(text))
}

// planLine keeps the plan's headings, which hold no value.
func (s *scrubber) planLine(text string) string {
	return s.guess(text, s.guessed.Redact(s.known.Redact(text)))
}

func (s *scrubber) guess(original, text string) string {
	whole := encodedLine.FindStringSubmatch(original)
	if whole != nil && s.inKey {
		text = strings.Replace(text, whole[1], mask, 1)
	}
	s.inKey = whole != nil && encodedRun.MatchString(whole[1])
	text = keyShapes.ReplaceAllString(text, mask)
	text = encodedRun.ReplaceAllStringFunc(text, func(run string) string {
		if s.inKey || looksRandom(run) {
			return mask
		}
		return run
	})
	for _, pattern := range secretValues {
		text = pattern.ReplaceAllStringFunc(text, func(found string) string {
			at := pattern.FindStringSubmatchIndex(found)
			if at == nil || strings.HasPrefix(found[at[2]:], "${") {
				return found
			}
			return found[:at[2]] + mask + found[at[3]:]
		})
	}
	return printable(text)
}

// looksRandom tells Base64 from a path or a long name, which have few capitals, and from a hash, which has none.
func looksRandom(run string) bool {
	capitals := 0
	for _, c := range run {
		if unicode.IsUpper(c) {
			capitals++
		}
	}
	return capitals*5 >= len(run)
}

// printable turns line breaks into spaces, and shows characters that a reader could not see.
func printable(text string) string {
	return strings.Map(func(c rune) rune {
		switch {
		case unicode.IsSpace(c):
			return ' '
		case !unicode.IsGraphic(c):
			return '?'
		}
		return c
	}, text)
}

// sentence makes one short line of what a model or its server said. It masks first, as half a secret is not masked.
func (s *scrubber) sentence(text string) string {
	text = printable(keyShapes.ReplaceAllString(s.redact(text), mask))
	letters := []rune(strings.Join(strings.Fields(text), " "))
	if len(letters) > maxSentence {
		return string(letters[:maxSentence]) + "…"
	}
	return string(letters)
}
