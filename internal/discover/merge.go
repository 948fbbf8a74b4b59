package discover

import (
	"slices"
	"strings"

	"github.com/rpp-project/rpp/internal/registry"
)

// existing is the registry that a draft adds to. With none, it has nothing.
type existing struct {
	*registry.Sources
	repo registry.Repo
}

func (e existing) hasName(name string) bool { return e.Sources != nil && e.HasName(name) }

func (e existing) ignores(dir string) bool { return e.Sources != nil && e.Ignores(e.repo, dir) }

// at lists the workspaces that a folder has already.
func (e existing) at(dir string) []*registry.Workspace {
	if e.Sources == nil {
		return nil
	}
	made, _ := e.Matching(e.repo, dir)
	for _, workspace := range e.Workspaces {
		if workspace.Repo == e.repo && workspace.Dir == dir {
			made = append(made, workspace)
		}
	}
	return made
}

// has reports whether a draft is nothing new. In a folder that is registered, only a file can tell of a further
// environment: the code's guesses were weighed when the folder was.
func (e existing) has(w *Workspace) bool {
	there := e.at(w.Dir)
	return len(there) > 0 && (w.label == "" || w.guessed || slices.ContainsFunc(there, func(other *registry.Workspace) bool {
		if w.hasAddress() {
			return other.State.Bucket == w.State.Bucket && other.State.ObjectKey() == w.State.ObjectKey() || len(w.VarFiles) > 0 && slices.Equal(other.VarFiles, w.VarFiles)
		}
		return len(w.VarFiles) == 0 || slices.Contains(other.VarFiles, w.VarFiles[len(w.VarFiles)-1])
	}))
}

// stateName gives the name of the workspace that has the state at an address, or else the address.
func (e existing) stateName(entry string) string {
	bucket, key, _ := strings.Cut(strings.TrimPrefix(entry, "s3://"), "/")
	if e.Sources != nil {
		if owner := e.StateOwner(bucket, key); owner != nil {
			return string(owner.Name)
		}
	}
	return entry
}

// teamLike gives the team that has just these owners, or nothing.
func (e existing) teamLike(team *Team) (name registry.TeamName) {
	if e.Sources == nil || len(team.Members)+len(team.GitHub) == 0 {
		return ""
	}
	for _, other := range e.Teams {
		members, github := several(other.Members).items(), several(other.GitHub).items()
		slices.Sort(members)
		slices.Sort(github)
		if slices.Equal(members, team.Members) && slices.Equal(github, team.GitHub) && (name == "" || other.Name < name) {
			name = other.Name
		}
	}
	return name
}

func (e existing) hasTeam(name string) bool {
	if e.Sources == nil {
		return false
	}
	for other := range e.Teams {
		if strings.EqualFold(string(other), name) {
			return true
		}
	}
	return false
}
