package status

import (
	"slices"
	"strings"

	"github.com/rpp-project/rpp/internal/audit"
)

// allowed words a workspace's exceptions as the registry does.
func (w Workspace) allowed() string {
	var fields []string
	if w.NoApprovals {
		fields = append(fields, "approvals: none")
	}
	if w.EmergencyTeam != "" {
		fields = append(fields, "emergency: "+string(w.EmergencyTeam))
	}
	return strings.Join(fields, ", ")
}

// by names whoever applied, and the exception that they used.
func (a *Apply) by() string {
	if a.Exception == "" {
		return string(a.Person)
	}
	return string(a.Person) + " (" + string(a.Exception) + ")"
}

// uses lists every use of an exception, by workspace and newest first.
func (r Report) uses() audit.Table {
	table := audit.Table{{"workspace", "time (UTC)", "pull request", "by", "exception"}}
	for _, w := range r.Workspaces {
		for _, use := range slices.Backward(w.Exceptions) {
			table = append(table, []string{
				string(w.Name), use.Time.Format(audit.Minute), string(w.Repo) + pull(use.PullRequest), string(use.Person), audit.Explain(use.Exception, use.Reason),
			})
		}
	}
	return table
}
