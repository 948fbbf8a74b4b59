// Package plaintext counts, cuts and cleans text that is not yet Markdown.
package plaintext

import (
	"fmt"
	"strings"
)

// Count writes a number with its noun, as in "1 workspace" and "2 workspaces".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Head gives the whole lines at the start of a text that fit in a number of bytes, and whether any were left out.
func Head(text string, limit int) (string, bool) {
	if len(text) <= limit {
		return text, false
	}
	return text[:strings.LastIndexByte(text[:max(limit, 0)], '\n')+1], true
}

// Ends gives the start and the end of a text, in at most limit bytes. An error says first what failed, and last why.
func Ends(text string, limit int) string {
	const gap = "\n[…]\n"
	if len(text) <= limit {
		return text
	}
	room := limit - len(gap)
	if room <= 0 {
		return ""
	}
	start, end := text[:room/3], text[len(text)-(room-room/3):]
	// A cut falls between lines, unless a long line would take most of the part with it.
	if at := strings.LastIndexByte(start, '\n'); at > len(start)/2 {
		start = start[:at]
	}
	if at := strings.IndexByte(end, '\n'); at < len(end)/2 {
		end = end[at+1:]
	}
	return strings.ToValidUTF8(start, "") + gap + strings.ToValidUTF8(end, "")
}
