package drift

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/rpp-project/rpp/internal/change"
	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/github"
	"github.com/rpp-project/rpp/internal/memo"
	"github.com/rpp-project/rpp/internal/plaintext"
	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/render"
)

// GitHub takes 80 writes a minute and 500 an hour, and pull requests need their share. An issue costs two at most.
const (
	issuesAnHour = 200
	writeGap     = time.Second
	// After this many failures in a row, GitHub is taken to be down or out of patience.
	maxFailedIssues = 3
)

// issueUpdate is one issue to open, rewrite or close.
type issueUpdate struct {
	name registry.WorkspaceName
	// last is the issue's last notice, or nil for an issue to open.
	last *records.Notice
	// closing says why the issue is to be closed. Without it, the issue is to show the result.
	closing string
	result  *records.DriftResult
}

// updateIssues does as many updates as GitHub's limits leave room for, and notes on each row what became of its issue.
func (d *driftRun) updateIssues(ctx context.Context, found outcomes) error {
	if !d.settings.HasIssues {
		for _, result := range found.results {
			if needsIssue(result) {
				return diag.Errorf(diag.Place{}, "there is drift or a failed plan to report, and the repository has issues turned off").
					WithFix("Read the run's summary. Turn issues on, so that each team hears of its own.")
			}
		}
		return nil
	}
	open, err := d.job.GitHub.OpenIssues(ctx)
	if err != nil {
		return err
	}
	bodies := map[int]change.Digest{}
	for number, body := range open {
		bodies[number] = bodyHash(body)
	}
	notices, err := d.job.Records.Notices(ctx, bodies)
	if err != nil {
		return err
	}
	for name, own := range notices.Open {
		if found.rows[name] == nil && d.pushed {
			continue
		}
		if found.rows[name] == nil {
			found.rows[name] = &render.DriftRow{Workspace: name, Note: "It has left the registry, or its folder has gone."}
		}
		found.rows[name].Issue = fmt.Sprintf("Issue #%d is unchanged.", own[0].Issue)
	}
	updates := d.issueUpdates(found, notices)
	room := withinRateLimit(updates, notices.Times, d.settings.ReadAt)
	writer := &issueWriter{driftRun: d}
	var failures []error
	left, failedInARow := 0, 0
	for i, update := range updates {
		row := found.rows[update.name]
		if i >= room || failedInARow == maxFailedIssues {
			row.Issue = "Its issue is left for the next run."
			left++
			continue
		}
		if row.Issue, err = writer.do(ctx, update); err == nil {
			failedInARow = 0
			continue
		}
		row.Issue, failures = cmp.Or(row.Issue, "Its issue could not be written."), append(failures, err)
		failedInARow++
	}
	if left > 0 {
		d.job.Log.Annotate(diag.Warningf(diag.Place{}, "%s left for the next run, to stay within GitHub's limits. The summary names them.", plaintext.Count(left, "issue")))
	}
	return errors.Join(failures...)
}

// issueUpdates compares the results with the open issues. A workspace with no result keeps its issue as it is.
func (d *driftRun) issueUpdates(found outcomes, notices records.Notices) []issueUpdate {
	var updates []issueUpdate
	for _, name := range sortedNames(found.rows) {
		own, result := notices.Open[name], found.results[name]
		var kept *records.Notice
		if len(own) > 0 {
			kept = own[0]
			for _, spare := range own[1:] {
				updates = append(updates, issueUpdate{name: name, last: spare, closing: fmt.Sprintf("has another issue, #%d.", kept.Issue)})
			}
		}
		switch {
		case !slices.Contains(found.workspaces, d.job.Registry().Workspace(name)):
			updates = append(updates, issueUpdate{name: name, last: kept, closing: "is no longer a workspace of this repository."})
		case result == nil:
		case result.Outcome == records.NoDrift && kept != nil:
			updates = append(updates, issueUpdate{name: name, last: kept, closing: "matches the default branch again."})
		case needsIssue(result):
			if content, _ := fingerprints(d.shown(result)); kept == nil || kept.Content != content {
				updates = append(updates, issueUpdate{name: name, last: kept, result: result})
			}
		}
	}
	return updates
}

// withinRateLimit puts first the workspaces that have gone longest without a write, so that none waits for ever. It says how many
// updates fit into what earlier runs have left of the hour.
func withinRateLimit(updates []issueUpdate, written map[registry.WorkspaceName][]time.Time, now time.Time) int {
	room, last := issuesAnHour, map[registry.WorkspaceName]time.Time{}
	for name, times := range written {
		for _, at := range times {
			if last[name] = at; now.Sub(at) < time.Hour {
				room--
			}
		}
	}
	slices.SortStableFunc(updates, func(a, b issueUpdate) int { return last[a.name].Compare(last[b.name]) })
	return min(max(room, 0), len(updates))
}

// numbered matches what differs each time in the same error: a request's id, a time, a port.
var numbered = regexp.MustCompile(`\S*\d\S*`)

// fingerprints hashes what an issue shows, its commit and run aside, and the part of it that is worth a notification:
// whose it is, and which resources change. Values alone may change every day.
func fingerprints(drift render.Drift) (content, gist change.Digest) {
	result := drift.Result
	gist = change.Hash(fmt.Append(nil, drift.Workspace.Team, " ", result.Outcome, " ", result.Summary))
	return change.Hash(fmt.Append(nil, gist, drift.Public, drift.Workspace.Paused != "", result.Text, result.Findings, numbered.ReplaceAllString(result.Failure, ""))), gist
}

// bodyHash ignores blank space, so that no tidying by GitHub passes for a person's edit.
func bodyHash(body string) change.Digest {
	return change.Hash([]byte(strings.Join(strings.Fields(body), " ")))
}

// issueWriter writes to issues, at a pace that GitHub accepts.
type issueWriter struct {
	*driftRun
	lastWrite time.Time
	teams     memo.Map[registry.TeamName, gate.Team]
}

// pace waits for the next write's turn. After a cancellation, it is the write that fails.
func (d *issueWriter) pace(ctx context.Context) {
	select {
	case <-ctx.Done():
	case <-time.After(writeGap - time.Since(d.lastWrite)):
	}
	d.lastWrite = time.Now()
}

func (d *issueWriter) do(ctx context.Context, c issueUpdate) (done string, err error) {
	d.pace(ctx)
	notice := records.Notice{ID: d.job.Run.NewID(), Workspace: c.name}
	if c.last != nil {
		notice.Issue = c.last.Issue
	}
	if c.closing != "" {
		if err := d.job.GitHub.CloseIssue(ctx, notice.Issue, render.DriftClosed(c.name, c.closing, d.job.RunLink())); err != nil {
			return "", err
		}
		return fmt.Sprintf("Issue #%d is closed.", notice.Issue), d.job.Records.SaveNotice(ctx, notice)
	}
	drift := d.shown(c.result)
	notice.Content, notice.Gist = fingerprints(drift)
	owners, whole := d.owners(ctx, drift.Workspace.Team)
	if !whole {
		notice.Content = "" // The next run then rewrites the issue, with the rest of the team.
	}
	issue := github.Issue{Title: drift.Title(), Body: drift.Issue(owners, render.CommentLimit)}
	notice.Body = bodyHash(issue.Body)
	if c.last == nil {
		return d.open(ctx, issue, notice)
	}
	if err := d.job.GitHub.RewriteIssue(ctx, notice.Issue, issue); err != nil {
		return "", err
	}
	// An edit notifies nobody.
	if notice.Gist != c.last.Gist {
		d.pace(ctx)
		if _, err = d.job.GitHub.AddComment(ctx, notice.Issue, drift.UpdateComment()); err != nil {
			notice.Content, notice.Gist = "", c.last.Gist
		}
	}
	return fmt.Sprintf("Issue #%d is updated.", notice.Issue), errors.Join(err, d.job.Records.SaveNotice(ctx, notice))
}

// open records the issue first, so that the next run knows it by its text if this job dies before it has the number.
func (d *issueWriter) open(ctx context.Context, issue github.Issue, notice records.Notice) (done string, err error) {
	if err := d.job.Records.SaveNotice(ctx, notice); err != nil {
		return "", err
	}
	if notice.Issue, err = d.job.GitHub.AddIssue(ctx, issue); err != nil {
		return "", err
	}
	return fmt.Sprintf("Issue #%d is new.", notice.Issue), d.job.Records.SaveNotice(ctx, notice)
}

// owners lists whom to mention. A GitHub team that cannot be read does not hold the issue back.
func (d *issueWriter) owners(ctx context.Context, name registry.TeamName) (_ []registry.Login, whole bool) {
	listed := d.job.Registry().Teams[name]
	team, err := d.teams.Get(name, func() (gate.Team, error) {
		team, err := d.job.ReadTeam(ctx, listed)
		if err != nil {
			d.job.Log.Annotate(diag.Warningf(diag.Place{}, "%s", diag.From(err).Message))
		}
		return team, err
	})
	if err != nil {
		return listed.Members, false
	}
	return team.Members, true
}
