// Package diag holds located messages: what is wrong, where, and what to do.
package diag

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Severity says whether a diagnostic stops the work.
type Severity string

// The severities.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// Place is a file and a line in it. Either may be unknown.
type Place struct {
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
}

func (p Place) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

// Diagnostic is one finding of a check, or one problem with an input.
type Diagnostic struct {
	Severity Severity `json:"severity"`
	Message  string   `json:"message"`
	Fix      string   `json:"fix,omitempty"`
	// Snippet is text to paste, such as the registry lines that would allow what was refused.
	Snippet string `json:"snippet,omitempty"`
	Place
	// EndLine is the last line of what it is about, if that has several.
	EndLine int `json:"end_line,omitempty"`
	// Check and Rule name what found it.
	Check string `json:"check,omitempty"`
	Rule  string `json:"rule,omitempty"`
	// WaivedUntil is the last day of the waiver without which it would be an error.
	WaivedUntil string `json:"waived_until,omitempty"`
}

// RuleNoState marks the warning that a plan starts from no state. An apply ends that.
const RuleNoState = "no-state"

// Errorf makes an error at a place.
func Errorf(at Place, format string, args ...any) Diagnostic {
	return Diagnostic{Severity: Error, Place: at, Message: fmt.Sprintf(format, args...)}
}

// Warningf makes a warning at a place.
func Warningf(at Place, format string, args ...any) Diagnostic {
	return Diagnostic{Severity: Warning, Place: at, Message: fmt.Sprintf(format, args...)}
}

// WithFix adds what to do about it.
func (d Diagnostic) WithFix(format string, args ...any) Diagnostic {
	d.Fix = fmt.Sprintf(format, args...)
	return d
}

// WithSnippet adds text to paste.
func (d Diagnostic) WithSnippet(snippet string) Diagnostic {
	d.Snippet = snippet
	return d
}

// Error lets a function that can fail in only one way return its diagnostic as an error.
func (d Diagnostic) Error() string {
	var text strings.Builder
	if d.File != "" {
		text.WriteString(d.Place.String() + ": ")
	}
	text.WriteString(string(d.Severity) + ": " + d.Message)
	if d.Rule != "" {
		text.WriteString(" [" + d.Rule + "]")
	}
	if d.Fix != "" {
		text.WriteString("\n  fix: " + d.Fix)
	}
	for line := range strings.Lines(d.Snippet) {
		text.WriteString("\n    " + strings.TrimSuffix(line, "\n"))
	}
	return text.String()
}

// String hides the embedded place's method, which would print only the place.
func (d Diagnostic) String() string { return d.Error() }

// List is every diagnostic of one run.
type List []Diagnostic

// HasErrors reports whether any diagnostic is an error.
func (l List) HasErrors() bool {
	return slices.ContainsFunc(l, func(d Diagnostic) bool { return d.Severity == Error })
}

// Sorted orders the list by place and drops repeats. It is never nil, so its JSON is always an array.
func (l List) Sorted() List {
	sorted := append(List{}, l...)
	slices.SortStableFunc(sorted, func(a, b Diagnostic) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Message, b.Message))
	})
	return slices.Compact(sorted)
}

// Redacted passes the diagnostics' texts through redact.
func (l List) Redacted(redact func(string) string) List {
	redacted := slices.Clone(l)
	for i, d := range l {
		redacted[i].Message, redacted[i].Fix, redacted[i].Snippet = redact(d.Message), redact(d.Fix), redact(d.Snippet)
	}
	return redacted
}

func (l List) String() string {
	var text strings.Builder
	for _, d := range l {
		text.WriteString(d.Error() + "\n")
	}
	return text.String()
}

// From gives the diagnostic that an error holds, or else one with its text and no place.
func From(err error) Diagnostic {
	if located, ok := errors.AsType[Diagnostic](err); ok {
		return located
	}
	return Errorf(Place{}, "%v", err)
}
