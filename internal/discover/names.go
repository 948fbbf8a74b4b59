package discover

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/rpp-project/rpp/internal/registry"
)

// longestName leaves room for a number under the registry's limit.
const longestName = 90

// genericFolders say nothing about the roots in them.
var genericFolders = strings.Fields("terraform tofu tf infra infrastructure env envs environments live stacks projects roots namespaces resources")

const envMark = "{env}"

// family is the drafts that one entry stands for: a root in each of its environments, or roots whose folders differ
// only by one.
type family struct {
	dir    string
	drafts []*Workspace
}

// families also gives each of a family's drafts its Environment, unless it has only one.
func families(drafts []*Workspace) (all []family) {
	perDir, index := map[string]int{}, map[string]int{}
	for _, w := range drafts {
		perDir[w.Dir]++
	}
	for _, w := range drafts {
		dir, environment := w.Dir, w.label
		if word := environmentIn(w.Dir); perDir[w.Dir] == 1 && word != "" && (w.label == "" || w.label == word) {
			dir, environment = withMark(w.Dir, word, envMark), word
		}
		if _, known := index[dir]; environment == "" || len(environment) > longestName*2/5 {
			all = append(all, family{w.Dir, []*Workspace{w}})
		} else if w.Environment = environment; known {
			all[index[dir]].drafts = append(all[index[dir]].drafts, w)
		} else {
			index[dir], all = len(all), append(all, family{dir, []*Workspace{w}})
		}
	}
	for i, f := range all {
		if len(f.drafts) == 1 {
			all[i].dir, f.drafts[0].Environment = f.drafts[0].Dir, ""
		}
	}
	return all
}

var wordInPath = regexp.MustCompile(`(?:(?:pre|non)-)?[A-Za-z0-9]+`)

// environmentIn gives the last word of a path that names one.
func environmentIn(dir string) string {
	for _, word := range slices.Backward(wordInPath.FindAllString(dir, -1)) {
		if slices.Contains(environmentWords, word) {
			return word
		}
	}
	return ""
}

// withMark puts a placeholder wherever a text has the value as a whole word or words.
func withMark(text, value, mark string) string {
	isLetter := func(at int) bool { return at >= 0 && at < len(text) && wordInPath.MatchString(text[at:at+1]) }
	var marked strings.Builder
	for at := 0; at < len(text); at++ {
		if value != "" && strings.HasPrefix(text[at:], value) && !isLetter(at-1) && !isLetter(at+len(value)) && (at == 0 || text[at-1] != '{') {
			marked.WriteString(mark)
			at += len(value) - 1
		} else {
			marked.WriteByte(text[at])
		}
	}
	return marked.String()
}

// nameWorkspaces starts each name with the repository's, since one registry serves every repository.
func nameWorkspaces(repo registry.Repo, drafts []*Workspace, isTaken func(string) bool) {
	all := families(drafts)
	short, uses := make([]string, len(all)), map[string]int{}
	for i, f := range all {
		parts := slices.DeleteFunc(strings.Split(f.dir, "/"), func(part string) bool { return slices.Contains(genericFolders, part) })
		for j, part := range parts {
			// The first label is enough to tell one host's name from another.
			if strings.Count(part, ".") > 1 {
				parts[j], _, _ = strings.Cut(part, ".")
			}
		}
		short[i] = f.slug(repo, strings.Join(parts, "/"))
		uses[short[i]]++
	}
	taken := names{}
	for i, f := range all {
		if uses[short[i]] > 1 {
			short[i] = f.slug(repo, f.dir)
		}
		endings := []string{""}
		for _, w := range f.drafts {
			endings = append(endings, w.ending())
		}
		entry := taken.unique(short[i], isTaken, endings...)
		for _, w := range f.drafts {
			w.Entry, w.Name = entry, registry.WorkspaceName(entry+w.ending())
		}
	}
}

func (w *Workspace) ending() string { return strings.TrimSuffix("-"+w.Environment, "-") }

func (f family) slug(repo registry.Repo, dir string) string {
	if len(f.drafts) == 1 {
		return slug(longestName, repo.Name(), dir, f.drafts[0].label)
	}
	return slug(longestName*3/5, repo.Name(), strings.ReplaceAll(dir, envMark, ""))
}

// slug drops words from the middle of a long name, since its end tells it from its neighbours.
func slug(longest int, parts ...string) string {
	kept := slices.Compact(words(strings.Join(parts, " ")))
	for len(kept) > 2 && len(strings.Join(kept, "-")) > longest {
		kept = slices.Delete(kept, len(kept)/3, len(kept)/3+1)
	}
	name := cmp.Or(strings.Join(kept, "-"), "root")
	return name[:min(len(name), longest)]
}

type names map[string]bool

// unique gives a name that is free with each of the endings.
func (taken names) unique(wanted string, isTaken func(string) bool, endings ...string) string {
	name := wanted
	for n := 2; slices.ContainsFunc(endings, func(ending string) bool { return taken[name+ending] || isTaken(name+ending) }); n++ {
		name = fmt.Sprintf("%s-%d", wanted, n)
	}
	for _, ending := range endings {
		taken[name+ending] = true
	}
	return name
}
