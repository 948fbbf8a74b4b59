package audit

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/registry"
)

const (
	day  = 24 * time.Hour
	week = 7 * day
	// DefaultPeriod is how far back a report goes when it is given no start.
	DefaultPeriod = 30 * day
)

// Filter chooses events. An event must match one name of each list that has any, in any letter case.
type Filter struct {
	// Since is the period's first moment, and Until the first one after it.
	Since      time.Time `json:"since"`
	Until      time.Time `json:"until"`
	Teams      []string  `json:"teams,omitempty"`
	Repos      []string  `json:"repos,omitempty"`
	Workspaces []string  `json:"workspaces,omitempty"`
	// People match whoever caused an event, and its approvers.
	People []string `json:"people,omitempty"`
	Kinds  []string `json:"kinds,omitempty"`
	// Exceptions leaves only the applies that needed no second person.
	Exceptions bool `json:"exceptions,omitempty"`
}

// Among reports whether a value is wanted, in any letter case. An empty list wants all.
func Among[T ~string](wanted []string, values ...T) bool {
	return len(wanted) == 0 || slices.ContainsFunc(wanted, func(name string) bool {
		return slices.ContainsFunc(values, func(value T) bool { return strings.EqualFold(name, string(value)) })
	})
}

func (f Filter) matches(e records.Event) bool {
	return f.wants(records.EventLabel{Time: e.Time, Kind: e.Kind, Workspace: e.Workspace, Team: e.Team}) && Among(f.Repos, e.Repo) &&
		(!f.Exceptions || usedException(e)) && (Among(f.People, e.Person) || Among(f.People, e.Approvers...))
}

// wants is the part of the filter that an event's key can answer. A start with no end is shown as an apply.
func (f Filter) wants(e records.EventLabel) bool {
	if e.Kind == records.StartEvent {
		e.Kind = records.ApplyEvent
	}
	return !e.Time.Before(f.Since) && e.Time.Before(f.Until) && Among(f.Teams, e.Team) && Among(f.Workspaces, e.Workspace) && Among(f.Kinds, e.Kind)
}

func (f Filter) last() time.Time { return f.Until.Add(-time.Nanosecond) }

// span is the smallest part of the audit trail that holds every match. Teams and workspaces choose no folders: today's
// registry cannot say in which repositories they once were.
func (f Filter) span() records.Span {
	span := records.Span{Folders: []records.Kind{records.ApplyEvents}, First: f.Since, Last: f.last(), Wants: f.wants}
	ofPlans := func(kind string) bool { return !records.EventKind(strings.ToLower(kind)).ApplyOnly() }
	if !f.Exceptions && (len(f.Kinds) == 0 || slices.ContainsFunc(f.Kinds, ofPlans)) {
		span.Folders = append(span.Folders, records.PlanEvents)
	}
	for _, repo := range f.Repos {
		span.Repos = append(span.Repos, registry.NewRepo(repo))
	}
	return span
}

var (
	age      = regexp.MustCompile(`^(\d{1,5})([HDW])$`)
	ageUnits = map[string]time.Duration{"H": time.Hour, "D": day, "W": week}
)

// ParseTime reads a date, a time, or an age such as 30d. It gives the first moment that the text covers and the first
// one after it, which differ only for a date.
func ParseTime(text string, now time.Time) (start, end time.Time, err error) {
	text = strings.ToUpper(strings.TrimSpace(text))
	if parts := age.FindStringSubmatch(text); parts != nil {
		count, _ := strconv.ParseInt(parts[1], 10, 64)
		// In seconds, since a Duration overflows at 292 years.
		start = time.Unix(max(0, now.Unix()-count*int64(ageUnits[parts[2]].Seconds())), 0).UTC()
		return start, start, nil
	}
	if start, err = time.Parse(time.DateOnly, text); err == nil {
		return start, start.Add(day), nil
	}
	if start, err = time.Parse(time.RFC3339, text); err == nil {
		return start.UTC(), start.UTC(), nil
	}
	return start, end, errors.New("use a date (2026-03-31), a time (2026-03-31T14:00:00Z) or an age (12h, 30d, 8w)")
}
