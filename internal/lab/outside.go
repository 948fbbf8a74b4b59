package lab

import (
	"context"
	"strconv"

	"github.com/rpp-project/rpp/internal/lab/githubsim"
)

// OutsideRun is a workflow run whose jobs another program starts, such as act.
type OutsideRun struct {
	*githubsim.Run
	// Env points the jobs at the stand-ins. It holds no token, and nothing that the central repository must state.
	Env []string
	// Grants holds each kind of job's tokens.
	Grants map[JobKind]*githubsim.Grant
}

// HandOver is a step that gives each event held since `hold` to another runner. Later events are held too.
func (l *Lab) HandOver(ctx context.Context, home string, runner func(OutsideRun) error) error {
	l.beginStep()
	queue := l.queue
	l.queue = nil
	for _, event := range queue {
		err := l.runWorkflow(ctx, event, func(run *workflowRun, _ context.Context) error {
			outside := OutsideRun{Run: run.Run, Grants: map[JobKind]*githubsim.Grant{}, Env: append(l.loopback(home),
				"GITHUB_API_URL="+l.GitHub.APIURL(), "GITHUB_SERVER_URL="+l.GitHub.URL(), "GITHUB_REPOSITORY="+githubsim.Repository,
				"GITHUB_RUN_ID="+strconv.FormatInt(run.ID, 10), "GITHUB_RUN_ATTEMPT=1")}
			for _, kind := range []JobKind{Route, Apply, Plan, Report} {
				grant, err := run.grant(kind, string(kind))
				if err != nil {
					return err
				}
				defer l.GitHub.Revoke(grant)
				outside.Grants[kind] = grant
			}
			return runner(outside)
		})
		if err != nil {
			return err
		}
	}
	return nil
}
