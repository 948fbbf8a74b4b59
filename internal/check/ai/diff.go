package ai

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
)

// file is one file's part of a patch.
type file struct {
	path string
	// shownAs is the path as the model saw it, if it did.
	shownAs string
	deleted bool
	lines   []line
}

// line has a number only if it is in the new file. The mark '@' stands for the gap before a hunk.
type line struct {
	number int
	mark   byte
	text   string
}

var hunkStart = regexp.MustCompile(`^@@ -\S+ \+(\d+)`)

// parseDiff drops the text that git quotes after a hunk's numbers: git cuts it short, and half a secret is not masked.
func parseDiff(patch string) ([]*file, error) {
	var files []*file
	var current *file
	next := 0
	for text := range strings.Lines(patch) {
		text = strings.TrimRight(text, "\r\n")
		if names, ok := strings.CutPrefix(text, "diff --git "); ok {
			// Without renames both names are the same, so the second half is one of them whatever it holds.
			name := names[min(len(names)/2+1, len(names)):]
			if unquoted, err := strconv.Unquote(name); err == nil {
				name = unquoted
			}
			current = &file{path: strings.TrimPrefix(name, "b/")}
			files = append(files, current)
			continue
		}
		if current == nil {
			return nil, errors.New("the diff does not start with a file's name")
		}
		switch hunk := hunkStart.FindStringSubmatch(text); {
		case hunk != nil:
			next, _ = strconv.Atoi(hunk[1]) // The pattern allows only digits.
			current.lines = append(current.lines, line{mark: '@'})
		case current.lines == nil:
			current.deleted = current.deleted || strings.HasPrefix(text, "deleted file mode")
		case strings.HasPrefix(text, "-"):
			current.lines = append(current.lines, line{mark: '-', text: text[1:]})
		case strings.HasPrefix(text, "+"), strings.HasPrefix(text, " "):
			current.lines = append(current.lines, line{number: next, mark: text[0], text: text[1:]})
			next++
		}
	}
	return files, nil
}
