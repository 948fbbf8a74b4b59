package e2e

import (
	"net/http"
	"strings"
	"testing"

	"github.com/rpp-project/rpp/internal/lab"
	"github.com/rpp-project/rpp/internal/lab/traffic"
)

func TestFirstStateOfACLIWorkspace(t *testing.T) {
	t.Parallel()
	const key = "stages/blue/app.tfstate"
	r := start(t, registryWith("state: {cli_workspace: blue, workspace_key_prefix: stages}"), lab.Options{})
	writes := func() (calls []traffic.Call) {
		for _, call := range r.LastStep().Calls {
			if call.Action == "s3:PutObject" && strings.HasPrefix(call.Path, "/acme-tfstate/") {
				calls = append(calls, call)
			}
		}
		return calls
	}
	answer := func(status int) {
		r.Traffic.Intercept(func(call traffic.Call) int {
			if call.Method == http.MethodHead && strings.HasSuffix(call.Path, key) && len(writes()) == 0 {
				return status
			}
			return 0
		})
	}

	answer(http.StatusForbidden)
	if r.do("open app-dev queue", "expect status 1 rpp/plan failure"); len(writes()) > 0 {
		t.Error("a state that could not be read was taken for a missing one")
	}

	answer(0)
	r.do("comment app-dev 1 'rpp plan'", "expect status 1 rpp/plan success", "expect encrypted app")
	created := writes()
	if len(created) != 1 || created[0].Keys["s3:if-none-match"] != "*" {
		r.fatalf("the plan's writes were %+v", created)
	}
	for _, call := range r.Traffic.Calls() {
		if call.AccessKey == created[0].AccessKey && call.Action != "s3:PutObject" {
			t.Errorf("the session that created the state also did %s on %s", call.Action, call.Resource)
		}
	}
	r.do("review app-lead 1 approve", "comment app-dev 1 'rpp apply'", "expect state app terraform_data.queue")
	if r.do("comment app-dev 1 'rpp plan'"); len(writes()) > 0 {
		t.Error("a plan wrote to a state that exists")
	}

	// Another job wins the race: the state appears between the look and the write.
	answer(http.StatusNotFound)
	r.do("comment app-dev 1 'rpp plan'", "expect status 1 rpp/plan success", "expect state app terraform_data.queue")
	if lost := writes(); len(lost) != 1 || lost[0].Status != http.StatusPreconditionFailed {
		t.Errorf("the plan's writes were %+v", lost)
	}
}
