package render

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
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

// visible is text as a reader can trust it: without a terminal's escapes, and with nothing unseen.
func visible(text string) string { return spellOutUnseen(WithoutEscapes(text)) }

// spellOutUnseen writes what could hide or reorder text as HCL would, such as \u202e for a right-to-left override.
func spellOutUnseen(text string) string {
	var shown strings.Builder
	shown.Grow(len(text))
	for _, c := range strings.ReplaceAll(text, "\r\n", "\n") {
		switch {
		case !unseen(c):
			shown.WriteRune(c)
		case c > 0xffff:
			fmt.Fprintf(&shown, `\U%08x`, c)
		default:
			fmt.Fprintf(&shown, `\u%04x`, c)
		}
	}
	return shown.String()
}

func unseen(c rune) bool {
	const ideographicSpace, emojiStyle = '\u3000', '\ufe0f'
	if ' ' <= c && c <= '~' || c == '\n' || c == '\t' || c == ideographicSpace || c == emojiStyle {
		return false
	}
	return unicode.In(c, unicode.Cc, unicode.Cf, unicode.Z, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector)
}
