package progress

import (
	"slices"

	"github.com/rpp-project/rpp/internal/registry"
)

// UpstreamsFirst sorts workspaces so that each comes after those of them that it depends on or is promoted from.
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
		for _, upstream := range slices.Concat(workspace.DependsOn, workspace.PromoteFrom) {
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

// Downstream picks the workspaces that depend on those of the work, directly or through others that it picks.
func (w Work) Downstream(among []*registry.Workspace) (picked []*registry.Workspace) {
	moving := map[registry.WorkspaceName]bool{}
	for _, name := range slices.Concat(w.Applies, w.Plans) {
		moving[name] = true
	}
	for _, workspace := range UpstreamsFirst(among) {
		if !moving[workspace.Name] && slices.ContainsFunc(workspace.DependsOn, func(upstream registry.WorkspaceName) bool { return moving[upstream] }) {
			moving[workspace.Name], picked = true, append(picked, workspace)
		}
	}
	return picked
}

// Dependents names the workspaces that a run goes on to plan, since they depend on those that it applies or plans. It
// goes all the way down, since a plan on the way may prove empty. The candidates are those whose plans may run unasked.
func (s Statuses) Dependents(candidates []*registry.Workspace, work Work) (plans []registry.WorkspaceName) {
	// A new plan of an upstream changes nothing for a workspace that is not waiting for it.
	if len(work.Applies) == 0 {
		candidates = slices.DeleteFunc(slices.Clone(candidates), func(workspace *registry.Workspace) bool { return s[workspace.Name].Stage != AwaitsUpstream })
	}
	for _, workspace := range work.Downstream(candidates) {
		plans = append(plans, workspace.Name)
	}
	return plans
}
