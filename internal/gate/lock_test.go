package gate

import (
	"fmt"
	"testing"
	"time"

	"github.com/rpp-project/rpp/internal/registry"
)

func TestUnlock(t *testing.T) {
	written := time.Unix(100, 0)
	earlier := written.Add(-time.Second)
	for name, c := range map[string]struct {
		by   registry.Login
		lock *Lock
		want string
	}{
		"an owner":                {"lead", &Lock{Open: true, Since: earlier}, "[]"},
		"no lock":                 {"lead", nil, "[]"},
		"an outsider":             {"outsider", &Lock{Since: earlier}, "[not-owner]"},
		"a job at work":           {"lead", &Lock{Running: true, Since: earlier}, "[locked]"},
		"used in the same second": {"lead", &Lock{Since: written}, "[locked]"},
		"used after the command":  {"lead", &Lock{Since: written.Add(time.Second)}, "[locked]"},
	} {
		refusals := Unlock(Command{Verb: VerbUnlock, By: c.by, At: written}, Team{Members: []registry.Login{"lead"}}, Team{}, c.lock)
		if got := fmt.Sprint(refusals.Codes()); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}
