package progress

import (
	"testing"

	"github.com/rpp-project/rpp/internal/registry"
)

func TestWhatARequestLeavesUnsettled(t *testing.T) {
	applied := &Apply{ID: "1", Outcome: Succeeded}
	for name, c := range map[string]struct {
		history History
		want    Stage
	}{
		"a destroy with no code left": {History{Plan: &Plan{Request: 1}, LastApply: applied}, Applied},
		"a destroy with its code":     {History{Plan: &Plan{Request: 1, LeavesCode: true}, LastApply: applied}, Unplanned},
		"nothing to destroy":          {History{Plan: &Plan{Outcome: IsEmpty, Request: 1, LeavesCode: true}, Request: 1}, Unplanned},
		"asked after an apply":        {History{Plan: &Plan{}, LastApply: applied, Request: 1}, Unplanned},
		"asked after an empty plan":   {History{Plan: &Plan{Outcome: IsEmpty}, Request: 1}, Unplanned},
		"asked of live files":         {History{IsLive: true, Request: 1}, Unplanned},
	} {
		c.history.Affected = true
		if got := Of([]*registry.Workspace{{Name: "app"}}, Histories{"app": c.history})["app"].Stage; got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
	if got := (LiveFacts{Started: true, Applied: true, FromDefaultBranch: true, LeftCode: true}).State(); got != Behind {
		t.Errorf("the default branch has code for what was destroyed, and the state is %s", got)
	}
}
