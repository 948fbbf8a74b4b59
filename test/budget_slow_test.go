//go:build slow

package e2e

import "testing"

func TestAThousandWorkspacesKeepToTheirBudget(t *testing.T) {
	t.Parallel()
	planManyWorkspaces(t, 1000, 600, withInstantEngine(t))
}
