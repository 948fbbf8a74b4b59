package change

import (
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

const mask = "(sensitive value)"

// heading matches the lines in which the engine says what happens. They hold no value, and whoever writes the code
// could hide them by marking their words sensitive. A line of a value is always indented further.
var heading = func() *regexp.Regexp {
	const address = `(?:[\pL\pN_-]+(?:\[(?:\d+|"(?:[^"\\]|\\.)*")\])?\.?){2,}`
	return regexp.MustCompile(`^(?: {1,2}# ` + address + `(?: \(deposed object \w+\))? ` +
		`(?:has moved to ` + address + `|(?:will|must|has|is) [a-zA-Z_, -]+)|Plan: (?:\d+ to [a-z]+[,.] ?)+)\s*$`)
}()

// assignment matches the start of a line that names an attribute, a key or a block. Its group is the name.
var assignment = regexp.MustCompile(`^[ +~-]*("(?:[^"\\]|\\.)*"|[\pL_][\pL\pN_-]*)(?: += +| \{$)`)

// attributeColumn is where a plan starts the names of a resource's own attributes, which are never a secret's keys.
const attributeColumn = 8

// Redactor masks secrets in the engine's text. A nil one masks nothing. It is safe for concurrent use.
//
// A stream may be passed to it in whole lines. It then misses only a secret that the engine has wrapped at a space.
type Redactor struct {
	mu    sync.RWMutex
	known forms
}

// NewRedactor makes a redactor of the secrets.
func NewRedactor(secrets ...string) *Redactor {
	r := &Redactor{known: newForms()}
	r.Add(secrets...)
	return r
}

// Add masks more secrets from now on. A map or a list is given as JSON.
func (r *Redactor) Add(secrets ...string) {
	if r == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, secret := range secrets {
		r.known.addSecret(secret)
	}
}

// Redact masks every secret in the text. It keeps the number of lines.
func (r *Redactor) Redact(text string) string {
	if r == nil {
		return text
	}
	r.mu.RLock()
	defer r.mu.RUnlock()
	var out strings.Builder
	out.Grow(len(text))
	scan := scanner{forms: &r.known, text: text}
	for line := range strings.Lines(text) {
		content := strings.TrimSuffix(line, "\n")
		masked := scan.next(content)
		if masked != content && heading.MatchString(content) {
			masked = content
		}
		out.WriteString(masked)
		out.WriteString(line[len(content):])
	}
	return out.String()
}

// scanner masks one text, a line at a time.
type scanner struct {
	*forms
	text string
	// start is where the next line begins, and maskedTo is where the last secret ends, which may be on a later line.
	start, maskedTo int
}

// next gives overlapping secrets one mask, so that none leaves the tail of another in sight.
func (s *scanner) next(line string) string {
	start := s.start
	s.start += len(line) + 1
	var out strings.Builder
	done := 0
	hide := func(from, to int) {
		if from >= done {
			out.WriteString(line[done:from])
			out.WriteString(mask)
		}
		done = max(done, min(to, len(line)))
	}
	if s.maskedTo > start {
		hide(0, s.maskedTo-start)
	}
	if whole := strings.TrimSpace(strings.TrimLeft(line, " +-~")); done == 0 && s.lines[whole] {
		from := strings.LastIndex(line, whole)
		hide(from, from+len(whole))
	}
	if from, to := s.secretKey(line); to > done {
		hide(from, to)
	}
	for i := range len(line) {
		if length := s.longestAt(start+i, line, i); length > 0 {
			hide(i, i+length)
			s.maskedTo = max(s.maskedTo, start+i+length)
		}
	}
	return out.String() + line[done:]
}

// secretKey finds the key on a line that prints an entry of a sensitive map. The key alone would not tell: many an
// attribute has the same name.
func (s *scanner) secretKey(line string) (from, to int) {
	if len(s.entries) == 0 {
		return 0, 0
	}
	at := assignment.FindStringSubmatchIndex(line)
	if at == nil || at[2] == attributeColumn && line[at[2]] != '"' {
		return 0, 0
	}
	value := line[at[1]:]
	for _, start := range s.entries[strings.Trim(line[at[2]:at[3]], `"`)] {
		if strings.HasPrefix(value, start) || strings.Contains(value, " -> "+start) {
			return at[2], at[3]
		}
	}
	return 0, 0
}

// longestAt gives the length of the longest secret that starts at a place in the text, which is that column of the line.
func (s *scanner) longestAt(at int, line string, column int) int {
	longest := 0
	for _, length := range s.lengths[s.text[at:min(at+prefixLength, len(s.text))]] {
		if length <= longest || at+length > len(s.text) {
			continue
		}
		found := s.text[at : at+length]
		if column+length > len(line) {
			// The engine wraps the text of an error at spaces.
			found = strings.ReplaceAll(found, "\n", " ")
		}
		reach, known := s.reach[found]
		if known && (reach != asWord || standsAlone(s.text, at, at+length)) && (reach == anywhere || !inName(line, column, column+length)) {
			longest = length
		}
	}
	return longest
}

func standsAlone(text string, from, to int) bool {
	before, _ := utf8.DecodeLastRuneInString(text[:from])
	after, _ := utf8.DecodeRuneInString(text[to:])
	// In a quoted string, a line's end or a tab is written with a letter.
	afterEscape := from >= 2 && text[from-2] == '\\'
	return (afterEscape || !joinsWord(before)) && !joinsWord(after)
}

// joinsWord leaves out the scripts that are written without spaces.
func joinsWord(c rune) bool {
	return c == '_' || c == '-' || unicode.IsDigit(c) || unicode.Is(unicode.Latin, c)
}

func inName(line string, from, to int) bool {
	at := assignment.FindStringSubmatchIndex(line)
	return at != nil && line[at[2]] != '"' && at[2] <= from && to <= at[3]
}
