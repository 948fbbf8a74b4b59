package audit

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/rpp-project/rpp/internal/registry"
)

// chartWidth is in the SVG's own units. The page scales it.
const chartWidth = 1040.0

// segment is one colour of a bar. Its name is also its CSS class.
type segment struct {
	name  string
	count int
}

func (s Sum) segments() []segment {
	return []segment{{"added", s.Added}, {"changed", s.Changed}, {"destroyed", s.Destroyed}}
}

func (s Sum) describe() string {
	return fmt.Sprintf("%d added, %d changed, %d destroyed", s.Added, s.Changed, s.Destroyed)
}

// gridStep gives a round step that reaches the highest value in at most five.
func gridStep(highest int) int {
	for power := 1; ; power *= 10 {
		for _, factor := range []int{1, 2, 5} {
			if highest/5 < factor*power {
				return factor * power
			}
		}
	}
}

// weekChart draws a column for each week from the first apply to the last, so that a quiet week shows as a gap.
func (p *Page) weekChart(entries []Entry) {
	const left, top, height = 52.0, 22.0, 210.0
	sums := sumBy(entries, func(e Entry) time.Time { return monday(e.Time) })
	busy := slices.SortedFunc(maps.Keys(sums), time.Time.Compare)
	var weeks []time.Time
	highest := 1
	for at := busy[0]; !at.After(busy[len(busy)-1]); at = at.Add(week) {
		weeks, highest = append(weeks, at), max(highest, sums[at].resources())
	}
	step := gridStep(highest)
	lines := (highest-1)/step + 1
	scale, slot := height/float64(lines)/float64(step), (chartWidth-left)/float64(len(weeks))
	width, labelEvery := min(slot*0.66, 64), len(weeks)/16+1

	p.openChart("Resources added, changed and destroyed in each week", top+height+28)
	for line := range lines + 1 {
		y := top + height - float64(line*step)*scale
		p.Printf(`<line x1="%.0f" x2="%.0f" y1="%.1f" y2="%.1f"/><text x="%.0f" y="%.1f" text-anchor="end">%d</text>`, left, chartWidth, y, y, left-10, y+4, line*step)
	}
	for i, at := range weeks {
		middle, y := left+slot*(float64(i)+0.5), top+height
		p.Printf(`<g><title>Week of %s: %s</title>`, at.Format(time.DateOnly), sums[at].describe())
		for _, part := range sums[at].segments() {
			size := float64(part.count) * scale
			y -= size
			p.Printf(`<rect class="%s" x="%.1f" y="%.1f" width="%.1f" height="%.1f"/>`, part.name, middle-width/2, y, width, size)
		}
		if slot >= 30 {
			p.Printf(`<text class="strong" x="%.1f" y="%.1f" text-anchor="middle">%d</text>`, middle, y-7, sums[at].resources())
		}
		if i%labelEvery == 0 {
			label := at.Format("2 Jan")
			if len(weeks) > 52 {
				label = at.Format("Jan 2006")
			}
			p.Printf(`<text x="%.1f" y="%.0f" text-anchor="middle">%s</text>`, middle, top+height+20, label)
		}
		p.Printf("</g>\n")
	}
	p.Printf("</svg></div>\n")
}

// teamChart draws a bar for each team, longest first.
func (p *Page) teamChart(entries []Entry) {
	const left, right, row, longestName = 180.0, 140.0, 30.0, 22
	sums := sumBy(entries, func(e Entry) registry.TeamName { return e.Team })
	teams := slices.SortedFunc(maps.Keys(sums), func(a, b registry.TeamName) int {
		return cmp.Or(cmp.Compare(sums[b].resources(), sums[a].resources()), cmp.Compare(a, b))
	})
	scale := (chartWidth - left - right) / float64(max(1, sums[teams[0]].resources()))

	p.openChart("Resources added, changed and destroyed by each team", row*float64(len(teams)))
	for i, team := range teams {
		sum, x, y, name := sums[team], left, row*float64(i), []rune(team)
		if len(name) > longestName {
			name = append(name[:longestName-1], '…')
		}
		p.Printf(`<g><title>%s: %s</title><text class="strong" x="%.0f" y="%.0f" text-anchor="end">%s</text>`,
			Escape(string(team)), sum.describe(), left-12, y+19, Escape(string(name)))
		for _, part := range sum.segments() {
			size := float64(part.count) * scale
			p.Printf(`<rect class="%s" x="%.1f" y="%.0f" width="%.1f" height="20"/>`, part.name, x, y+5, size)
			x += size
		}
		p.Printf(`<text x="%.1f" y="%.0f">+%d ~%d -%d</text></g>`+"\n", x+10, y+19, sum.Added, sum.Changed, sum.Destroyed)
	}
	p.Printf("</svg></div>\n")
}

func (p *Page) openChart(label string, height float64) {
	p.Printf(`<p class="legend">`)
	for _, part := range (Sum{}).segments() {
		p.Printf(`<span><i class="%s"></i>%[1]s</span>`, part.name)
	}
	p.Printf(`</p><div class="scroll"><svg role="img" aria-label="%s" viewBox="0 0 %.0f %.0f">`+"\n", label, chartWidth, height)
}
