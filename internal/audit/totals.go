package audit

import (
	"cmp"
	"slices"
	"time"

	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/registry"
)

// Sum counts applies by outcome, and the resources of those that were applied whole.
type Sum struct {
	Applied   int `json:"applied"`
	Failed    int `json:"failed"`
	Unknown   int `json:"unknown"`
	Added     int `json:"added"`
	Changed   int `json:"changed"`
	Destroyed int `json:"destroyed"`
}

func (s Sum) with(e Entry) Sum {
	switch {
	case e.Kind != records.ApplyEvent:
	case e.Whole:
		s.Applied++
		s.Added += e.Added
		s.Changed += e.Changed
		s.Destroyed += e.Destroyed
	case e.Outcome == string(records.ApplyFailed):
		s.Failed++
	default:
		s.Unknown++
	}
	return s
}

func (s Sum) resources() int { return s.Added + s.Changed + s.Destroyed }

// Total is one team's applies in one week.
type Total struct {
	// Week is the date of its Monday, in UTC.
	Week string            `json:"week"`
	Team registry.TeamName `json:"team"`
	Sum
}

// monday relies on Go's zero time being a Monday at midnight, UTC.
func monday(t time.Time) time.Time { return t.UTC().Truncate(week) }

// sumBy adds up the applies that share a key.
func sumBy[K comparable](entries []Entry, key func(Entry) K) map[K]Sum {
	sums := map[K]Sum{}
	for _, entry := range entries {
		if entry.Kind == records.ApplyEvent {
			k := key(entry)
			sums[k] = sums[k].with(entry)
		}
	}
	return sums
}

func totals(entries []Entry) []Total {
	rows := []Total{}
	for row, sum := range sumBy(entries, func(e Entry) Total { return Total{Week: monday(e.Time).Format(time.DateOnly), Team: e.Team} }) {
		row.Sum = sum
		rows = append(rows, row)
	}
	slices.SortFunc(rows, func(a, b Total) int { return cmp.Or(cmp.Compare(a.Week, b.Week), cmp.Compare(a.Team, b.Team)) })
	return rows
}

func (r Report) sum() Sum {
	var sum Sum
	for _, entry := range r.Entries {
		sum = sum.with(entry)
	}
	return sum
}
