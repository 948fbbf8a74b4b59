// Package status answers what is live, and where it differs from the default branch, from the registry and the records.
package status

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/rpp-project/rpp/internal/audit"
	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/progress"
	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/registry"
)

// Filter chooses workspaces. One must match a name of each list that has any, in any letter case.
type Filter struct {
	Teams, Repos, Workspaces, States []string
}

// Report is what a filter found. Its JSON names a state only as that of a workspace, so that a search for one finds
// nothing else.
type Report struct {
	Filter Filter `json:"-"`
	// Workspaces are in order of name.
	Workspaces []Workspace `json:"workspaces"`
	// Unreadable workspaces may be in any state. With any, the report is incomplete.
	Unreadable []Unreadable `json:"unreadable"`
}

// Unreadable is a workspace with a record that cannot be understood.
type Unreadable struct {
	Name   registry.WorkspaceName `json:"name"`
	Reason string                 `json:"reason"`
}

// Check refuses a name that the registry lacks. A slip of the keyboard must not pass for "nothing is behind".
func (f Filter) Check(reg *registry.Registry) error {
	for _, name := range f.Workspaces {
		if reg.Find(name) == nil {
			return diag.Errorf(diag.Place{}, "the registry has no workspace %q", name).WithFix("%s", reg.Suggest(name, "Without --workspace, all are listed."))
		}
	}
	var teams []registry.TeamName
	for name := range reg.Teams {
		teams = append(teams, name)
	}
	for _, name := range f.Teams {
		if !audit.Among([]string{name}, teams...) {
			return diag.Errorf(diag.Place{}, "the registry has no team %q", name).WithFix("Use a name from its teams section.")
		}
	}
	for _, name := range f.Repos {
		if len(reg.DeclaredIn(registry.NewRepo(name))) == 0 {
			return diag.Errorf(diag.Place{}, "the registry has no workspace in %q", name).WithFix("Without --repo, every repository is listed.")
		}
	}
	return nil
}

// Read makes the report for a filter. One bad record does not hide the others, but a call that fails is an error.
func Read(ctx context.Context, store *records.Store, reg *registry.Registry, filter Filter) (Report, error) {
	all, err := known(ctx, store, reg, filter)
	if err != nil {
		return Report{}, err
	}
	chosen := slices.DeleteFunc(all, func(w *registry.Workspace) bool {
		return !audit.Among(filter.Teams, w.Team) || !audit.Among(filter.Repos, w.Repo) || !audit.Among(filter.Workspaces, w.Name)
	})
	standings, failures := make([]records.Standing, len(chosen)), make([]error, len(chosen))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(records.Parallel)
	for i, workspace := range chosen {
		group.Go(func() error {
			if standings[i], failures[i] = store.Repo(workspace.Repo).Standing(ctx, workspace); records.CallFailed(failures[i]) {
				return failures[i]
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return Report{}, err
	}
	report := Report{Filter: filter, Workspaces: []Workspace{}, Unreadable: []Unreadable{}}
	for i, workspace := range chosen {
		if failures[i] != nil {
			report.Unreadable = append(report.Unreadable, Unreadable{Name: workspace.Name, Reason: failures[i].Error()})
		} else if found := describe(workspace, standings[i]); found.State == progress.Current && standings[i].Comparison.Gone && len(filter.Workspaces) == 0 {
			continue
		} else if audit.Among(filter.States, found.State) {
			report.Workspaces = append(report.Workspaces, found)
		}
	}
	return report, nil
}

// known lists the registry's workspaces, and those of its patterns that have a record or that the filter names.
func known(ctx context.Context, store *records.Store, reg *registry.Registry, filter Filter) ([]*registry.Workspace, error) {
	all, asked := reg.All(), map[registry.Repo]bool{}
	for _, name := range filter.Workspaces {
		all = append(all, reg.Find(name))
	}
	for _, pattern := range reg.Patterns {
		if asked[pattern.Repo] || len(filter.Workspaces) > 0 || !audit.Among(filter.Repos, pattern.Repo) {
			continue
		}
		asked[pattern.Repo] = true
		names, err := store.Repo(pattern.Repo).OtherNames(ctx, reg.In(pattern.Repo))
		if err != nil {
			return nil, err
		}
		all = append(all, reg.Named(names)...)
	}
	return registry.Union(slices.DeleteFunc(all, func(w *registry.Workspace) bool { return w == nil })), nil
}

// byUrgency lists first the workspaces that need a person.
func (r Report) byUrgency() []Workspace {
	return slices.SortedStableFunc(slices.Values(r.Workspaces), func(a, b Workspace) int {
		return slices.Index(progress.States, a.State) - slices.Index(progress.States, b.State)
	})
}

func (r Report) counts() map[progress.State]int {
	counts := map[progress.State]int{}
	for _, workspace := range r.Workspaces {
		counts[workspace.State]++
	}
	return counts
}
