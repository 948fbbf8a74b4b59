// Package audit answers who changed what, and how much, from the events in the records.
package audit

import (
	"cmp"
	"context"
	"slices"

	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/registry"
)

// Unknown is the outcome of an apply that has a start and no end.
const Unknown = "unknown"

// longestJob is GitHub's limit for a job on a self-hosted runner.
const longestJob = 5 * day

// Entry is one line of a report. An apply's start and end make one entry, at the time of the end.
type Entry struct {
	records.StoredEvent
	// Whole is set for an apply that made all the changes that it counts.
	Whole bool `json:"whole"`
}

// mayBePartial reports whether the entry is an apply that made any number of its changes, from none to all.
func (e Entry) mayBePartial() bool { return e.Kind == records.ApplyEvent && !e.Whole }

// Report is what a filter found.
type Report struct {
	Filter Filter `json:"filter"`
	// Entries are oldest first.
	Entries []Entry `json:"events,omitzero"`
	Totals  []Total `json:"totals"`
	// Drift holds the last drift check of each workspace that had drifted then, or could not be planned.
	Drift []Entry `json:"drift"`
	// Unreadable objects may or may not match the filter. With any, the report is incomplete.
	Unreadable []records.Unreadable `json:"unreadable"`
}

// Read makes the report for a filter.
func Read(ctx context.Context, store *records.Store, filter Filter) (Report, error) {
	trail, err := store.Trail(ctx, filter.span())
	if err != nil {
		return Report{}, err
	}
	// An apply that was running when the period closed has its end in a later day's folder.
	running := map[string]bool{}
	later := records.Span{
		Folders: []records.Kind{records.ApplyEvents}, First: filter.last().Add(day),
		Wants: func(label records.EventLabel) bool { return running[label.Attempt] },
	}
	for _, entry := range entries(trail.Events, filter) {
		if latest := entry.Time.Add(longestJob); entry.Outcome == Unknown && latest.After(filter.Until) {
			later.Repos, later.Last, running[entry.Attempt] = append(later.Repos, entry.Repo), latest, true
		}
	}
	if len(later.Repos) > 0 {
		more, err := store.Trail(ctx, later)
		if err != nil {
			return Report{}, err
		}
		trail.Events, trail.Unreadable = append(trail.Events, more.Events...), append(trail.Unreadable, more.Unreadable...)
	}
	return newReport(trail, filter), nil
}

func newReport(trail records.Trail, filter Filter) Report {
	report := Report{Filter: filter, Entries: entries(trail.Events, filter), Unreadable: append([]records.Unreadable{}, trail.Unreadable...)}
	report.Totals, report.Drift = totals(report.Entries), unresolvedDrift(report.Entries)
	slices.SortFunc(report.Unreadable, func(a, b records.Unreadable) int { return cmp.Compare(a.Address, b.Address) })
	return report
}

// entries pairs starts with ends before it filters, so that no filter can make a finished apply look unfinished.
func entries(events []records.StoredEvent, filter Filter) []Entry {
	type attempt struct {
		repo registry.Repo
		id   string
	}
	ended := map[attempt]bool{}
	for _, event := range events {
		if event.Folder == records.ApplyEvents && event.Kind.EndsApply() {
			ended[attempt{event.Repo, event.Attempt}] = true
		}
	}
	found := []Entry{}
	for _, event := range events {
		if event.Kind == records.StartEvent {
			if event.Attempt != "" && ended[attempt{event.Repo, event.Attempt}] {
				continue
			}
			event.Kind, event.Outcome = records.ApplyEvent, Unknown
		}
		if filter.matches(event.Event) {
			event.Time = event.Time.UTC()
			found = append(found, Entry{StoredEvent: event, Whole: event.Kind == records.ApplyEvent && event.Outcome == string(records.Applied)})
		}
	}
	slices.SortFunc(found, func(a, b Entry) int { return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.Address, b.Address)) })
	return found
}
