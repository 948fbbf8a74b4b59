package grants

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/rpp-project/rpp/internal/registry"
)

// acrossPatterns is compare, where a folder that is spelled out in one registry may be a pattern's in the other.
func acrossPatterns(old, now side) []sentence {
	switch {
	case now.Workspace == nil:
		heir, sameState := patternOf(now.reg, old.Workspace)
		if sameState {
			return append(compare(old, heir), sentence{Grants, Workspaces, fmt.Sprintf("goes to a pattern, with its state, as %s", heir.Name)})
		} else if heir.Workspace != nil {
			return append(compare(old, now), sentence{Grants, Workspaces, fmt.Sprintf("leaves its folder to the pattern %s of team %s, with another state", heir.Entry(), heir.Team)})
		}
	case old.Workspace == nil:
		earlier, sameState := patternOf(old.reg, now.Workspace)
		if sameState {
			return append(compare(earlier, now), sentence{Grants, Workspaces, fmt.Sprintf("takes over the folder and the state of %s", earlier.Name)})
		} else if earlier.Workspace != nil {
			return append(compare(old, now), sentence{TakesAway, Workspaces, fmt.Sprintf("takes its folder from the pattern %s, whose resources there stay", earlier.Entry())})
		}
	}
	return compare(old, now)
}

// patternOf gives what a registry's patterns make of a workspace's folder, by choice the one with its state.
func patternOf(reg *registry.Registry, workspace *registry.Workspace) (_ side, sameState bool) {
	made, _ := reg.Matching(workspace.Repo, workspace.Dir) // A folder that a pattern refuses has no workspace.
	if len(made) == 0 || workspace.IsPattern() {
		return side{}, false
	}
	i := slices.IndexFunc(made, func(w *registry.Workspace) bool {
		return w.State.Bucket == workspace.State.Bucket && w.State.ObjectKey() == workspace.State.ObjectKey()
	})
	return side{reg, made[max(i, 0)]}, i >= 0
}

// unignored names the folders that a pattern may take, now that they have left `ignore`.
func unignored(old *registry.Registry, now side) (said []sentence) {
	if now.Workspace == nil || !now.IsPattern() {
		return nil
	}
	dirs := now.InFolder("*").Dir
	for _, ignored := range old.Repos[now.Repo].Ignore {
		meets := strings.ContainsAny(ignored, "*{[?") || doublestar.MatchUnvalidated(dirs, strings.TrimSuffix(ignored, "/"))
		if meets && !slices.Contains(now.reg.Repos[now.Repo].Ignore, ignored) {
			said = append(said, sentence{Grants, Workspaces, fmt.Sprintf("may now take a root in %s, which was ignored", ignored)})
		}
	}
	return said
}
