package doctor

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/rpp-project/rpp/internal/caller"
	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/registry"
)

// wantFound expects exactly these findings, each by a part of its text.
func wantFound(t *testing.T, what any, found diag.List, want ...string) {
	t.Helper()
	same := len(found) == len(want)
	for i := 0; same && i < len(want); i++ {
		same = strings.Contains(found[i].Error(), want[i]) && found[i].Fix != ""
	}
	if !same {
		t.Errorf("%v: want %q, got:\n%s", what, want, found)
	}
}

func TestAnEmergencyTeamMustBeReadableAndHavePeople(t *testing.T) {
	mux := http.NewServeMux()
	for slug, members := range map[string]string{"sre": `{"login":"ann","type":"User"}`, "nobody": "", "robots": `{"login":"pager","type":"Bot"}`} {
		mux.HandleFunc("GET /orgs/acme/teams/"+slug+"/members", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintf(w, "[%s]", members) })
	}
	server := httptest.NewServer(mux)
	defer server.Close()
	type teams = []registry.GitHubTeam
	ann, app := []registry.Login{"ann"}, &registry.GitHubApp{ID: 1}
	for _, c := range []struct {
		team registry.Team
		app  *registry.GitHubApp
		want []string
	}{
		{registry.Team{Members: ann}, nil, nil},
		{registry.Team{GitHub: teams{"acme/sre", "acme/nobody"}}, app, nil},
		{registry.Team{Members: ann, GitHub: teams{"acme/nobody"}}, app, nil},
		{registry.Team{Members: ann, GitHub: teams{"acme/sre"}}, nil, []string{"without an App"}},
		{registry.Team{GitHub: teams{"acme/nobody", "acme/robots"}}, app, []string{"error: the emergency team sre has nobody"}},
		{registry.Team{GitHub: teams{"acme/renamed"}}, app, []string{"error: could not check the emergency team sre"}},
	} {
		c.team.Name = "sre"
		reg := &registry.Registry{
			Pipeline: &registry.Pipeline{GitHubApp: c.app}, Teams: map[registry.TeamName]*registry.Team{"sre": &c.team},
			Workspaces: map[registry.WorkspaceName]*registry.Workspace{"a": {Emergency: "sre"}, "b": {Emergency: "sre"}, "c": {}},
		}
		var found diag.List
		for _, task := range (&checker{Options: Options{Registry: reg, GitHubURL: server.URL, GitHubToken: "token", Only: []Check{Emergency}}}).tasks(expected{}) {
			task.run(t.Context(), task)
			found = append(found, task.found...)
		}
		wantFound(t, c.team, found, c.want...)
	}
}

func TestApplyAfterMergeNeedsEveryPush(t *testing.T) {
	const every = `branches: ["**"]`
	pipeline := &registry.Pipeline{Repo: "acme/rpp", Ref: "refs/heads/main"}
	for _, c := range [][]string{
		{every, "branches: [main]"},
		{"  push:", "  workflow_run:", "error: it does not run on push, so no merge applies what has apply: after_merge: prod"},
		{every, "branches: [master]", "error: the filters of push leave out"},
		{every, "paths: [envs/**]", "error: push has the filter paths"},
	} {
		wantFound(t, c[1], checkCaller(diag.Place{}, edited(t, "caller/rpp.yml", c[0], c[1]), "main", pipeline, []string{"prod"}), c[2:]...)
	}
}

func TestTheCentralWorkflowMustHaveWhatTheRegistryUses(t *testing.T) {
	type names = []registry.WorkspaceName
	plain := &registry.Registry{Workspaces: map[registry.WorkspaceName]*registry.Workspace{"a": {}}}
	staged := &registry.Registry{Workspaces: map[registry.WorkspaceName]*registry.Workspace{
		"a": {}, "b": {PromoteFrom: names{"a"}}, "c": {Name: "c", PromoteFrom: names{"a", "b"}, Emergency: "sre"},
	}}
	const earlier = "jobs: {route: {permissions: {issues: read}}, apply: {}}"
	wantFound(t, "unused", checkCentralNeeds(diag.Place{}, earlier, plain))
	wantFound(t, "lacking", checkCentralNeeds(diag.Place{}, earlier, staged),
		"error: promote_from has a chain of 3 stages, and it lacks the jobs that apply some: apply2, apply3", "error: job route lacks `issues: write`")
	wantFound(t, "enough", checkCentralNeeds(diag.Place{}, "jobs: {route: {permissions: {issues: write}}, apply: {}, apply2: {}, apply3: {}}", staged))

	for stage := range registry.MaxStages - 3 {
		last, next := registry.WorkspaceName('c'+rune(stage)), registry.WorkspaceName('d'+rune(stage))
		staged.Workspaces[next] = &registry.Workspace{PromoteFrom: names{last}}
	}
	wantFound(t, "today's", checkCentralNeeds(diag.Place{}, edited(t, caller.Path, "", ""), staged))
}
