package plaintext

import (
	"regexp"
	"strings"
)

const esc = "\x1b"

var (
	colourCode = regexp.MustCompile(`\x1b\[[0-9;:]*m`)
	// terminalEscape matches ECMA-48's control sequences, its strings (a title, a link) and its short escapes. None goes
	// past the end of a line, so one that is left open hides nothing.
	terminalEscape = regexp.MustCompile(`(?:\x1b\[|\x{9b})[0-?]*[ -/]*[@-~]|\x1b[\]PX^_][^\a\x1b\n]*(?:\a|\x1b\\)|\x1b[ -/]*[0-~]`)
)

// WithoutColours drops a terminal's colour codes, and no other escape.
func WithoutColours(text string) string {
	if !strings.Contains(text, esc) {
		return text
	}
	return colourCode.ReplaceAllString(text, "")
}

// WithoutEscapes drops all that a program wrote to steer a terminal.
func WithoutEscapes(text string) string {
	if !strings.ContainsAny(text, esc+"\u009b") {
		return text
	}
	return terminalEscape.ReplaceAllString(text, "")
}
