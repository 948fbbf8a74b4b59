package audit

import (
	"fmt"
	"io"
	"slices"
)

// pageEvents is how many of the newest events the page lists. Its totals cover them all.
const pageEvents = 1000

// WritePage writes one HTML page that loads nothing and runs nothing.
func (r Report) WritePage(out io.Writer) error {
	var p Page
	p.Start("rpp audit: "+r.Filter.period(), "", "")
	p.Printf("<h1>Infrastructure changes</h1><p>%s</p>\n", Escape(r.Filter.describe()))
	if len(r.Unreadable) > 0 {
		table := Table{{"object", "reason"}}
		for _, object := range r.Unreadable {
			table = append(table, []string{object.Address, object.Reason})
		}
		p.Incomplete("These objects in the audit trail could not be read.", table)
	}
	p.figures(r.sum())

	newest := slices.Clone(r.Entries)
	slices.Reverse(newest)
	if len(r.Totals) > 0 {
		p.Printf(`<section><h2>Resources by week</h2>`)
		p.weekChart(r.Entries)
		p.Printf(`</section><section><h2>Resources by team</h2>`)
		p.teamChart(r.Entries)
		p.Printf("</section>\n")
	}
	if partial := slices.DeleteFunc(slices.Clone(newest), func(e Entry) bool { return !e.mayBePartial() }); len(partial) > 0 {
		p.Printf(`<section class="alarm"><h2>Applies that failed or have no recorded end</h2><p>%s</p>`, partialNote)
		p.table("events", eventTable(partial))
		p.Printf("</section>\n")
	}
	p.Exceptions(eventTable(exceptions(newest)))
	if len(r.Drift) > 0 {
		p.Printf(`<section class="alarm"><h2>Drift</h2><p>%s</p>`, r.driftSummary())
		p.table("events", eventTable(r.Drift))
		p.Printf("</section>\n")
	}
	p.folded("Totals by week and team", "totals", r.ByWeekAndTeam())
	title := fmt.Sprintf("Events (%d)", len(newest))
	if len(newest) > pageEvents {
		title, newest = fmt.Sprintf("Events (the newest %d of %d)", pageEvents, len(newest)), newest[:pageEvents]
	}
	p.folded(title, "events", eventTable(newest))
	p.Printf("<footer>Made by <code>rpp audit</code>. Weeks start on Monday, in UTC. A replacement counts as one added and one destroyed.</footer>\n")
	return p.End(out)
}

func (f Filter) describe() string {
	text := f.period() + Chosen("team", f.Teams) + Chosen("repository", f.Repos) + Chosen("workspace", f.Workspaces) +
		Chosen("person", f.People) + Chosen("kind", f.Kinds)
	if f.Exceptions {
		text += " · only exceptions"
	}
	return text
}

func (p *Page) figures(sum Sum) {
	p.Printf(`<dl>`)
	for _, part := range sum.segments() {
		p.Printf(`<div><dt><i class="%s"></i>Resources %[1]s</dt><dd>%d</dd></div>`, part.name, part.count)
	}
	p.Printf(`<div><dt>Whole applies</dt><dd>%d</dd></div><div><dt>Failed applies</dt><dd>%d</dd></div><div><dt>Outcome unknown</dt><dd>%d</dd></div></dl>`+"\n",
		sum.Applied, sum.Failed, sum.Unknown)
}

func (p *Page) folded(title, class string, table Table) {
	if len(table) > 1 {
		p.Printf(`<details><summary>%s</summary>`, title)
		p.table(class, table)
		p.Printf("</details>\n")
	}
}
