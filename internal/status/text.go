package status

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/rpp-project/rpp/internal/audit"
	"github.com/rpp-project/rpp/internal/plaintext"
	"github.com/rpp-project/rpp/internal/progress"
)

// WriteText writes a table, with the workspaces that need a person first, then the uses of exceptions and the counts.
func (r Report) WriteText(out io.Writer) error {
	if len(r.Workspaces) == 0 {
		_, err := fmt.Fprintln(out, "No workspaces match.")
		return err
	}
	table := audit.Table{{"workspace", "state", "repository", "last apply (UTC)", "by", "approvers", "lock", "drift check (UTC)", "unapplied", "paused", "exceptions"}}
	for _, w := range r.byUrgency() {
		var applied, person, approvers, lock, drift string
		if a := w.LastApply; a != nil {
			applied = strings.TrimSpace(fmt.Sprintf("%s %s %s %s", a.Time.Format(audit.Minute), pull(w.PullRequest), w.shortCommit(), a.trouble()))
			person, approvers = a.by(), audit.Join(a.Approvers)
		}
		if w.Lock != nil {
			if lock = pull(w.Lock.PullRequest); w.Lock.Busy {
				lock += " busy"
			}
		}
		if w.LastDrift != nil {
			drift = w.LastDrift.Time.Format(audit.Minute) + " " + string(w.LastDrift.Found)
		}
		table = append(table, []string{
			string(w.Name), string(w.State), string(w.Repo), applied, person, approvers, lock, drift, each(w.Unapplied, pull), audit.OneLine(w.Paused), w.allowed(),
		})
	}
	if err := table.WithoutEmptyLast().WriteText(out); err != nil {
		return err
	}
	if uses := r.uses(); len(uses) > 1 {
		fmt.Fprintf(out, "\n%s:\n", audit.ExceptionsTitle)
		if err := uses.WriteText(out); err != nil {
			return err
		}
	}
	var parts []string
	counts := r.counts()
	for _, state := range progress.States {
		if counts[state] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[state], state))
		}
	}
	_, err := fmt.Fprintf(out, "\n%s: %s.\n", plaintext.Count(len(r.Workspaces), "workspace"), strings.Join(parts, ", "))
	return err
}

func pull(number int) string { return "#" + strconv.Itoa(number) }

func each(numbers []int, write func(int) string) string {
	var words []string
	for _, number := range numbers {
		words = append(words, write(number))
	}
	return strings.Join(words, " ")
}

func (w Workspace) shortCommit() string { return fmt.Sprintf("%.7s", w.Commit) }

func (a *Apply) trouble() string {
	switch {
	case a.Succeeded:
		return ""
	case a.Ended:
		return "failed"
	}
	return "no end yet"
}
