package render

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/rpp-project/rpp/internal/plaintext"
)

// visible is text as a reader can trust it: without a terminal's escapes, and with nothing unseen.
func visible(text string) string { return spellOutUnseen(plaintext.WithoutEscapes(text)) }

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
