package audit

import (
	"slices"
	"strings"

	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/records"
)

// ExceptionsTitle heads a list of the uses of `emergency` and `approvals: none`.
const ExceptionsTitle = "Applies that needed no second person"

// longestReason is how many characters of a reason a table for people shows. JSON and CSV have it whole.
const longestReason = 300

// usedException leaves out a refusal, which changed nothing.
func usedException(e records.Event) bool { return e.Kind == records.ApplyEvent && e.Exception != "" }

func exceptions(entries []Entry) []Entry {
	return slices.DeleteFunc(slices.Clone(entries), func(e Entry) bool { return !usedException(e.Event) })
}

// OneLine suits text that was written as a comment, or as a block of YAML.
func OneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// Explain words a use of an exception for a table's cell.
func Explain(exception gate.Exception, reason string) string {
	letters := []rune(OneLine(reason))
	switch {
	case len(letters) == 0:
		return string(exception)
	case len(letters) > longestReason:
		letters = append(letters[:longestReason], '…')
	}
	return string(exception) + ": " + string(letters)
}

// WithoutEmptyLast drops the last column if no row has anything in it.
func (t Table) WithoutEmptyLast() Table {
	if slices.ContainsFunc(t[1:], func(row []string) bool { return row[len(row)-1] != "" }) {
		return t
	}
	narrower := make(Table, len(t))
	for i, row := range t {
		narrower[i] = row[:len(row)-1]
	}
	return narrower
}

// Exceptions adds a section that lists their uses, if there are any.
func (p *Page) Exceptions(uses Table) {
	if len(uses) > 1 {
		p.Printf(`<section><h2>%s</h2>`, ExceptionsTitle)
		p.table("uses", uses)
		p.Printf("</section>\n")
	}
}
