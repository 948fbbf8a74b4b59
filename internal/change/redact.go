package change

import (
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
)

const (
	mask = "(sensitive value)"
	// minLength is the shortest text that is masked wherever it stands. A shorter one would match all over a plan,
	// so it is masked only as a whole quoted string or a whole line.
	minLength = 4
)

// heading matches the lines in which the engine says what happens. They hold no value, and whoever writes the code
// could hide them by marking their words sensitive. A line of a value is always indented further.
var heading = func() *regexp.Regexp {
	const address = `(?:[\pL\pN_-]+(?:\[(?:\d+|"(?:[^"\\]|\\.)*")\])?\.?){2,}`
	return regexp.MustCompile(`^(?: {1,2}# ` + address + `(?: \(deposed object \w+\))? ` +
		`(?:has moved to ` + address + `|(?:will|must|has|is) [a-zA-Z_, -]+)|Plan: (?:\d+ to [a-z]+[,.] ?)+)\s*$`)
}()

// Redactor masks secrets in the engine's text. A nil one masks nothing. It is safe for concurrent use.
//
// It works a line at a time, so a stream may be passed to it in whole lines.
type Redactor struct {
	mu sync.RWMutex
	// forms holds each way in which a secret, or a line of one, may be printed.
	forms map[string]bool
	// lengths gives the lengths of the forms that start with some minLength bytes.
	lengths map[string][]int
}

// NewRedactor makes a redactor of the secrets.
func NewRedactor(secrets ...string) *Redactor {
	r := &Redactor{forms: map[string]bool{}, lengths: map[string][]int{}}
	r.Add(secrets...)
	return r
}

// Add masks more secrets from now on.
func (r *Redactor) Add(secrets ...string) {
	if r == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, secret := range secrets {
		r.addSecret(secret)
	}
}

func (r *Redactor) addSecret(secret string) {
	if secret == "" {
		return
	}
	inJSON, _ := json.Marshal(secret) // A string always encodes.
	quoted := strconv.Quote(secret)
	inHCL := strings.NewReplacer("${", "$${", "%{", "%%{").Replace(quoted)
	for _, form := range []string{quoted, inHCL, string(inJSON)} {
		if len(secret) >= minLength {
			form = form[1 : len(form)-1]
		}
		r.addForm(form)
	}
	// A plan prints text of several lines indented, with a diff's marks between them.
	for line := range strings.Lines(secret) {
		if line = strings.TrimSpace(line); len(line) >= minLength || strings.ContainsFunc(line, isWordCharacter) {
			r.addForm(line)
		}
	}
	// A plan takes a string of JSON apart, and prints each value by itself.
	var document any
	if strings.ContainsAny(secret, `{["`) && decode([]byte(secret), &document) == nil {
		eachScalar(document, r.addSecret)
	}
}

func isWordCharacter(c rune) bool { return unicode.IsLetter(c) || unicode.IsDigit(c) }

func (r *Redactor) addForm(form string) {
	r.forms[form] = true
	if len(form) < minLength {
		return
	}
	if start := form[:minLength]; !slices.Contains(r.lengths[start], len(form)) {
		r.lengths[start] = append(r.lengths[start], len(form))
	}
}

// Redact masks every secret in the text.
func (r *Redactor) Redact(text string) string {
	if r == nil {
		return text
	}
	r.mu.RLock()
	defer r.mu.RUnlock()
	var out strings.Builder
	out.Grow(len(text))
	for line := range strings.Lines(text) {
		masked := r.redactLine(line)
		if masked != line && heading.MatchString(line) {
			masked = line
		}
		out.WriteString(masked)
	}
	return out.String()
}

// redactLine gives overlapping secrets one mask, so that none leaves the tail of another in sight.
func (r *Redactor) redactLine(line string) string {
	if whole := strings.TrimSpace(strings.TrimLeft(line, " +-~")); r.forms[whole] {
		return strings.Replace(line, whole, mask, 1)
	}
	var out strings.Builder
	done := 0
	for i := range len(line) {
		length := r.longestAt(line[i:])
		if length == 0 {
			continue
		}
		if i >= done {
			out.WriteString(line[done:i])
			out.WriteString(mask)
		}
		done = max(done, i+length)
	}
	return out.String() + line[done:]
}

// longestAt gives the length of the longest form that the text starts with, or 0.
func (r *Redactor) longestAt(text string) int {
	const oneQuoted = len(`"x"`)
	longest := 0
	if len(text) >= oneQuoted && text[0] == '"' && r.forms[text[:oneQuoted]] {
		longest = oneQuoted
	}
	for _, length := range r.lengths[text[:min(minLength, len(text))]] {
		if length > longest && length <= len(text) && r.forms[text[:length]] {
			longest = length
		}
	}
	return longest
}
