package sensitive

import (
	"bytes"
	"fmt"
	"io"
	"regexp"
	"strings"
)

// maxHeld bounds each end of the output that a transcript keeps.
const maxHeld = 8 << 20

const address = `[\pL_][\pL\pN_.-]*(?:\[(?:\d+|"(?:[^"\\]|\\.)*")\][\pL\pN_.-]*)*`

var (
	// progress matches the part of a line that names a resource and a step. What follows, such as an id, is a value.
	progress = regexp.MustCompile(`^` + address + `(?: \(deposed object \w+\))?: (?:` +
		`(?:Creating|Modifying|Destroying|Reading|Importing|Opening|Closing|Provisioning with '[a-z-]+'|Still [a-z]+)\.\.\.|` +
		`(?:Creation|Modifications|Destruction|Read|Import|Opening|Closing) complete(?: after \w+)?)`)
	// place matches the lines of an error that say where it arose.
	place = regexp.MustCompile(`(?m)^  (?:with ` + address + `,|on \S+ line \d+)`)
)

// Transcript takes an apply's output a line at a time. Until the apply has ended, nobody knows which of its values
// will turn out sensitive, so only its progress is passed on, and the rest is held.
type Transcript struct {
	Progress io.Writer

	start, end []byte
	cut        bool
}

// Write takes one whole line.
func (t *Transcript) Write(line []byte) (int, error) {
	if step := progress.Find(line); step != nil {
		fmt.Fprintf(t.Progress, "%s\n", step)
	}
	if len(t.start) < maxHeld {
		t.start = append(t.start, line...)
		return len(line), nil
	}
	if t.end = append(t.end, line...); len(t.end) > 2*maxHeld {
		// Half of a secret would not be found, so the cut is at a line's end.
		_, kept, _ := bytes.Cut(t.end[len(t.end)-maxHeld:], []byte("\n"))
		t.end, t.cut = bytes.Clone(kept), true
	}
	return len(line), nil
}

// String gives the whole output, unmasked.
func (t *Transcript) String() string {
	if t.cut {
		return string(t.start) + "[The middle of the output is left out.]\n" + string(t.end)
	}
	return string(t.start) + string(t.end)
}

// places reduces the engine's errors to the resources and lines that they name, for when they cannot be masked.
func places(errorText string) string { return strings.Join(place.FindAllString(errorText, -1), "\n") }
