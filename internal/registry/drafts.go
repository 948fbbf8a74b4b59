package registry

import (
	"slices"
	"strings"

	"github.com/rpp-project/rpp/internal/diag"
)

const (
	maxWorkspaces = 100_000
	// maxPatterns is lower, since each is compared with every other.
	maxPatterns = 2_000
)

// drafts expands the entries. They are in the order of l.workspaces.
func (l *loader) drafts(repos map[Repo]RepoSettings) (drafts []draft, complete bool) {
	l.workspaces = section{index: make(map[string]int, len(l.entries.entries)), damaged: l.entries.damaged}
	var patterns []draft
	for _, e := range l.entries.entries {
		for _, o := range l.origins(e) {
			d := l.resolve(o)
			if d.IsPattern() {
				patterns = append(patterns, d)
			}
			if drafts = l.admit(drafts, d); !l.withinLimits(o.at, len(drafts), len(patterns)) {
				return nil, false
			}
		}
	}
	if len(patterns) == 0 {
		return drafts, true
	}
	spelledOut := &Registry{Repos: repos, Workspaces: map[WorkspaceName]*Workspace{}}
	for _, d := range drafts {
		spelledOut.Workspaces[d.Name] = d.Workspace
	}
	// A pattern's workspace that another entry names is made now, so that every rule holds for it.
	for i := 0; i < len(drafts); i++ {
		for _, name := range drafts[i].namesOthers() {
			if _, known := l.workspaces.find(name.text); known {
				continue
			}
			if pinned, found := l.pin(patterns, name.text); found && spelledOut.leavesToPatterns(pinned.Repo, pinned.Dir) {
				drafts = l.admit(drafts, pinned)
			}
			if !l.withinLimits(name.at, len(drafts), len(patterns)) {
				return nil, false
			}
		}
	}
	return drafts, true
}

// pin makes the workspace of that name from its pattern.
func (l *loader) pin(patterns []draft, name string) (pinned draft, found bool) {
	for _, pattern := range patterns {
		if folder, matches := pattern.folderNamed(name); matches && pattern.folderProblem(folder) == "" {
			o := pattern.origin
			o.folder = folder
			pinned = l.resolve(o)
			pinned.Pattern = pattern.Name
			return pinned, true
		}
	}
	return draft{}, false
}

// namesOthers lists where a workspace names others.
func (d draft) namesOthers() []*node {
	return slices.Concat(d.fields.get(dependsOn).elements(), d.fields.get(promoteFrom).elements(), d.fields.get("allow").get("read_state").elements())
}

// admit adds a draft whose name is free.
func (l *loader) admit(drafts []draft, d draft) []draft {
	key := &node{kind: text, text: string(d.Name), at: d.at}
	if first, taken := l.workspaces.find(key.text); taken {
		l.add(givenTwice(key, first.key).WithFix("Rename one of the two. An entry with environments makes a workspace named ENTRY-ENVIRONMENT for each."))
		return drafts
	}
	if len(strings.ReplaceAll(key.text, FolderMark, "x")) > name.longest && !d.entry.key.is(refused) {
		l.add(diag.Errorf(d.at, "the name %s is longer than %d characters", quote(key.text), name.longest).WithFix("Shorten the name of the entry or of the environment."))
	}
	l.workspaces.add(entry{key: key})
	return append(drafts, d)
}

func (l *loader) withinLimits(at diag.Place, workspaces, patterns int) bool {
	switch {
	case l.values > maxValues:
		l.add(diag.Errorf(at, "with its defaults filled in, the registry is too large: the limit is %d values", maxValues).
			WithFix("Move large default vars to var_files, and shorten long default lists."))
	case workspaces > maxWorkspaces:
		l.add(diag.Errorf(at, "the registry has too many workspaces: the limit is %d", maxWorkspaces).WithFix("Split them between two installations."))
	case patterns > maxPatterns:
		l.add(diag.Errorf(at, "the registry has too many patterns: the limit is %d, counting each environment", maxPatterns).
			WithFix("Spell some out, or split them between two installations."))
	default:
		return true
	}
	return false
}
