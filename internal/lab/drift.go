package lab

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/rpp-project/rpp/internal/lab/githubsim"
)

func (l *Lab) schedule(context.Context, arguments) (githubsim.Event, error) {
	return l.GitHub.Schedule(), nil
}

func (l *Lab) dispatch(_ context.Context, a arguments) (githubsim.Event, error) {
	return l.GitHub.Dispatch(a.word("USER"), a.word("BRANCH"))
}

func (l *Lab) selfTest(_ context.Context, a arguments) (githubsim.Event, error) {
	event, err := l.GitHub.Dispatch(a.word("USER"), "main")
	if err != nil {
		return event, err
	}
	return event.Ticking("self-test"), nil
}

func (l *Lab) switchIssues(_ context.Context, a arguments) error {
	l.GitHub.Configure(githubsim.Settings{IssuesOff: a.has("off")})
	return nil
}

// CallOn is a step that runs one job alone, on any event.
func (l *Lab) CallOn(ctx context.Context, event githubsim.Event, kind JobKind, workspaces string) error {
	l.beginStep()
	return l.runWorkflow(ctx, event, func(run *workflowRun, ctx context.Context) error {
		_, err := run.job(ctx, kind, workspaces)
		return err
	})
}

// openIssues lists the open issues that a job has written.
func (l *Lab) openIssues() []githubsim.Issue {
	written := map[int]bool{}
	for _, issue := range l.GitHub.IssueWrites() {
		written[issue.Number] = true
	}
	return slices.DeleteFunc(l.GitHub.Issues(), func(issue githubsim.Issue) bool { return !issue.Open() || !written[issue.Number] })
}

func (l *Lab) expectIssues(a arguments) (bool, string, error) {
	var titles []string
	for _, issue := range l.openIssues() {
		titles = append(titles, issue.Title)
	}
	return len(titles) == a.number("N"), "rpp's open issues are " + listed(titles), nil
}

func (l *Lab) expectIssue(a arguments) (bool, string, error) {
	seen := "rpp has no open issue for it"
	for _, issue := range l.openIssues() {
		if !slices.Contains(strings.Fields(issue.Title), a.word("WORKSPACE")) {
			continue
		}
		if line, found := lineWith(issue.Title+"\n"+issue.Body, a.word("TEXT")); found {
			return true, fmt.Sprintf("issue %d says %s", issue.Number, line), nil
		}
		seen = fmt.Sprintf("issue %d says %.400q", issue.Number, issue.Body)
	}
	return false, seen, nil
}
