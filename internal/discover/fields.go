package discover

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rpp-project/rpp/internal/registry"
)

// value is one field's text or list. The zero value leaves the field out.
type value struct {
	// text has a line for each item of a list. No value of the registry holds a line break.
	text   string
	isList bool
}

func one[T ~string](text T) value { return value{text: string(text)} }

func several[T ~string](items []T) value {
	var texts []string
	for _, item := range items {
		texts = append(texts, string(item))
	}
	return value{strings.Join(texts, "\n"), len(items) > 0}
}

func (v value) items() []string {
	return strings.FieldsFunc(v.text, func(r rune) bool { return r == '\n' })
}

func (v value) isGap() bool { return !v.isList && strings.HasPrefix(v.text, registry.GapMark) }

// marked puts a placeholder in place of a word, in all but the gaps.
func (v value) marked(word, mark string) value {
	items := v.items()
	for i, item := range items {
		if !strings.HasPrefix(item, registry.GapMark) {
			items[i] = withMark(item, word, mark)
		}
	}
	return value{strings.Join(items, "\n"), v.isList}
}

// fieldPath leads to a field through the maps that hold it. A profile's name may hold dots, so it has tabs between.
type fieldPath string

func pathOf(parts ...string) fieldPath { return fieldPath(strings.Join(parts, "\t")) }

func (p fieldPath) parts() []string { return strings.Split(string(p), "\t") }

func (p fieldPath) dotted() string { return strings.Join(p.parts(), ".") }

// fieldOrder is the order of writing.
var fieldOrder = strings.Fields("repo dir team engine terragrunt state bucket key region kms_key workspace_key_prefix dynamodb_table cli_workspace " +
	"var_files vars env secrets secret_files profiles depends_on allow providers modules programs read_state roles plan apply params")

// takesPlaceholders is false for the fields that the registry reads as they stand.
func (p fieldPath) takesPlaceholders() bool {
	return !slices.Contains([]string{"repo", "team", "engine", "terragrunt", "allow.providers", "allow.programs"}, p.dotted()) && p.parts()[0] != "vars"
}

// neutral gives the value that undoes an inherited one, if the field has such.
func (p fieldPath) neutral() (value, bool) {
	switch name := p.dotted(); {
	case name == "engine":
		return one(registry.Terraform), true
	case name == "terragrunt":
		return one("false"), true
	case name == string(CLIWorkspace):
		return one("default"), true
	case name == "var_files" || name == "environments" || name == "depends_on" || strings.HasPrefix(name, "allow."):
		return value{isList: true}, true
	}
	return value{}, false
}

type fields map[fieldPath]value

func (f fields) set(v value, path ...string) {
	if v != (value{}) {
		f[pathOf(path...)] = v
	}
}

// gap words what to fill in. Gaps with the same words are one, and are filled once.
func gap(format string, args ...any) string {
	return registry.GapMark + strings.Map(printable, fmt.Sprintf(format, args...)) + ">"
}

// fields gives all that the workspace's entry must say, if it inherited nothing.
func (w *Workspace) fields(repo registry.Repo) fields {
	f, s := fields{}, w.State
	f.set(one(repo), "repo")
	f.set(one(w.Dir), "dir")
	f.set(one(w.Team), "team")
	if w.Engine != registry.Terraform {
		f.set(one(w.Engine), "engine")
	}
	for _, part := range []struct {
		field       Field
		text, asked string
	}{
		{Bucket, s.Bucket, "the state's bucket"}, {Key, s.Key, "the state's key"}, {Region, s.Region, "the bucket's region"},
		{KMSKey, s.KMSKey, "the state's KMS key, or none"}, {"state.workspace_key_prefix", s.WorkspaceKeyPrefix, ""},
		{LockTable, s.DynamoDBTable, "a lock table, since before 1.10 nothing else locks the state"},
		{CLIWorkspace, s.CLIWorkspace, "the CLI workspace, or default. Each that is in use in " + w.Dir + " needs an environment"},
	} {
		if w.lacks(part.field) {
			part.text = gap("%s", part.asked)
		}
		f.set(one(part.text), strings.Split(string(part.field), ".")...)
	}
	f.set(several(w.VarFiles), "var_files")
	w.addAccess(f)
	// What no file sets is likely to differ from one environment to the next.
	where := ""
	if w.Environment != "" {
		where = " in " + w.Environment
	}
	if w.Terragrunt {
		w.addUnitFields(f, where)
	}
	for _, name := range w.UnsetVars {
		f.set(one(gap("the value of %s%s", name, where)), "vars", name)
	}
	for phase, names := range map[string][]string{"plan": w.UnsetSecrets, "apply": w.ephemeral} {
		for _, name := range names {
			f.set(one(gap("the secret's ARN, for %s%s", name, where)), "secrets", phase, "TF_VAR_"+name)
		}
	}
	return f
}

func (w *Workspace) addAccess(f fields) {
	for _, phase := range []string{"plan", "apply"} {
		f.set(one(gap("the %s role's ARN", phase)), "roles", phase)
		for _, name := range w.Profiles {
			f.set(one(gap("the %s role's ARN, for the profile %s", phase, name)), "profiles", name, phase)
		}
		for _, name := range w.gapFor(Profiles, "profile") {
			f.set(one(gap("the %s role's ARN, for that profile", phase)), "profiles", name, phase)
		}
	}
	allow := w.Allow
	f.set(several(allow.Providers), "allow", "providers")
	f.set(several(allow.Modules), "allow", "modules")
	if f.set(several(allow.Programs.Commands), "allow", "programs"); allow.Programs.Any {
		f.set(one("true"), "allow", "programs")
	}
	f.set(several(slices.Concat(allow.ReadState, w.gapFor(ReadState, "state"))), "allow", "read_state")
	f.set(several(append(several(allow.Roles.Plan).items(), w.gapFor(AllowedRoles, "read-only role")...)), "allow", "roles", "plan")
	f.set(several(allow.Roles.Apply), "allow", "roles", "apply")
}

// gapFor gives a gap if the code names something whose value the guard cannot know.
func (w *Workspace) gapFor(field Field, what string) []string {
	at, found := w.unknown[field]
	if !found {
		return nil
	}
	return []string{gap("each %s that the code works out, as at %s", what, at)}
}
