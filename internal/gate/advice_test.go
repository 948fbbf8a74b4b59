package gate

import (
	"strings"
	"testing"

	"github.com/rpp-project/rpp/internal/registry"
)

func TestASmallTeamGetsAdviceThatCanWork(t *testing.T) {
	type logins = []registry.Login
	for _, test := range []struct {
		members, contributors logins
		needed                int
		want                  string
	}{
		{logins{"a"}, logins{"a"}, 1, "someone outside the team"},
		{logins{"a", "copilot[bot]"}, logins{"a"}, 1, "someone outside the team"},
		{logins{"a", "b"}, logins{"a"}, 2, "someone outside the team"},
		{logins{"a"}, logins{"visitor"}, 1, "Get an approval from `a`"},
		{logins{"a", "b"}, logins{"a", "b"}, 1, "Have one person push"},
		{logins{"a"}, logins{"visitor"}, 2, "add members"},
		{nil, logins{"visitor"}, 1, "add members"},
	} {
		got := shortfall(Team{Name: "app", Members: test.members}, test.needed, "", nil, test.contributors)
		if len(got) != 1 || !strings.Contains(got[0].Next, test.want) {
			t.Errorf("%+v: got %v", test, got)
		}
	}
	for want, members := range map[string]logins{"outside the team": {"a"}, "Have `b` write": {"a", "b"}} {
		facts := ApplyFacts{Owners: Team{Members: members}, Command: Command{By: "a"}}
		if got := facts.secondPerson(logins{"a"}, logins{"copilot[bot]"}); len(got) != 1 || !strings.Contains(got[0].Next, want) {
			t.Errorf("second person for %v: got %v", members, got)
		}
	}
}
