package change

import (
	"regexp"
	"slices"
	"strings"
)

var (
	// functionFailure matches the engine's error for a function: the quoted code, the values that the engine shows, the
	// start of the detail, and the function's own words.
	functionFailure = regexp.MustCompile(`(?m)((?:^ +\d+: .*\n)+) *├─+\n *│ while calling .*\n((?: *│.*\n)*)\n` +
		`((?:Invalid value for "\w+" parameter|Call to function "[\w:]+" failed):)((?:.+\n?)+)`)
	mayBeSensitive = regexp.MustCompile(`\b(?:var|local|module|data|each)\.\w|\bsensitive\(|\w_\w+\.\w+[.\[]`)
	reference      = regexp.MustCompile(`\b(?:var|local|module|data|each|\w+_\w+)\.[\w-]+`)
	failedCall     = regexp.MustCompile(`^Call to function "([\w:]+)"`)
	// duplicateKey matches this error where the engine shows no value, which it would if the key were not sensitive.
	duplicateKey = regexp.MustCompile(`(?m)(^ +\d+: .*\n\nTwo different items produced the key\s)"(?:[^"\\]|\\.)*"`)
	// quotedName matches a quoted string that is no part of an address.
	quotedName = regexp.MustCompile(` "(?:[^"\\\n]|\\.)*"`)
)

// RedactErrors is Redact for the engine's errors, which may also name a key of a sensitive map by itself. Where a
// function failed on a sensitive value that is not known, it leaves out what the function said.
func (r *Redactor) RedactErrors(text string) string {
	text = duplicateKey.ReplaceAllString(r.redactKeys(r.Redact(text)), "${1}"+mask)
	return functionFailure.ReplaceAllStringFunc(text, func(failure string) string {
		parts := functionFailure.FindStringSubmatch(failure)
		code, values, words := parts[1], parts[2], parts[4]
		// The engine shows each value that the call refers to, unless it is sensitive.
		hidden := values == "" && mayBeSensitive.MatchString(code) || strings.Contains(values, " a sensitive value") ||
			slices.ContainsFunc(referencesOfCall(code, parts[3]), func(name string) bool { return !strings.Contains(values, name) })
		if !hidden || strings.Contains(words, mask) {
			return failure
		}
		return strings.TrimSuffix(failure, words) + " (withheld, since it may quote a sensitive value)\n"
	})
}

// referencesOfCall lists what the arguments refer to, if the failure is that of a whole call and the code has one such.
func referencesOfCall(code, failure string) []string {
	function := failedCall.FindStringSubmatch(failure)
	if function == nil || strings.Count(code, function[1]+"(") != 1 {
		return nil
	}
	_, arguments, _ := strings.Cut(code, function[1]+"(")
	for i, depth := 0, 1; i < len(arguments); i++ {
		switch arguments[i] {
		case '(':
			depth++
		case ')':
			if depth--; depth == 0 {
				arguments = arguments[:i]
			}
		}
	}
	return reference.FindAllString(arguments, -1)
}

func (r *Redactor) redactKeys(text string) string {
	if r == nil {
		return text
	}
	r.mu.RLock()
	defer r.mu.RUnlock()
	return quotedName.ReplaceAllStringFunc(text, func(quoted string) string {
		if r.known.entries[quoted[len(` "`):len(quoted)-1]] == nil {
			return quoted
		}
		return " " + mask
	})
}

// maskedMask matches a mask whose own words were secrets, in a text that was masked twice.
var maskedMask = regexp.MustCompile(`\((?:sensitive|\(sensitive value\)) (?:value|\(sensitive value\))\)`)

// IsRedactionOf reports whether a text is the original, with nothing changed but that some parts are masked.
func IsRedactionOf(text, original string) bool {
	lines, originals := strings.Split(maskedMask.ReplaceAllString(text, mask), "\n"), strings.Split(original, "\n")
	if len(lines) != len(originals) {
		return false
	}
	for i, line := range lines {
		if line != originals[i] && (heading.MatchString(originals[i]) || !masksPartsOf(line, originals[i])) {
			return false
		}
	}
	return true
}

func masksPartsOf(line, original string) bool {
	kept := strings.Split(line, mask)
	rest, found := strings.CutPrefix(original, kept[0])
	if len(kept) == 1 {
		return false
	}
	for _, part := range kept[1 : len(kept)-1] {
		if found {
			_, rest, found = strings.Cut(rest, part)
		}
	}
	return found && strings.HasSuffix(rest, kept[len(kept)-1])
}
