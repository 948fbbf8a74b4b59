package gate

import (
	"strings"
	"testing"

	"github.com/rpp-project/rpp/internal/registry"
)

func TestAShortfallNamesWhoCanApprove(t *testing.T) {
	team := Team{Name: "app", Members: []registry.Login{"dev", "lead", "ops", "renovate[bot]", "senior"}}
	for needed, want := range map[int][2]string{
		2: {"needs 2 approvals from team `app`, and has 1", "Get an approval from `ops` or `senior` "},
		3: {"needs 3 approvals", "Get approvals from 2 of `ops` and `senior` "},
		4: {"needs 4 approvals", "someone outside the team"},
	} {
		got := shortfall(team, needed, "", []registry.Login{"lead"}, []registry.Login{"dev"})
		if len(got) != 1 || !strings.Contains(got[0].Reason, want[0]) || !strings.Contains(got[0].Next, want[1]) {
			t.Errorf("got %+v, want %q", got, want)
		}
	}
}
