package e2e

import (
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

// act has no concurrency, and the lab cannot make every event. So the central workflow's own expressions go into a
// workflow that only prints them.
func TestActChoosesRunnersAndGroups(t *testing.T) {
	t.Parallel()
	var central struct {
		Concurrency struct{ Group string }
		Jobs        struct{ Route struct{ If string } }
	}
	check(t, yaml.Unmarshal([]byte(read(t, "central/"+workflowPath)), &central))
	repository := folderOf(t, workflowPath, "on: [push, pull_request, pull_request_review]\njobs:\n  print:\n    runs-on: ubuntu-24.04\n"+
		"    steps:\n      - run: |\n          echo \"starts=${{ !!("+central.Jobs.Route.If+") }} group="+central.Concurrency.Group+".\"\n", 0)
	pull := func(action, state, from, more string) string {
		return `"action": "` + action + `", "pull_request": {"number": 7, "state": "` + state + `", "head": {"repo": {"full_name": "` + from + `/infra"}}` + more + `}`
	}
	review := func(action, verdict, state, from string) string {
		return pull(action, state, from, "") + `, "review": {"state": "` + verdict + `"}`
	}
	const starts, skips = "starts=true group=rpp-run-42.", "starts=false group=rpp-run-42."
	for _, c := range []struct{ event, payload, want string }{
		{"push", `"ref": "refs/heads/trunk"`, starts},
		{"push", `"ref": "refs/heads/main"`, skips},
		{"push", `"ref": "refs/tags/trunk"`, skips},
		{"pull_request", pull("synchronize", "open", "acme", ""), "starts=true group=rpp-push-7."},
		{"pull_request", pull("closed", "closed", "acme", `, "merged": false`), starts},
		{"pull_request", pull("closed", "closed", "acme", `, "merged": true`), skips},
		{"pull_request", pull("closed", "closed", "outsider", `, "merged": false`), skips},
		{"pull_request_review", review("submitted", "changes_requested", "open", "acme"), starts},
		{"pull_request_review", review("dismissed", "dismissed", "open", "acme"), starts},
		{"pull_request_review", review("submitted", "commented", "open", "acme"), skips},
		{"pull_request_review", review("edited", "approved", "open", "acme"), skips},
		{"pull_request_review", review("submitted", "approved", "closed", "acme"), skips},
		{"pull_request_review", review("submitted", "approved", "open", "outsider"), skips},
	} {
		log, err := actRun{
			central: repository, repository: repository, event: c.event, env: []string{"GITHUB_REPOSITORY=acme/infra", "GITHUB_RUN_ID=42"},
			payload: []byte(`{"repository": {"default_branch": "trunk"}, ` + c.payload + `}`),
		}.run(t)
		if err != nil || !strings.Contains(log, "| "+c.want) {
			t.Errorf("%s with %s: want %s, got %v:\n%s", c.event, c.payload, c.want, err, log)
		}
	}
}
