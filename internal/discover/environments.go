package discover

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/rpp-project/rpp/internal/check/backend"
	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/engine/release"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/tfcode"
)

var (
	secretName       = regexp.MustCompile(`(?i)(password|secret|token|(api|private|secret|access)_key)$`)
	environmentWords = strings.Fields("dev development test testing qa uat sandbox stage staging stg preprod preproduction pre-prod pre-production nonprod non-prod prod production prd")
)

// environment is one way in which a root is run.
type environment struct {
	label          []string
	backends, vars []settingsFile
	// byVarFile says that only its var file tells it from the root's other environments.
	byVarFile bool
	// named says that the code tells its CLI workspaces.
	named bool
}

// workspaces drafts one workspace for each environment of a root that has an s3 backend.
func (t *layout) workspaces(f *folder) (drafts []*Workspace) {
	if f.terragrunt {
		return f.drafts
	}
	root, _ := tfcode.LoadModule(t.fsys, f.dir, f.engine)
	backends, vars := t.filesFor(f, root, backend.BlockSettings(t.fsys, root, &registry.Workspace{Dir: f.dir, Engine: f.engine}))
	all := environments(f.dir, backends, vars)
	if only := all[0]; len(all) == 1 && len(only.label) == 0 && f.usesCLIWorkspace {
		prefix, names := cliEnvironments(t.fsys, root, &registry.Workspace{Dir: f.dir, Engine: f.engine})
		if only.named = len(names) > 0; only.named {
			all, drafts = nil, t.draft(f, root, only).inCLIWorkspaces(prefix, names)
		}
	}
	for _, env := range all {
		drafts = append(drafts, t.draft(f, root, env))
	}
	for _, file := range vars {
		if !slices.ContainsFunc(drafts, func(w *Workspace) bool { return slices.Contains(w.settingsFiles(), file.path) }) {
			drafts[0].Notes = append(drafts[0].Notes, fmt.Sprintf("%s matches no backend file, so no workspace uses it.", file.path))
		}
	}
	return drafts
}

func environments(dir string, backends, vars []settingsFile) []environment {
	var all []environment
	add := func(label []string) {
		if !slices.ContainsFunc(all, func(env environment) bool { return slices.Equal(env.label, label) }) {
			all = append(all, environment{label: label})
		}
	}
	for _, file := range backends {
		if label := file.label(dir); len(label) > 0 {
			add(label)
		}
	}
	// Beside labelled files, backend.hcl holds what they share, unless it has a whole address of its own.
	if len(all) > 0 && slices.ContainsFunc(backends, func(file settingsFile) bool {
		return len(file.label(dir)) == 0 && file.settings["bucket"] != "" && file.settings["key"] != ""
	}) {
		add(nil)
	}
	if len(all) == 0 && areAlternatives(dir, vars) {
		for _, file := range vars {
			if label := file.label(dir); len(label) > 0 {
				add(label)
				all[len(all)-1].byVarFile = true
			}
		}
	}
	if len(all) == 0 {
		return []environment{{backends: backends, vars: vars}}
	}
	for i := range all {
		all[i].backends, all[i].vars = filesOfEnvironment(dir, all[i].label, backends), filesOfEnvironment(dir, all[i].label, vars)
	}
	return all
}

// areAlternatives tells prod.tfvars and dev.tfvars, which set the same variables, from the parts of one long file.
func areAlternatives(dir string, vars []settingsFile) bool {
	set, isStage := map[string]bool{}, false
	labelled := slices.DeleteFunc(slices.Clone(vars), func(file settingsFile) bool { return len(file.label(dir)) == 0 })
	for _, file := range labelled {
		isStage = isStage || len(file.settings) == 0 ||
			slices.ContainsFunc(file.label(dir), func(word string) bool { return slices.Contains(environmentWords, word) })
		for name := range file.settings {
			if set[name] {
				return true
			}
			set[name] = true
		}
	}
	return isStage && len(labelled) > 1
}

// filesOfEnvironment picks an environment's files, the most general first, so that prod-eu has common, prod and prod-eu.
func filesOfEnvironment(dir string, label []string, files []settingsFile) []settingsFile {
	files = slices.DeleteFunc(slices.Clone(files), func(file settingsFile) bool { return !containsAll(label, file.label(dir)) })
	slices.SortStableFunc(files, func(a, b settingsFile) int { return cmp.Compare(len(a.label(dir)), len(b.label(dir))) })
	return files
}

func (t *layout) draft(f *folder, root *tfcode.Module, env environment) *Workspace {
	w := &Workspace{
		Dir: f.dir, Engine: f.engine, Gaps: []Field{Roles},
		label: strings.Join(env.label, "-"), at: f.at, unknown: map[Field]diag.Place{},
	}
	for _, name := range f.names {
		w.files = append(w.files, path.Join(f.dir, name))
	}
	for _, file := range env.vars {
		// Both start at the top of the repository, so one is always relative to the other.
		relative, _ := filepath.Rel(f.dir, file.path)
		w.VarFiles = append(w.VarFiles, relative)
		w.require("var_files", relative)
	}
	run := &registry.Workspace{Dir: f.dir, Engine: f.engine, VarFiles: w.VarFiles}
	stated := backend.BlockSettings(t.fsys, root, run)
	plain := backend.BlockSettings(t.fsys, root, &registry.Workspace{Dir: f.dir, Engine: f.engine})
	varFileChoosesState := stated["bucket"] != plain["bucket"] || stated["key"] != plain["key"]
	// The pipeline passes no backend file, so only the block's own role and profile need listing.
	w.setIdentity(stated)
	for _, file := range env.backends {
		maps.Copy(stated, file.settings)
		w.BackendFiles = append(w.BackendFiles, file.path)
		for _, name := range []string{"endpoint", "endpoints", "sse_customer_key"} {
			if _, set := file.settings[name]; set {
				w.problems = append(w.problems, diag.Errorf(diag.Place{File: file.path}, "the pipeline cannot reach a state that needs %s", name).
					WithFix("Keep the state in Amazon S3, under a KMS key."))
			}
		}
	}
	w.setState(stated)
	switch usesCLI := f.usesCLIWorkspace || w.State.WorkspaceKeyPrefix != ""; {
	case env.named:
		w.Notes = append(w.Notes, "The environments are the CLI workspaces that the code tests for. Compare them with `terraform workspace list`, and delete those not in use.")
	case usesCLI && env.byVarFile:
		w.State.CLIWorkspace = w.label
		w.Notes = append(w.Notes, "cli_workspace is the var file's name. Confirm it with `terraform workspace list`.")
	case usesCLI, env.byVarFile && w.State.Key != "" && w.State.Bucket != "" && !varFileChoosesState:
		w.addGap(CLIWorkspace)
	}
	w.checkVersion(root)
	w.addUnset(t.fsys, root, run)
	return w
}

func (w *Workspace) setIdentity(stated backend.Settings) {
	if w.backendRole = registry.RoleARN(stated["role_arn"]); w.backendRole != "" {
		w.require("allow.roles.apply", string(w.backendRole))
	}
	if profile := stated["profile"]; profile != "" {
		w.Profiles = []string{profile}
	}
}

// addUnset asks for what no file sets.
func (w *Workspace) addUnset(code fs.FS, root *tfcode.Module, run *registry.Workspace) {
	if wanted, err := release.VersionFor(code, run); wanted == "" && err == nil {
		w.Notes = append(w.Notes, "Nothing chooses the engine's version. Set engine_version, here or in defaults.")
	}
	for _, name := range tfcode.UnsetVariables(code, root, run) {
		if root.Variables[name].Sensitive || secretName.MatchString(name) {
			w.UnsetSecrets = append(w.UnsetSecrets, name)
			if root.Ephemeral()[name] {
				w.ephemeral = append(w.ephemeral, name)
			}
			w.addGap(Secrets)
		} else {
			w.UnsetVars = append(w.UnsetVars, name)
			w.addGap(Vars)
		}
	}
}

// inCLIWorkspaces gives a copy of the draft for each environment.
func (w *Workspace) inCLIWorkspaces(prefix string, environments []string) (drafts []*Workspace) {
	for _, name := range environments {
		each := *w
		each.Gaps, each.Notes, each.Profiles, each.problems = slices.Clone(w.Gaps), slices.Clone(w.Notes), slices.Clone(w.Profiles), slices.Clone(w.problems)
		each.label, each.guessed, each.unknown, each.State.CLIWorkspace = name, true, map[Field]diag.Place{}, prefix+name
		drafts = append(drafts, &each)
	}
	return drafts
}

// settingsFiles lists its backend files and var files, from the top of the repository.
func (w *Workspace) settingsFiles() []string {
	files := slices.Clone(w.BackendFiles)
	for _, name := range w.VarFiles {
		files = append(files, path.Join(w.Dir, name))
	}
	return files
}

func (w *Workspace) setState(stated backend.Settings) {
	take := func(argument string, field Field, required bool) string {
		value := stated[argument]
		if value != "" {
			w.require(string(field), value)
		} else if required {
			w.addGap(field)
		}
		return value
	}
	w.State = registry.State{
		Bucket: take("bucket", Bucket, true), Key: take("key", Key, true), Region: take("region", Region, true),
		KMSKey:             take("kms_key_id", KMSKey, true),
		WorkspaceKeyPrefix: take("workspace_key_prefix", "state.workspace_key_prefix", false),
		DynamoDBTable:      take("dynamodb_table", LockTable, false),
	}
}

// require notes a value of the code's that the registry would not take.
func (w *Workspace) require(field, value string) {
	if flaw := registry.ValueProblem("workspaces.*."+field, value); flaw != "" {
		w.problems = append(w.problems, diag.Errorf(w.at, "%s would be %.200q, which %s", field, value, flaw).
			WithFix("Correct it, or leave the root ignored if it is a template."))
	}
}
