package audit

import (
	_ "embed" // For the style sheet.
	"fmt"
	"html"
	"io"
	"slices"
	"strings"
)

//go:embed page.css
var styles string

// pageEvents is how many of the newest events the page lists. Its totals cover them all.
const pageEvents = 1000

// page builds the HTML by hand, because html/template would add 14 MB to rpp. All text from an event or a filter
// must go through escape.
type page struct{ strings.Builder }

func (p *page) printf(format string, args ...any) { fmt.Fprintf(p, format, args...) }

func escape(text string) string { return html.EscapeString(Printable(text)) }

// WritePage writes one HTML page that loads nothing and runs nothing.
func (r Report) WritePage(out io.Writer) error {
	var p page
	p.printf(`<!DOCTYPE html>
<html lang="en-GB"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>rpp audit: %s</title>
<style>%s</style></head><body>
<h1>Infrastructure changes</h1><p>%s</p>
`, r.Filter.period(), styles, escape(r.Filter.describe()))
	if len(r.Unreadable) > 0 {
		table := Table{{"object", "reason"}}
		for _, object := range r.Unreadable {
			table = append(table, []string{object.Address, object.Reason})
		}
		p.printf(`<section class="alarm"><h2>This report is incomplete</h2><p>These objects in the audit trail could not be read.</p>`)
		p.table("wrap", table)
		p.printf("</section>\n")
	}
	p.figures(r.sum())

	newest := slices.Clone(r.Entries)
	slices.Reverse(newest)
	if len(r.Totals) > 0 {
		p.printf(`<section><h2>Resources by week</h2>`)
		p.weekChart(r.Entries)
		p.printf(`</section><section><h2>Resources by team</h2>`)
		p.teamChart(r.Entries)
		p.printf("</section>\n")
	}
	if partial := slices.DeleteFunc(slices.Clone(newest), func(e Entry) bool { return !e.mayBePartial() }); len(partial) > 0 {
		p.printf(`<section class="alarm"><h2>Applies that failed or have no recorded end</h2><p>%s</p>`, partialNote)
		p.table("events", eventTable(partial))
		p.printf("</section>\n")
	}
	if len(r.Drift) > 0 {
		p.printf(`<section class="alarm"><h2>Drift</h2><p>%s</p>`, r.driftSummary())
		p.table("events", eventTable(r.Drift))
		p.printf("</section>\n")
	}
	p.folded("Totals by week and team", "totals", r.ByWeekAndTeam())
	title := fmt.Sprintf("Events (%d)", len(newest))
	if len(newest) > pageEvents {
		title, newest = fmt.Sprintf("Events (the newest %d of %d)", pageEvents, len(newest)), newest[:pageEvents]
	}
	p.folded(title, "events", eventTable(newest))
	p.printf("<footer>Made by <code>rpp audit</code>. Weeks start on Monday, in UTC. A replacement counts as one added and one destroyed.</footer>\n</body></html>\n")
	_, err := io.WriteString(out, p.String())
	return err
}

func (f Filter) describe() string {
	text := f.period()
	for _, part := range []struct {
		label string
		names []string
	}{{"team", f.Teams}, {"repository", f.Repos}, {"workspace", f.Workspaces}, {"person", f.People}, {"kind", f.Kinds}} {
		if len(part.names) > 0 {
			text += " · " + part.label + ": " + strings.Join(part.names, ", ")
		}
	}
	return text
}

func (p *page) figures(sum Sum) {
	p.printf(`<dl>`)
	for _, part := range sum.segments() {
		p.printf(`<div><dt><i class="%s"></i>Resources %[1]s</dt><dd>%d</dd></div>`, part.name, part.count)
	}
	p.printf(`<div><dt>Whole applies</dt><dd>%d</dd></div><div><dt>Failed applies</dt><dd>%d</dd></div><div><dt>Outcome unknown</dt><dd>%d</dd></div></dl>`+"\n",
		sum.Applied, sum.Failed, sum.Unknown)
}

func (p *page) folded(title, class string, table Table) {
	if len(table) > 1 {
		p.printf(`<details><summary>%s</summary>`, title)
		p.table(class, table)
		p.printf("</details>\n")
	}
}

func (p *page) table(class string, table Table) {
	p.printf(`<div class="scroll"><table class="%s">`, class)
	tag := "th"
	for _, row := range table {
		p.printf("<tr>")
		for _, cell := range row {
			p.printf("<%s>%s</%[1]s>", tag, escape(cell))
		}
		p.printf("</tr>\n")
		tag = "td"
	}
	p.printf("</table></div>")
}
