package audit

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"github.com/rpp-project/rpp/internal/records"
)

// Minute is how a time is shown to a person.
const Minute = "2006-01-02 15:04"

// Table is rows of cells. The first row is the heading.
type Table [][]string

// Printable replaces each character that a terminal would obey or hide.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return unicode.ReplacementChar
	}, text)
}

// WriteText writes aligned columns.
func (t Table) WriteText(out io.Writer) error {
	columns := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for i, row := range t {
		cells := make([]string, len(row))
		for j, cell := range row {
			if cells[j] = cmp.Or(Printable(cell), "-"); i == 0 {
				cells[j] = strings.ToUpper(cells[j])
			}
		}
		fmt.Fprintln(columns, strings.Join(cells, "\t"))
	}
	return columns.Flush()
}

// formulaStart also looks after a semicolon, where spreadsheets in much of Europe start a new cell.
var formulaStart = regexp.MustCompile(`(^|;)([ "]*[=+\-@＝＋－＠])`)

// WriteCSV writes cells that a spreadsheet takes as text or numbers, and never as formulas.
func (t Table) WriteCSV(out io.Writer) error {
	rows := make([][]string, len(t))
	for i, row := range t {
		for _, cell := range row {
			rows[i] = append(rows[i], formulaStart.ReplaceAllString(Printable(cell), "$1'$2"))
		}
	}
	return csv.NewWriter(out).WriteAll(rows)
}

// Join puts spaces between words.
func Join[T ~string](values []T) string {
	words := make([]string, len(values))
	for i, value := range values {
		words[i] = string(value)
	}
	return strings.Join(words, " ")
}

// Events lists the entries for a person to read.
func (r Report) Events() Table { return eventTable(r.Entries) }

func eventTable(entries []Entry) Table {
	table := Table{{"time (UTC)", "kind", "outcome", "pull request", "workspace", "team", "person", "approvers", "changes", "exception"}}
	for _, e := range entries {
		pull, outcome := string(e.Repo), e.Outcome
		if e.PullRequest != 0 {
			pull += "#" + strconv.Itoa(e.PullRequest)
		}
		if len(e.Codes) > 0 {
			outcome += ": " + Join(e.Codes)
		}
		if e.Request != "" {
			outcome += fmt.Sprintf(" (%s, asked by %s)", e.Request, e.RequestedBy)
		}
		table = append(table, []string{
			e.Time.Format(Minute), string(e.Kind), outcome, pull, string(e.Workspace), string(e.Team), string(e.Person), Join(e.Approvers), e.changes(),
			Explain(e.Exception, e.Reason),
		})
	}
	return table.WithoutEmptyLast()
}

func (e Entry) changes() string {
	counts := fmt.Sprintf("+%d ~%d -%d", e.Added, e.Changed, e.Destroyed)
	switch {
	case e.Whole:
		return counts
	case e.mayBePartial():
		return "up to " + counts
	case e.Kind == records.RefusalEvent, e.Added+e.Changed+e.Destroyed == 0:
		return ""
	}
	return "planned " + counts
}

// Fields lists the entries with a column for each field.
func (r Report) Fields() Table {
	table := Table{strings.Fields("time kind outcome repo pull_request workspace team person approvers added changed destroyed whole " +
		"codes commit plan attempt roles run_id run_attempt address exception reason request requested_by")}
	for _, e := range r.Entries {
		table = append(table, []string{
			e.Time.Format(time.RFC3339), string(e.Kind), e.Outcome, string(e.Repo), strconv.Itoa(e.PullRequest), string(e.Workspace),
			string(e.Team), string(e.Person), Join(e.Approvers), strconv.Itoa(e.Added), strconv.Itoa(e.Changed), strconv.Itoa(e.Destroyed),
			strconv.FormatBool(e.Whole), Join(e.Codes), string(e.Commit), string(e.Plan), e.Attempt, Join(e.Roles),
			strconv.FormatInt(e.RunID, 10), strconv.Itoa(e.RunAttempt), e.Address, string(e.Exception), OneLine(e.Reason),
			string(e.Request), string(e.RequestedBy),
		})
	}
	return table
}

// ByWeekAndTeam lists the totals.
func (r Report) ByWeekAndTeam() Table {
	table := Table{{"week", "team", "added", "changed", "destroyed", "applied", "failed", "unknown"}}
	for _, total := range r.Totals {
		row := []string{total.Week, string(total.Team)}
		for _, count := range []int{total.Added, total.Changed, total.Destroyed, total.Applied, total.Failed, total.Unknown} {
			row = append(row, strconv.Itoa(count))
		}
		table = append(table, row)
	}
	return table
}

func (f Filter) period() string {
	return fmt.Sprintf("%s to %s UTC", f.Since.UTC().Format(Minute), f.last().UTC().Format(Minute))
}

// Summary says what the report covers and what it adds up to.
func (r Report) Summary() string {
	if len(r.Entries) == 0 {
		return fmt.Sprintf("No events match from %s.", r.Filter.period())
	}
	sum := r.sum()
	text := fmt.Sprintf("From %s. Applied: %d, with %d added, %d changed and %d destroyed.", r.Filter.period(), sum.Applied, sum.Added, sum.Changed, sum.Destroyed)
	if sum.Failed+sum.Unknown > 0 {
		text += fmt.Sprintf("\nFailed: %d. Unknown: %d. %s", sum.Failed, sum.Unknown, partialNote)
	}
	if uses := len(exceptions(r.Entries)); uses > 0 {
		text += fmt.Sprintf("\n%s: %d.", ExceptionsTitle, uses)
	}
	if len(r.Drift) > 0 {
		text += "\n" + r.driftSummary()
	}
	return text
}

const partialNote = "These applies may have made any part of their plans, so their resources are in no total."
