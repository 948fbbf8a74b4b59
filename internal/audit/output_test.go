package audit

import (
	"encoding/csv"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/registry"
)

// saying gives a report with the text in every field that holds any.
func saying(text string) Report {
	at := time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC)
	event := records.Event{
		Time: at, Kind: records.ApplyEvent, Outcome: text, Attempt: text, Repo: registry.Repo(text), Commit: gate.Commit(text),
		Workspace: registry.WorkspaceName(text), Team: registry.TeamName(text), Person: registry.Login(text),
		Approvers: []registry.Login{registry.Login(text)}, Codes: []gate.Code{gate.Code(text)}, Plan: gate.PlanID(text),
		Exception: gate.Exception(text), Reason: text,
	}
	return newReport(records.Trail{
		Events:     []records.StoredEvent{{Event: event, Address: text}},
		Unreadable: []records.Unreadable{{Address: text, Reason: text}},
	}, Filter{Until: at.Add(day), Teams: []string{text}})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestCSVHoldsNoFormula(t *testing.T) {
	for _, text := range []string{"=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t=1", "\r=1", "a\n=1", "a;=1", `a;"=1`, `a,"=1`} {
		for _, table := range []Table{saying(text).Fields(), saying(text).ByWeekAndTeam()} {
			var out strings.Builder
			must(t, table.WriteCSV(&out))
			rows, err := csv.NewReader(strings.NewReader(out.String())).ReadAll()
			if err != nil || len(rows) != 2 {
				t.Fatalf("%q: %d rows, %v", text, len(rows), err)
			}
			for cell := range strings.SplitSeq(strings.Join(rows[1], ";"), ";") {
				if strings.IndexAny(strings.TrimLeft(cell, " \t\r\""), "=+-@") == 0 {
					t.Errorf("%q gives the cell %q", text, cell)
				}
			}
		}
	}
}

func TestTextStaysText(t *testing.T) {
	var page, table strings.Builder
	report := saying("<script>\x1b[2J\n\u202e")
	must(t, report.WritePage(&page))
	must(t, report.Events().WriteText(&table))
	if got := page.String(); strings.Contains(got, "<script") || !strings.Contains(got, "&lt;script&gt;") || !strings.Contains(got, "incomplete") {
		t.Errorf("the page:\n%s", got)
	}
	if got := table.String(); strings.ContainsAny(got, "\x1b\u202e") || strings.Count(got, "\n") != 2 {
		t.Errorf("the table: %q", got)
	}
}

// quarter is thirteen weeks of seeded work, and the resources that it added.
func quarter() (report Report, added int) {
	random, start := rand.New(rand.NewPCG(1, 2)), time.Date(2026, 1, 5, 0, 0, 0, 0, time.UTC)
	teams := []string{"payments", "storage", "network", "data-platform", "identity", "search", "observability"}
	var trail records.Trail
	for i := range 1200 {
		team := teams[min(random.IntN(len(teams)), random.IntN(len(teams)+2))]
		event := records.Event{
			Time: start.Add(time.Duration(random.Int64N(int64(13 * week)))), Kind: records.PlanEvent, Outcome: "planned", Repo: "acme/infra",
			PullRequest: 400 + i, Team: registry.TeamName(team), Workspace: registry.WorkspaceName(team + "-prod"), Person: registry.Login(team + "-dev"),
			Added: random.IntN(9), Changed: random.IntN(6), Destroyed: random.IntN(3), Approvers: []registry.Login{registry.Login(team + "-lead")},
		}
		switch {
		case i%600 == 1:
			event.Kind = records.StartEvent
		case i%400 == 2:
			event.Kind, event.Outcome = records.ApplyEvent, "failed"
		case i%4 == 0:
			event.Kind, event.Outcome = records.ApplyEvent, "applied"
			added += event.Added
		}
		trail.Events = append(trail.Events, records.StoredEvent{Event: event})
	}
	return newReport(trail, Filter{Since: start, Until: start.Add(13 * week)}), added
}

func TestPage(t *testing.T) {
	report, added := quarter()
	var page, empty strings.Builder
	must(t, report.WritePage(&page))
	for part, want := range map[string]int{
		fmt.Sprintf("Resources added</dt><dd>%d<", added): 1, "Failed applies</dt><dd>3<": 1, "Outcome unknown</dt><dd>2<": 1,
		"<title>Week of ": 13, "the newest 1000 of 1200": 1, "NaN": 0, "://": 0,
	} {
		if got := strings.Count(page.String(), part); got != want {
			t.Errorf("the page has %q %d times, want %d", part, got, want)
		}
	}
	must(t, Report{}.WritePage(&empty))
	if strings.Contains(empty.String(), "<svg") {
		t.Error("an empty report has a chart")
	}
}
