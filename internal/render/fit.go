package render

import (
	"fmt"
	"strings"
)

// clip cuts text to a number of bytes, on a character's boundary.
func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}

// Head gives the whole lines at the start of a text that fit in a number of bytes, and whether any were left out.
func Head(text string, limit int) (string, bool) {
	if len(text) <= limit {
		return text, false
	}
	return text[:strings.LastIndexByte(text[:max(limit, 0)], '\n')+1], true
}

func wholeLines(text string, limit int) string {
	head, _ := Head(text, limit)
	return head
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

// A lone carriage return is how a progress bar starts its next line.
var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// failure shows an error's text in at most size bytes, or else both of its ends.
func failure(text string, size int, link string) string {
	text = visible(lineEnds.Replace(text))
	if whole := block("text", text); len(whole) <= size {
		return whole
	}
	return fitted("text", text, size, link, Ends)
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
