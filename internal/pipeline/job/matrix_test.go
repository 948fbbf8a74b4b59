package job

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rpp-project/rpp/internal/registry"
)

func TestBatches(t *testing.T) {
	for _, test := range []struct{ workspaces, teams, jobs int }{
		{1, 1, 1}, {64, 2, 64}, {65, 1, 33}, {1000, 1, 48}, {1000, 50, 50}, {1000, 256, 256}, {1000, 257, 0},
	} {
		reg := &registry.Registry{Workspaces: map[registry.WorkspaceName]*registry.Workspace{}}
		var names []registry.WorkspaceName
		for i := range test.workspaces {
			name := registry.WorkspaceName(fmt.Sprint("w", i))
			reg.Workspaces[name] = &registry.Workspace{Name: name, Team: registry.TeamName(fmt.Sprint("t", i%test.teams))}
			names = append(names, name)
		}
		jobs, err := Batches(reg, names)
		if len(jobs) != test.jobs || (err != nil) != (test.jobs == 0) {
			t.Errorf("%v: %d jobs, error %v", test, len(jobs), err)
		}
		placed := map[string]bool{}
		for _, job := range jobs {
			shared := strings.Fields(job.Workspaces)
			for _, name := range shared {
				if placed[name] || reg.Find(name).Team != reg.Find(shared[0]).Team {
					t.Errorf("%v: %s is in two jobs, or in another team's", test, name)
				}
				placed[name] = true
			}
		}
		if err == nil && len(placed) != test.workspaces {
			t.Errorf("%v: %d workspaces have a job", test, len(placed))
		}
	}
}
