package discover

import (
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/rpp-project/rpp/internal/registry"
)

// entry is what the draft says of one family, less what that can inherit.
type entry struct {
	name       string
	workspaces []*Workspace
	fields     fields
	// environments has each workspace's own fields, in the same order.
	environments []fields
}

// entries groups the workspaces, and says once whatever their environments have in common.
func (r *Result) entries() (all []*entry) {
	byName := map[string]*entry{}
	for _, w := range r.Workspaces {
		if byName[w.Entry] == nil {
			byName[w.Entry] = &entry{name: w.Entry, fields: fields{}}
			all = append(all, byName[w.Entry])
		}
		e := byName[w.Entry]
		e.workspaces, e.environments = append(e.workspaces, w), append(e.environments, w.fields(r.Repo))
	}
	for _, e := range all {
		for _, path := range slices.Sorted(maps.Keys(e.environments[0])) {
			e.share(path)
		}
	}
	return all
}

var accountID = regexp.MustCompile(`\b[0-9]{12}\b`)

var accountParam = pathOf("params", "account")

// share moves a field up from the environments, if one text, with {env} and {account}, gives each of them its value.
func (e *entry) share(path fieldPath) {
	try := func(mark func(i int, v value) value) bool {
		first := mark(0, e.environments[0][path])
		for i, own := range e.environments {
			if mark(i, own[path]) != first {
				return false
			}
		}
		e.fields[path] = first
		for _, own := range e.environments {
			delete(own, path)
		}
		return true
	}
	byEnvironment := func(i int, v value) value { return v.marked(e.workspaces[i].Environment, envMark) }
	if try(func(_ int, v value) value { return v }) || !path.takesPlaceholders() || try(byEnvironment) {
		return
	}
	accounts := make([]string, len(e.environments))
	for i, own := range e.environments {
		// Its own account is the one that the next environment does not name.
		next := e.environments[(i+1)%len(accounts)][path].text
		candidates := slices.DeleteFunc(accountID.FindAllString(own[path].text, -1), func(id string) bool { return strings.Contains(next, id) })
		if candidates = append(own[accountParam].items(), candidates...); len(candidates) == 0 {
			return
		}
		accounts[i] = candidates[0]
	}
	if try(func(i int, v value) value { return byEnvironment(i, v).marked(accounts[i], "{account}") }) {
		for i, own := range e.environments {
			own[accountParam] = one(accounts[i])
		}
	}
}

// spellings lists the ways to write one of the entry's values, the plainest first.
func (e *entry) spellings(path fieldPath) []value {
	v := e.fields[path]
	if !path.takesPlaceholders() || v == (value{}) {
		return []value{v}
	}
	ways := []value{v, v.marked(e.name, "{entry}")}
	if dir := e.fields["dir"].text; dir != "." {
		ways = append(ways, v.marked(dir, "{dir}"))
	}
	return slices.Compact(ways)
}

// takeDefaults moves to the defaults each value that most entries have, and every gap that all of them have.
func takeDefaults(entries []*entry) fields {
	defaults, paths := fields{}, map[fieldPath]bool{}
	for _, e := range entries {
		for path := range e.fields {
			paths[path] = path != "dir" && path != "team"
		}
	}
	for path, shareable := range paths {
		uses, lacking := map[value]int{}, 0
		var commonest value
		for _, e := range entries {
			for _, way := range e.spellings(path) {
				if uses[way]++; way != (value{}) && (commonest == value{} || uses[way] > uses[commonest]) {
					commonest = way
				}
			}
			if e.lacks(path) {
				lacking++
			}
		}
		neutral, canUndo := path.neutral()
		// A workspace that is added later gets these too, so each must be the rule here and not the exception.
		isTheRule := uses[commonest]*2 > len(entries)
		if !shareable || !isTheRule || lacking > 0 && !canUndo || len(entries) == 1 && path.parts()[0] != "roles" && !commonest.isGap() {
			continue
		}
		defaults[path] = commonest
		for _, e := range entries {
			if e.lacks(path) {
				e.fields[path] = neutral
			} else if slices.Contains(e.spellings(path), commonest) {
				delete(e.fields, path)
			}
		}
	}
	return defaults
}

// lacks reports whether one of its workspaces leaves a field out.
func (e *entry) lacks(path fieldPath) bool {
	return e.fields[path] == value{} && slices.ContainsFunc(e.environments, func(own fields) bool { return own[path] == value{} })
}

// inheritFrom leaves out what a registry's defaults give already, and undoes those that would move the workspace.
func (e *entry) inheritFrom(known *registry.Sources) {
	given := make([]fields, len(e.workspaces))
	for i, w := range e.workspaces {
		given[i] = fields{}
		for name, raw := range known.Inherited(w.Team, w.Environment) {
			var text string
			var items []string
			if json.Unmarshal(raw, &text) != nil && json.Unmarshal(raw, &items) == nil {
				given[i][pathOf(strings.Split(name, ".")...)] = several(items)
			} else {
				given[i][pathOf(strings.Split(name, ".")...)] = value{text: cmp.Or(text, string(raw))}
			}
		}
		for _, path := range []fieldPath{"engine", "terragrunt", "var_files", pathOf("state", "cli_workspace")} {
			if neutral, _ := path.neutral(); given[i][path] != (value{}) && e.lacks(path) {
				e.fields[path] = neutral
			}
		}
		if given[i]["environments"] != (value{}) && w.Environment == "" {
			e.fields["environments"], _ = fieldPath("environments").neutral()
		}
	}
	inherits := func(i int, path fieldPath, own value) bool {
		w := e.workspaces[i]
		fill := strings.NewReplacer("{name}", string(w.Name), "{entry}", w.Entry, envMark, w.Environment, "{dir}", w.Dir, "{team}", string(w.Team)).Replace
		if own.isGap() && path.dotted() != string(CLIWorkspace) {
			return given[i][path] != value{}
		}
		return own.isList == given[i][path].isList && fill(own.text) == fill(given[i][path].text) && path != "dir" && path != "team" && own.text != ""
	}
	maps.DeleteFunc(e.fields, func(path fieldPath, own value) bool {
		for i := range e.workspaces {
			if !inherits(i, path, own) {
				return false
			}
		}
		return true
	})
	for i, own := range e.environments {
		maps.DeleteFunc(own, func(path fieldPath, v value) bool { return e.fields[path] == value{} && inherits(i, path, v) })
		e.completeInherited(i, given[i])
	}
}

// completeInherited asks for the params that one workspace's inherited values need.
func (e *entry) completeInherited(i int, given fields) {
	w, own := e.workspaces[i], e.environments[i]
	for path, v := range given {
		if e.fields[path] != (value{}) || own[path] != (value{}) || !path.takesPlaceholders() {
			continue
		}
		if name := Field(path.dotted()); name == Key && w.lacks(Key) {
			w.Notes = append(w.Notes, "The registry's defaults give its state. If the root is in use already, make sure that this is where its state is.")
		}
		for _, param := range registry.ParamsIn(v.text) {
			if path := pathOf("params", param); given[path] == (value{}) && own[path] == (value{}) {
				own[path] = one(gap("the %s of %s", param, w.Name))
			}
		}
	}
}
