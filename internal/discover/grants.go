package discover

import (
	"cmp"
	"context"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/rpp-project/rpp/internal/check"
	"github.com/rpp-project/rpp/internal/check/backend"
	"github.com/rpp-project/rpp/internal/check/guard"
	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/tfcode"
)

// unknownBy maps the guard's rules that warn of a value which it cannot know to the field that must list it.
var unknownBy = map[string]Field{"role": AllowedRoles, "remote-state": ReadState, "profile": Profiles}

// grant adds to each draft the `allow` entries that the guard asks for, and then runs the checks on it: what they still refuse is unsupported.
func grant(ctx context.Context, fsys fs.FS, known existing, drafts []*Workspace) error {
	reg := &registry.Registry{Workspaces: map[registry.WorkspaceName]*registry.Workspace{}}
	byName := map[string]*Workspace{}
	for _, w := range drafts {
		reg.Workspaces[w.Name], byName[string(w.Name)] = w.withPlaceholders(known.repo), w
	}
	for _, w := range drafts {
		for _, dir := range w.after {
			for _, other := range known.at(dir) {
				reg.Workspaces[other.Name] = other
			}
		}
	}
	var byRoot [][]*Workspace
	for i, w := range drafts {
		if i == 0 || drafts[i-1].Dir != w.Dir {
			byRoot = append(byRoot, nil)
		}
		byRoot[len(byRoot)-1] = append(byRoot[len(byRoot)-1], w)
	}
	if err := inParallel(ctx, byRoot, func(root []*Workspace) { grantRoot(fsys, reg, root) }); err != nil {
		return err
	}
	sameCode(fsys, drafts)
	orderUnits(known, drafts)
	planned := map[registry.RoleARN]bool{}
	for _, w := range drafts {
		for _, role := range w.Allow.Roles.Plan {
			planned[role] = true
		}
		for i, entry := range w.Allow.ReadState {
			if other := byName[entry]; other != nil && !other.isDrafted() {
				w.Allow.ReadState[i] = other.stateAddress()
			}
			w.Allow.ReadState[i] = known.stateName(w.Allow.ReadState[i])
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

// grantRoot walks a root's code once for all of its CLI workspaces, if the first needs nothing that could be its own.
func grantRoot(fsys fs.FS, reg *registry.Registry, drafts []*Workspace) {
	first := drafts[0]
	first.grant(fsys, reg)
	alike := first.guessed && len(first.problems)+len(first.Profiles)+len(first.Allow.Roles.Plan)+len(first.Allow.Roles.Apply) == 0 &&
		!slices.ContainsFunc(first.Allow.ReadState, func(state string) bool { return withMark(state, first.label, envMark) != state })
	for _, w := range drafts[1:] {
		if !alike {
			w.grant(fsys, reg)
			continue
		}
		w.Allow, w.Gaps, w.Notes, w.unknown = first.Allow, slices.Clone(first.Gaps), slices.Clone(first.Notes), maps.Clone(first.unknown)
		w.Allow.ReadState = slices.Clone(w.Allow.ReadState)
	}
}

// sameCode gives roots that work a role or a profile out with the same line one place, and so one gap.
func sameCode(fsys fs.FS, drafts []*Workspace) {
	first := map[string]diag.Place{}
	for _, w := range drafts {
		for field, at := range w.unknown {
			src, _ := tfcode.ReadFile(fsys, at.File)
			if lines := strings.Split(string(src), "\n"); field != ReadState && at.Line > 0 && at.Line <= len(lines) {
				code := string(field) + strings.Join(strings.Fields(strings.Join(lines[at.Line-1:min(at.Line+2, len(lines))], " ")), " ")
				first[code] = cmp.Or(first[code], at)
				w.unknown[field] = first[code]
			}
		}
	}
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
	if w.Terragrunt {
		unit := *w.unit
		unit.Name, unit.State = w.Name, state
		return &unit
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
	needs := needsOf(fsys, reg, &trial)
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
	for _, finding := range findingsOf(fsys, reg, &trial) {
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

func needsOf(fsys fs.FS, reg *registry.Registry, workspace *registry.Workspace) guard.Grants {
	if !workspace.Terragrunt {
		return guard.Needs(fsys, reg, workspace)
	}
	read := try(fsys, workspace)
	needs := guard.UnitNeeds(fsys, reg, read.Unit, read.root)
	if read.Source().Known {
		return needs
	}
	// A gap often holds only the source's version.
	const sample = "rpp-gap"
	filled := *workspace
	filled.Env = maps.Clone(workspace.Env)
	for name, value := range filled.Env {
		filled.Env[name] = strings.ReplaceAll(value, tfcode.Unknown, sample)
	}
	read = try(fsys, &filled)
	for _, source := range guard.UnitNeeds(fsys, reg, read.Unit, read.root).Allow.Modules {
		if !strings.Contains(source, sample) && !slices.Contains(needs.Allow.Modules, source) {
			needs.Allow.Modules = append(needs.Allow.Modules, source)
		}
	}
	return needs
}

func findingsOf(fsys fs.FS, reg *registry.Registry, workspace *registry.Workspace) diag.List {
	subject := &check.Subject{Registry: reg, Workspace: workspace, Code: fsys, Selection: check.Selection{Only: []check.Name{backend.Name, guard.Name}}}
	found, _ := check.Run(context.Background(), subject, check.OnCode) // Neither check waits for anything, or fails.
	return found
}
