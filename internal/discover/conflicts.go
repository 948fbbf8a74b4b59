package discover

import (
	"fmt"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/registry"
)

// sharedStates looks at unsupported roots too: people still run them by hand.
func sharedStates(drafts []*Workspace) (found diag.List) {
	first, reported := map[string]*Workspace{}, map[[2]string]bool{}
	for _, w := range drafts {
		if w.lacks(Bucket) || w.lacks(Key) {
			continue
		}
		address, identity, verb := w.stateAddress(), w.stateAddress(), "share"
		if w.lacks(CLIWorkspace) {
			identity, verb = w.State.KeyPrefix()+"\x00"+address, "share, in any CLI workspace that both use,"
			address = fmt.Sprintf("s3://%s/%s/*/%s", w.State.Bucket, w.State.KeyPrefix(), w.State.Key)
		}
		other := first[identity]
		if other == nil {
			first[identity] = w
		} else if pair := [2]string{other.Dir, w.Dir}; !reported[pair] && (other.Dir != w.Dir || !w.lacks(CLIWorkspace)) {
			reported[pair] = true
			found = append(found, diag.Warningf(w.at, "%s and %s %s the state %.300q", other.title(), w.title(), verb, address).
				WithFix("An apply of one would destroy the other's resources. Give one its own key, or ignore it and remove its entry."))
		}
	}
	return found
}

func (w *Workspace) title() string {
	return Unsupported{Dir: w.Dir, Environment: w.label}.Title()
}

// Title names the root, and its environment if it has several.
func (u Unsupported) Title() string {
	if u.Environment == "" {
		return u.Dir
	}
	return u.Dir + " (" + u.Environment + ")"
}

func sharedRoles(workspaces []*Workspace) (found diag.List) {
	first := map[registry.RoleARN]*Workspace{}
	for _, w := range workspaces {
		for _, role := range w.Allow.Roles.Apply {
			if other := first[role]; other == nil {
				first[role] = w
			} else if other.Team != w.Team {
				found = append(found, diag.Warningf(w.at, "%s and %s belong to different teams, and both name the apply role %s", other.title(), w.title(), role).
					WithFix("Give each team its own role. A backend block needs none: pass it with -backend-config for runs by hand."))
			}
		}
	}
	return found
}
