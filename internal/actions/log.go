package actions

import (
	"bytes"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/rpp-project/rpp/internal/diag"
)

// Log is the job's log. The runner obeys commands that it finds there, so text passes through in whole lines, with
// anything that looks like a command broken by a space. It is safe for concurrent use.
//
// Only Write reports a failure to write: there is nowhere else to tell of one.
type Log struct {
	redact func(string) string

	mu      sync.Mutex
	out     io.Writer
	partial []byte
}

// NewLog writes to w. Text goes through redact first, in whole lines, unless redact is nil.
func NewLog(w io.Writer, redact func(string) string) *Log {
	if redact == nil {
		redact = func(text string) string { return text }
	}
	return &Log{out: w, redact: redact}
}

// Write holds back an unfinished line, since the next write could complete a command or a secret.
func (l *Log) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	end := bytes.LastIndexByte(p, '\n') + 1
	if end > 0 {
		lines := string(l.partial) + string(p[:end])
		l.partial = l.partial[:0]
		if err := l.print(lines); err != nil {
			return 0, err
		}
	}
	l.partial = append(l.partial, p[end:]...)
	return len(p), nil
}

// Printf prints whole lines: it adds the last line's end when that is missing.
func (l *Log) Printf(format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	l.mu.Lock()
	defer l.mu.Unlock()
	_ = l.print(text)
}

// Flush ends an unfinished line and prints it.
func (l *Log) Flush() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.partial) > 0 {
		_ = l.print(string(l.partial))
		l.partial = l.partial[:0]
	}
}

// Mask asks the runner to hide a secret from here on.
func (l *Log) Mask(secret string) {
	if strings.TrimSpace(secret) != "" {
		l.command("add-mask", secret)
	}
}

// Group starts a folded part of the log.
func (l *Log) Group(title string) {
	l.Flush()
	l.command("group", l.clean(title))
}

// EndGroup ends the folded part.
func (l *Log) EndGroup() {
	l.Flush()
	l.command("endgroup", "")
}

// Annotate shows a diagnostic in the log, on the run's page and beside its line in the pull request.
func (l *Log) Annotate(d diag.Diagnostic) {
	name := "error"
	if d.Severity == diag.Warning {
		name = "warning"
	}
	if d.File != "" {
		name += " file=" + escapeProperty(l.redact(d.File))
		if d.Line > 0 {
			name += ",line=" + strconv.Itoa(d.Line)
		}
	}
	// The runner prints the severity but not the place, so the message keeps that.
	message := strings.Replace(d.Error(), string(d.Severity)+": ", "", 1)
	l.command(name, l.clean(message))
}

var (
	escapeData     = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A").Replace
	escapeProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C").Replace
	unifyLineEnds  = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace
)

func (l *Log) command(head, data string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	fmt.Fprintf(l.out, "::%s::%s\n", head, escapeData(data))
}

// print needs the lock to be held.
func (l *Log) print(text string) error {
	_, err := io.WriteString(l.out, endLine(l.clean(text)))
	return err
}

// clean redacts first, so that a secret is matched as it was written and no redaction can make a command.
func (l *Log) clean(text string) string {
	var cleaned strings.Builder
	for line := range strings.Lines(unifyLineEnds(l.redact(text))) {
		cleaned.WriteString(breakCommands(line))
	}
	return cleaned.String()
}

// ignorable are the characters that .NET's comparison of strings may skip, so they neither hide a command nor break one.
const ignorable = `\p{Cc}\p{Cf}\p{M}`

var (
	commandStart  = regexp.MustCompile(`^([\p{Z}` + ignorable + `]*:)([` + ignorable + `]*:)`)
	legacyCommand = regexp.MustCompile(`(#)([` + ignorable + `]*#[` + ignorable + `]*\[)`)
)

func breakCommands(line string) string {
	return legacyCommand.ReplaceAllString(commandStart.ReplaceAllString(line, "$1 $2"), "$1 $2")
}
