package discover

import (
	"cmp"
	"context"
	"io/fs"
	"maps"
	"slices"

	"github.com/rpp-project/rpp/internal/check/backend"
	"github.com/rpp-project/rpp/internal/check/guard"
	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/tfcode"
)

// unknownBy maps the guard's rules that warn of a value which it cannot know to the field that must list it.
var unknownBy = map[string]Field{"role": AllowedRoles, "remote-state": ReadState, "profile": Profiles}

// grant adds to each draft the `allow` entries that the guard asks for, and then runs the checks on it: what they still refuse is unsupported.
func grant(ctx context.Context, fsys fs.FS, repo registry.Repo, drafts []*Workspace) error {
	reg := &registry.Registry{Workspaces: map[registry.WorkspaceName]*registry.Workspace{}}
	byName := map[string]*Workspace{}
	for _, w := range drafts {
		reg.Workspaces[w.Name], byName[string(w.Name)] = w.withPlaceholders(repo), w
	}
	if err := inParallel(ctx, drafts, func(w *Workspace) { w.grant(fsys, reg) }); err != nil {
		return err
	}
	planned := map[registry.RoleARN]bool{}
	for _, w := range drafts {
		for _, role := range w.Allow.Roles.Plan {
			planned[role] = true
		}
		for i, entry := range w.Allow.ReadState {
			if other := byName[entry]; other != nil && len(other.problems) > 0 {
				w.Allow.ReadState[i] = other.stateAddress()
			}
		}
		slices.Sort(w.Allow.ReadState)
	}
	for _, w := range drafts {
		// No role may be listed for both phases, and one that is listed for plans serves applies too.
		roles := &w.Allow.Roles
		for _, role := range roles.Apply {
			if planned[role] && !slices.Contains(roles.Plan, role) {
				roles.Plan = append(roles.Plan, role)
			}
		}
		roles.Apply = slices.DeleteFunc(roles.Apply, func(role registry.RoleARN) bool { return planned[role] })
		if len(roles.Plan) > 0 {
			w.Notes = append(w.Notes, "Unreviewed code can assume allow.roles.plan. If one can write, choose the role by terraform.applying instead.")
		}
	}
	return nil
}

// withPlaceholders fills the gaps with values that no code can name.
func (w *Workspace) withPlaceholders(repo registry.Repo) *registry.Workspace {
	state := w.State
	state.KMSKey = cmp.Or(state.KMSKey, registry.NoKMSKey)
	if !w.hasAddress() {
		state.Bucket = cmp.Or(state.Bucket, "\x00")
		state.Key = cmp.Or(state.Key, "\x00")
	}
	if w.lacks(CLIWorkspace) {
		state.CLIWorkspace = tfcode.UnknownCLIWorkspace
	}
	return &registry.Workspace{Name: w.Name, Repo: repo, Dir: w.Dir, Engine: w.Engine, VarFiles: w.VarFiles, State: state}
}

func (w *Workspace) hasAddress() bool {
	return !w.lacks(Bucket) && !w.lacks(Key) && !w.lacks(CLIWorkspace)
}

func (w *Workspace) stateAddress() string {
	return "s3://" + w.State.Bucket + "/" + w.State.ObjectKey()
}

func (w *Workspace) grant(fsys fs.FS, reg *registry.Registry) {
	trial := *reg.Workspaces[w.Name]
	needs := guard.Needs(fsys, reg, &trial)
	w.Allow = needs.Allow
	if w.backendRole != "" && !slices.Contains(slices.Concat(w.Allow.Roles.Plan, w.Allow.Roles.Apply), w.backendRole) {
		w.Allow.Roles.Apply = append(w.Allow.Roles.Apply, w.backendRole)
	}
	w.Profiles = slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(w.Profiles, maps.Keys(needs.Profiles)))))
	trial.Allow, trial.Profiles = w.Allow, map[string]registry.ByPhase[registry.RoleARN]{}
	for _, profile := range w.Profiles {
		trial.Profiles[profile] = trial.Roles
		w.addGap(Profiles)
	}
	for field, values := range map[string][]string{
		"allow.modules": w.Allow.Modules, "allow.providers": w.Allow.Providers,
		"allow.programs": w.Allow.Programs.Commands, "allow.read_state": w.Allow.ReadState,
	} {
		slices.Sort(values)
		for _, value := range values {
			w.require(field, value)
		}
	}
	for _, finding := range slices.Concat(backend.Check(fsys, reg, &trial), guard.Check(fsys, reg, &trial)) {
		if finding.Severity == diag.Error {
			finding.Check, finding.Snippet = "", ""
			w.problems = append(w.problems, finding)
		} else if field := unknownBy[finding.Rule]; field != "" && w.unknown[field].File == "" {
			w.unknown[field] = finding.Place
			w.addGap(field)
		}
	}
	if w.Allow.Programs.Any {
		w.Notes = append(w.Notes, "allow.programs lets unreviewed code run any program in a plan.")
	}
}
