package discover

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/rpp-project/rpp/internal/check/backend"
	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/tfcode"
	"github.com/rpp-project/rpp/internal/tgcode"
)

// trial is a unit, read with the values that a draft would give it.
type trial struct {
	*tgcode.Unit
	root *tgcode.Root
}

func try(fsys fs.FS, workspace *registry.Workspace) trial {
	unit := tgcode.Read(fsys, workspace, tgcode.TopOf(workspace.Repo))
	return trial{unit, tgcode.Lay(fsys, unit)}
}

// draftUnits drafts every unit of the repository, since a module that any of them names is no root.
func (t *layout) draftUnits(ctx context.Context, repo registry.Repo) error {
	var units []*folder
	for _, dir := range slices.Sorted(maps.Keys(t.folders)) {
		if f := t.folders[dir]; f.terragrunt {
			units = append(units, f)
		}
	}
	parts := t.envInPaths(repo, units)
	return inParallel(ctx, units, func(f *folder) { f.drafts = []*Workspace{t.draftUnit(repo, f, parts)} })
}

func (f *folder) asUnit(repo registry.Repo) *registry.Workspace {
	return &registry.Workspace{
		Name: "it", Repo: repo, Dir: f.dir, Engine: f.engine, Terragrunt: true,
		Env: map[string]string{}, SecretFiles: map[string]string{}, Secrets: registry.ByPhase[map[string]registry.SecretARN]{Plan: map[string]registry.SecretARN{}},
	}
}

// envInPaths finds the variables that repeat one folder of a unit's path, as ENVIRONMENT does in env/prod/vpc. The sign
// is that the unit finds a file with that value, and none with another.
func (t *layout) envInPaths(repo registry.Repo, units []*folder) (parts map[string]int) {
	parts = map[string]int{}
	found := func(f *folder, name, value string) (files int) {
		workspace := f.asUnit(repo)
		workspace.Env[name] = value
		for _, looked := range try(t.fsys, workspace).Paths {
			if info, err := fs.Lstat(t.fsys, looked.Name); err == nil && !info.IsDir() {
				files++
			}
		}
		return files
	}
	const sample = 50
	for i := 0; i < len(units); i += 1 + len(units)/sample {
		f := units[i]
		for name, use := range try(t.fsys, f.asUnit(repo)).Env {
			if _, settled := parts[name]; settled || !use.Missing {
				continue
			}
			none := found(f, name, "no such value")
			if part := slices.IndexFunc(strings.Split(f.dir, "/"), func(value string) bool { return found(f, name, value) > none }); part >= 0 {
				parts[name] = part
			}
		}
	}
	return parts
}

// supply reads a unit again and again, each time with the values and files that it has asked for.
func (t *layout) supply(workspace *registry.Workspace, parts map[string]int) (read trial) {
	const rounds = 10
	folders := strings.Split(workspace.Dir, "/")
	for range rounds {
		read = try(t.fsys, workspace)
		before := len(workspace.Env) + len(workspace.Secrets.Plan)
		// Behind a condition on an unknown value, none is known to be missing.
		inDoubt := slices.Contains(slices.Collect(maps.Values(workspace.Env)), tfcode.Unknown)
		for name, use := range read.Env {
			switch part, inPath := parts[name]; {
			case workspace.Env[name] != "" || !use.Missing && (use.HasDefault || !inDoubt) || registry.IsReservedVariable(name):
			case secretName.MatchString(name):
				workspace.Secrets.Plan[name] = "secret"
			case inPath && part < len(folders):
				workspace.Env[name] = folders[part]
			default:
				workspace.Env[name] = tfcode.Unknown
			}
		}
		for _, file := range slices.Concat(read.MissingFiles, read.root.MissingFiles) {
			name := strings.ToUpper(strings.ReplaceAll(slug(longestName, "file", withMark(file, environmentIn(workspace.Dir), "")), "-", "_"))
			workspace.SecretFiles[name], workspace.Secrets.Plan[name] = file, "secret"
		}
		if engine := tgcode.EngineNamed(read.Setting("terraform_binary").Text); engine != "" && engine != workspace.Engine {
			workspace.Engine = engine
		} else if before == len(workspace.Env)+len(workspace.Secrets.Plan) {
			break
		}
	}
	return read
}

func (t *layout) draftUnit(repo registry.Repo, f *folder, parts map[string]int) *Workspace {
	run := f.asUnit(repo)
	read := t.supply(run, parts)
	w := &Workspace{
		Dir: f.dir, Engine: run.Engine, Gaps: []Field{Roles}, Terragrunt: true, Env: map[string]string{}, SecretFiles: run.SecretFiles,
		at: diag.Place{File: path.Join(f.dir, tfcode.UnitFile), Line: 1}, unknown: map[Field]diag.Place{}, unit: run, after: read.OrderedAfter(),
	}
	for _, name := range f.names {
		w.files = append(w.files, path.Join(f.dir, name))
	}
	for _, dependency := range read.Dependencies {
		w.after = append(w.after, dependency.Dir)
	}
	w.addEnv(read)
	code, laid := read.root.View(t.fsys), read.root.ForChecks(run)
	tree := tfcode.LoadTree(code, laid)
	f.calls = append(f.calls, read.root.Dir)
	stated := backend.Settings{}
	if tree.Root.Backend != nil {
		stated = backend.BlockSettings(code, tree.Root, laid)
	}
	w.setIdentity(stated)
	w.setState(stated)
	w.checkVersion(tree.Root)
	w.addUnset(code, tree.Root, laid)
	w.Notes = append(w.Notes, "Set terragrunt_version, here or in defaults, unless the runner has Terragrunt on its PATH.")
	if read.root.Partial {
		w.Notes = append(w.Notes, "Some of its code is downloaded or worked out at the plan, which may ask for more under allow.")
	}
	return w
}

func (w *Workspace) addEnv(read trial) {
	var optional []string
	for _, name := range slices.Sorted(maps.Keys(read.Env)) {
		switch value, set := w.unit.Env[name]; {
		case value == tfcode.Unknown:
			w.Env[name] = ""
			w.addGap(Env)
		case set:
			w.Env[name] = value
			w.Notes = append(w.Notes, fmt.Sprintf("env.%s is taken from the unit's path. Confirm it.", name))
		case read.Env[name].HasDefault && !registry.IsReservedVariable(name):
			optional = append(optional, name)
		}
	}
	if len(optional) > 0 {
		w.Notes = append(w.Notes, "get_env also asks for "+strings.Join(optional, ", ")+". Without a value under env, the unit's default counts.")
	}
	if w.SecretEnv = slices.Sorted(maps.Keys(w.unit.Secrets.Plan)); len(w.SecretEnv) > 0 {
		w.addGap(Secrets)
	}
	if len(w.SecretFiles) > 0 {
		w.Notes = append(w.Notes, "The unit reads the files under secret_files, and git does not have them. Store each as a secret, or commit it.")
	}
}

// orderUnits gives each unit the workspaces that it comes after. One that rpp refuses stays in the draft if another
// needs it, since a dependency must be a workspace.
func orderUnits(known existing, drafts []*Workspace) {
	byDir := map[string]*Workspace{}
	for _, w := range drafts {
		if w.Terragrunt {
			byDir[w.Dir] = w
		}
	}
	var keep func(w *Workspace)
	keep = func(w *Workspace) {
		for _, dir := range w.after {
			if other := byDir[dir]; other != nil && other != w {
				w.DependsOn = append(w.DependsOn, other.Name)
				if len(other.problems) > 0 && !other.needed {
					other.needed, other.Notes = true, append(other.Notes, "rpp refuses this unit as it stands. It is here so that other units can read its outputs.")
					keep(other)
				}
			} else if there := known.at(dir); len(there) == 1 {
				w.DependsOn = append(w.DependsOn, there[0].Name)
			}
		}
		w.DependsOn = slices.Compact(slices.Sorted(slices.Values(w.DependsOn)))
	}
	for _, w := range drafts {
		if len(w.problems) == 0 {
			keep(w)
		}
	}
}

// addUnitFields adds what only a unit's entry has.
func (w *Workspace) addUnitFields(f fields, where string) {
	f.set(one("true"), "terragrunt")
	f.set(several(w.DependsOn), "depends_on")
	for name, value := range w.Env {
		f.set(one(cmp.Or(value, gap("the value of %s%s", name, where))), "env", name)
	}
	for name, file := range w.SecretFiles {
		f.set(one(file), "secret_files", name)
	}
	for _, name := range w.SecretEnv {
		f.set(one(gap("the secret's ARN, for %s%s", name, where)), "secrets", "plan", name)
	}
}
