package progress

import (
	"slices"

	"github.com/rpp-project/rpp/internal/registry"
)

// UpstreamsFirst sorts workspaces so that each comes after those of them that it depends on.
func UpstreamsFirst(workspaces []*registry.Workspace) []*registry.Workspace {
	left := map[registry.WorkspaceName]*registry.Workspace{}
	for _, workspace := range workspaces {
		left[workspace.Name] = workspace
	}
	sorted := make([]*registry.Workspace, 0, len(workspaces))
	var place func(registry.WorkspaceName)
	place = func(name registry.WorkspaceName) {
		workspace := left[name]
		if workspace == nil {
			return
		}
		delete(left, name)
		for _, upstream := range workspace.DependsOn {
			place(upstream)
		}
		sorted = append(sorted, workspace)
	}
	for _, workspace := range workspaces {
		place(workspace.Name)
	}
	return sorted
}

// Work is what a command has a run do.
type Work struct {
	Plans, Applies []registry.WorkspaceName
}

// Dependents names the workspaces that a run goes on to plan, since they depend on those that it applies or plans. It
// goes all the way down, since a plan on the way may prove empty. The candidates are those whose plans may run unasked.
func (s Statuses) Dependents(candidates []*registry.Workspace, work Work) (plans []registry.WorkspaceName) {
	moving := map[registry.WorkspaceName]bool{}
	for _, name := range slices.Concat(work.Applies, work.Plans) {
		moving[name] = true
	}
	for _, workspace := range UpstreamsFirst(candidates) {
		follows := slices.ContainsFunc(workspace.DependsOn, func(upstream registry.WorkspaceName) bool { return moving[upstream] })
		// A new plan of an upstream changes nothing for a workspace that is not waiting for it.
		if name := workspace.Name; follows && !moving[name] && (len(work.Applies) > 0 || s[name].Stage == AwaitsUpstream) {
			moving[name], plans = true, append(plans, name)
		}
	}
	return plans
}
