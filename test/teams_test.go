package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/rpp-project/rpp/internal/lab"
	"github.com/rpp-project/rpp/internal/lab/githubsim"
	"github.com/rpp-project/rpp/internal/lab/traffic"
)

const (
	keyInSecretsManager = "arn:aws:secretsmanager:eu-west-2:999999999999:secret:rpp-app-AbCdEf"
	keyInSSM            = "arn:aws:ssm:eu-west-2:999999999999:parameter/rpp/app"
)

// withGitHubTeam gives the base's registry with app's owners in acme/app. With no key, it names no App.
func withGitHubTeam(key string) string {
	_, text, _ := strings.Cut(base, "-- central/registry.yaml --\n")
	text, _, _ = strings.Cut(text, "-- ")
	text = strings.Replace(text, "members: [app-dev, app-lead, app-ops]", "members: [app-ops]\n    github: [acme/app]", 1)
	if key != "" {
		text += fmt.Sprintf("pipeline:\n  github_app: {id: 7, private_key: %q}\n", key)
	}
	return "\n-- central/registry.yaml --\n" + text
}

func TestAGitHubTeamOwnsAWorkspace(t *testing.T) {
	t.Parallel()
	r := start(t, withGitHubTeam(keyInSSM), lab.Options{})
	team := githubsim.Team{Members: []string{"App-Dev"}, Invited: []string{"newcomer"}, Children: []string{"app-leads"}}
	for i := range 120 {
		team.Members = append(team.Members, fmt.Sprintf("analyst-%d", i))
	}
	r.GitHub.SetTeam("app", team)
	r.do("team acme/app-leads app-lead", "open app-dev queue", "expect status 1 rpp/plan success",
		"review newcomer 1 approve", "comment app-ops 1 'rpp apply'", "expect says 1 approval-missing",
		"review app-lead 1 approve", "team acme/app-leads", "comment app-dev 1 'rpp apply'", "expect says 1 approval-missing",
		"expect state app",
		// app-lead is in a child team, and on the second page.
		"team acme/app-leads app-lead", "comment app-dev 1 'rpp apply'", "expect state app terraform_data.queue",
		"! expect printed 'PRIVATE KEY'", "! expect printed ghs_")
	tokens := r.GitHub.AppTokens()
	if len(tokens) == 0 {
		t.Error("the App was given no token")
	}
	for _, token := range tokens {
		if got := fmt.Sprint(token.Permissions); got != "map[members:read]" {
			t.Errorf("a token may %s", got)
		}
	}
}

func TestATeamThatCannotBeReadIsUnverifiable(t *testing.T) {
	t.Parallel()
	failing := func(when func(traffic.Call) bool) func(rig) {
		return func(r rig) {
			r.Traffic.Intercept(func(call traffic.Call) int {
				if when(call) {
					return http.StatusForbidden
				}
				return 0
			})
		}
	}
	for name, c := range map[string]struct {
		key, slug, cause string
		spoil            func(rig)
	}{
		"no App":        {"", "app", "the registry names none", func(rig) {}},
		"no such team":  {keyInSecretsManager, "renamed", "404", func(rig) {}},
		"no permission": {keyInSecretsManager, "app", "422", func(r rig) { r.GitHub.PermitApp(githubsim.Permissions{"contents": "read"}) }},
		"not installed": {keyInSecretsManager, "app", "installation in acme", func(r rig) { r.do("fail /installation 404") }},
		"not a key":     {keyInSecretsManager, "app", "PEM", func(r rig) { r.do("secret " + keyInSecretsManager + " hunter2") }},
		"key denied":    {keyInSecretsManager, "app", "AccessDenied", failing(func(c traffic.Call) bool { return c.Service == traffic.SecretsManager })},
		"a page fails":  {keyInSecretsManager, "app", "403", failing(func(c traffic.Call) bool { return strings.HasPrefix(c.Query, "page=2") })},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := start(t, withGitHubTeam(c.key), lab.Options{})
			members := []string{"app-dev"}
			for i := range 100 {
				members = append(members, fmt.Sprintf("tester-%d", i))
			}
			r.GitHub.SetTeam(c.slug, githubsim.Team{Members: members})
			c.spoil(r)
			// app-ops is listed in the registry itself, and that is not enough.
			r.do("open app-dev queue", "comment app-ops 1 'rpp plan'", "expect says 1 unverifiable", "expect says 1 '"+c.cause+"'",
				"! expect says 1 not-owner", "! expect assumed app-plan", "! expect status 1 rpp/plan success", "! expect printed hunter2")
		})
	}
}

func TestASpentRateLimitPlansNothing(t *testing.T) {
	t.Parallel()
	r := start(t, "", lab.Options{})
	r.GitHub.SetRateLimit(1, time.Hour)
	r.do("open app-dev queue", "! expect assumed app-plan", "expect printed 'rate limit'")
	r.GitHub.SetRateLimit(1000, time.Hour)
	r.do("comment app-dev 1 'rpp plan'", "expect status 1 rpp/plan success")
}
