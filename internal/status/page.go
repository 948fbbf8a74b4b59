package status

import (
	"cmp"
	_ "embed" // For the style sheet and the script.
	"fmt"
	"io"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/rpp-project/rpp/internal/audit"
	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/plaintext"
	"github.com/rpp-project/rpp/internal/progress"
	"github.com/rpp-project/rpp/internal/render"
)

var (
	//go:embed page.css
	styles string
	//go:embed page.js
	script string
)

var meanings = map[progress.State]string{
	progress.LastApplyFailed: "The last apply failed, or has no end",
	progress.Abandoned:       "Applied, then closed unmerged",
	progress.Behind:          "Merged or pushed, and not applied",
	progress.Drifted:         "Changed outside the pipeline",
	progress.Ahead:           "Applied by an open pull request",
	progress.Unknown:         "Nothing is recorded yet",
	progress.Current:         "The default branch is live",
}

// GitHubServer is where the page's links lead.
func GitHubServer() (*url.URL, error) {
	server, err := url.Parse(cmp.Or(os.Getenv("GITHUB_SERVER_URL"), "https://github.com"))
	if err != nil || server.Host == "" || server.User != nil || server.Scheme != "https" && server.Scheme != "http" {
		return nil, diag.Errorf(diag.Place{}, "GITHUB_SERVER_URL is not an address to link to").WithFix("Write it as https://HOST, or unset it.")
	}
	return server, nil
}

// page is built as the audit's is: all text from the registry, a record or a filter must go through audit.Escape.
type page struct{ audit.Page }

// WritePage writes one HTML page that loads nothing. Its script only hides rows, so the page is whole without it.
func (r Report) WritePage(out io.Writer, server *url.URL, now time.Time) error {
	var p page
	read := now.UTC().Format(audit.Minute) + " UTC"
	p.Start("rpp status: "+read, styles, script)
	f := r.Filter
	p.Printf("<h1>What is live</h1><p>%s</p>\n", audit.Escape(plaintext.Count(len(r.Workspaces), "workspace")+" at "+read+
		audit.Chosen("team", f.Teams)+audit.Chosen("repository", f.Repos)+audit.Chosen("workspace", f.Workspaces)+audit.Chosen("state", f.States)))
	if len(r.Unreadable) > 0 {
		table := audit.Table{{"workspace", "reason"}}
		for _, workspace := range r.Unreadable {
			table = append(table, []string{string(workspace.Name), workspace.Reason})
		}
		p.Incomplete("These workspaces have a record that could not be read.", table)
	}
	p.Printf(`<form autocomplete="off">`)
	p.summary(r.counts())
	p.filters(r.Workspaces)
	p.Printf(`</form><section class="scroll"><table id="workspaces"><thead><tr><th>Workspace</th><th>State</th><th>Team, repository</th>` +
		"<th>Last apply (UTC)</th><th>People</th><th>Lock</th><th>Drift check (UTC)</th></tr></thead><tbody>\n")
	for _, workspace := range r.byUrgency() {
		p.row(workspace, links{render.Links{Repo: server.JoinPath(string(workspace.Repo)).String()}})
	}
	p.Printf("</tbody></table></section>\n")
	p.Exceptions(r.uses())
	p.Printf("<footer>Made by <code>rpp status</code>, from the registry and the records. " +
		"A missed event or a change outside the pipeline shows after the next drift run.</footer>\n")
	return p.End(out)
}

// summary has a card for each state, which is also its filter.
func (p *page) summary(counts map[progress.State]int) {
	p.Printf(`<div class="states" role="group" aria-label="States">`)
	for _, state := range progress.States {
		p.Printf(`<label><span><i class="%s"></i>%[1]s</span><input type="checkbox" name="state" value="%[1]s"><b>%d</b><small>%s</small></label>`,
			state, counts[state], meanings[state])
	}
	p.Printf("</div>\n")
}

func (p *page) filters(workspaces []Workspace) {
	var teams, repos []string
	for _, w := range workspaces {
		teams, repos = append(teams, string(w.Team)), append(repos, string(w.Repo))
	}
	p.Printf(`<div class="filters"><input type="search" name="words" aria-label="Search" placeholder="Search names, people, #pull requests">`)
	p.menu("team", "All teams", teams)
	p.menu("repo", "All repositories", repos)
	p.Printf(`<label><input type="checkbox" name="locked"> Locked</label><label><input type="checkbox" name="paused"> Paused</label>` +
		`<button type="reset">Clear</button><output name="shown"></output></div>` + "\n")
}

func (p *page) menu(name, all string, values []string) {
	p.Printf(`<select name="%s" aria-label="%s"><option value="">%[2]s</option>`, name, all)
	slices.Sort(values)
	for _, value := range slices.Compact(values) {
		p.Printf(`<option value="%s">%[1]s</option>`, audit.Escape(value))
	}
	p.Printf("</select>")
}

func (p *page) row(w Workspace, to links) {
	var paused, unapplied, applied, people, lock, drift string
	if w.Paused != "" {
		paused = `<small class="pause">Paused: ` + audit.Escape(audit.OneLine(w.Paused)) + "</small>"
	}
	if len(w.Unapplied) > 0 {
		unapplied = below("Unapplied: " + each(w.Unapplied, to.pull))
	}
	if a := w.LastApply; a != nil {
		applied = link(to.Run(a.Run), a.Time.Format(audit.Minute)) +
			below(to.pull(w.PullRequest)+" "+link(to.Repo+"/commit/"+url.PathEscape(string(w.Commit)), w.shortCommit())+" "+a.trouble())
		if people = audit.Escape(a.by()); len(a.Approvers) > 0 {
			people += below("Approved by " + audit.Escape(audit.Join(a.Approvers)))
		}
	}
	if w.Lock != nil {
		if lock = to.pull(w.Lock.PullRequest); w.Lock.Busy {
			lock += below(link(to.Run(w.Lock.Run), "busy"))
		}
	}
	if d := w.LastDrift; d != nil {
		drift = link(to.Run(d.Run), d.Time.Format(audit.Minute)) + below(string(d.Found))
	}
	state, team, repo := audit.Escape(string(w.State)), audit.Escape(string(w.Team)), audit.Escape(string(w.Repo))
	cells := []string{
		"<b>" + audit.Escape(string(w.Name)) + "</b>" + below(audit.Escape(audit.OneLine(w.Description))) + below(audit.Escape(w.allowed())) + paused,
		fmt.Sprintf(`<i class="%s"></i>%[1]s%s`, state, unapplied), team + below(repo), applied, people, lock, drift,
	}
	p.Printf(`<tr data-state="%s" data-team="%s" data-repo="%s" data-locked="%t" data-paused="%t"><td>%s</td></tr>`+"\n",
		state, team, repo, w.Lock != nil, w.Paused != "", strings.Join(cells, " </td><td>"))
}

// below makes a cell's second line, of text that is HTML already.
func below(html string) string {
	if html == "" {
		return ""
	}
	return " <small>" + html + "</small> "
}

func link(address, text string) string {
	return fmt.Sprintf(`<a href="%s">%s</a>`, audit.Escape(address), audit.Escape(text))
}

// links lead to one repository's pages.
type links struct{ render.Links }

func (l links) pull(number int) string {
	return link(fmt.Sprintf("%s/pull/%d", l.Repo, number), pull(number))
}
