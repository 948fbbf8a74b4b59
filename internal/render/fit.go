package render

import (
	"fmt"
	"strings"

	"github.com/rpp-project/rpp/internal/plaintext"
)

// clip cuts text to a number of bytes, on a character's boundary.
func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}

func wholeLines(text string, limit int) string {
	head, _ := plaintext.Head(text, limit)
	return head
}

// A lone carriage return is how a progress bar starts its next line.
var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// failure shows an error's text in at most size bytes, or else both of its ends.
func failure(text string, size int, link string) string {
	text = visible(lineEnds.Replace(text))
	if whole := block("text", text); len(whole) <= size {
		return whole
	}
	return fitted("text", text, size, link, plaintext.Ends)
}

// fitted shortens a text to a code block of that size, and says where the rest is.
func fitted(language, text string, size int, link string, shorten func(text string, limit int) string) string {
	notice := fmt.Sprintf("Cut short. [The run's summary and log](%s) have all of it.\n\n", link)
	size -= len(notice)
	// Characters that are spelt out grow, so the first guess can be too long.
	for limit := size - 64; limit > 0; limit = limit * 2 / 3 {
		part := shorten(text, limit)
		if shown := block(language, part); part != "" && len(shown) <= size {
			return shown + notice
		}
	}
	return notice
}
