// Package render writes rpp's comments and job summaries.
//
// Users' text reaches Markdown only through prose, code and block, which keep it text.
package render

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/rpp-project/rpp/internal/plaintext"
)

// ticks is a run of backticks that nothing in the text can close.
func ticks(text string, atLeast int) string {
	longest, run := atLeast-1, 0
	for i := range len(text) {
		if run++; text[i] != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	return strings.Repeat("`", longest+1)
}

// GitHub's parser gives up on very long runs of backticks, and would then read what they enclose as Markdown.
var tickRun = regexp.MustCompile("`{16}")

func breakTickRuns(text string) string {
	if !strings.Contains(text, "````") {
		return text
	}
	return tickRun.ReplaceAllString(text, "$0 ")
}

const (
	maxCode  = 300
	maxProse = 1500
)

// code shows text on one line, as code.
func code[T ~string](text T) string {
	line := breakTickRuns(clip(strings.Join(strings.Fields(visible(string(text))), " "), maxCode))
	if line == "" {
		return ""
	}
	fence := ticks(line, 1)
	if len(fence) > 1 {
		line = " " + line + " "
	}
	return fence + line + fence
}

// block shows text as it is, in a code block.
func block(language, text string) string {
	text = breakTickRuns(strings.Trim(visible(text), "\n"))
	fence := ticks(text, 3)
	return fence + language + "\n" + text + "\n" + fence + "\n\n"
}

var (
	// A word, or words between backticks with the punctuation around them.
	proseWord = regexp.MustCompile("(\\(?)`([^`]+)`([.,;:)]*)(?:\\s|$)|\\S+")
	plainWord = regexp.MustCompile(`^(?:[\pL\pN"'(.,;?%/)-][\pL\pN"'().,;?%/=-]*[:!]?|#\d+[.,]?)$`)
)

// prose shows a message on one line. A word that Markdown, HTML or GitHub could act on is shown as code, where
// nothing is a link, a mention or a tag.
func prose(text string) string {
	var words []string
	for _, match := range proseWord.FindAllStringSubmatch(plaintext.Ends(visible(text), maxProse), -1) {
		word := strings.TrimSpace(match[0])
		switch {
		case match[2] != "":
			word = match[1] + code(match[2]) + match[3]
		case !plainWord.MatchString(word) || strings.Contains(strings.ToLower(word), "www.") || strings.HasPrefix(word, "--"):
			bare := strings.TrimRight(word, ".,;:")
			word = code(bare) + word[len(bare):]
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

// bullets lists at most limit items, and counts the rest.
func bullets(prefix string, items []string, limit int) string {
	var list strings.Builder
	for _, item := range items[:min(len(items), limit)] {
		// A dash alone would turn the line above it into a heading.
		list.WriteString(prefix + "- " + cmp.Or(item, "…") + "\n")
	}
	if more := len(items) - limit; more > 0 {
		fmt.Fprintf(&list, "%s- … and %d more\n", prefix, more)
	}
	return list.String()
}

// names lists a few workspaces for a sentence.
func names[T ~string](all []T) string {
	const shown = 4
	var quoted []string
	for _, name := range all[:min(len(all), shown)] {
		quoted = append(quoted, code(name))
	}
	if more := len(all) - shown; more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(quoted, ", "), more)
	}
	return strings.Join(quoted, ", ")
}

func folded(summary, body string, open bool) string {
	tag := "<details>"
	if open {
		tag = "<details open>"
	}
	return tag + "<summary>" + summary + "</summary>\n\n" + body + "</details>\n\n"
}
