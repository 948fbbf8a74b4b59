package discover

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rpp-project/rpp/internal/registry"
)

// longestName leaves room for a number under the registry's limit.
const longestName = 90

// genericFolders say nothing about the roots in them.
var genericFolders = strings.Fields("terraform tofu tf infra infrastructure env envs environments live stacks projects roots namespaces resources")

// nameWorkspaces starts each name with the repository's, since one registry serves every repository.
func nameWorkspaces(repo registry.Repo, drafts []*Workspace) {
	short, uses := make([]string, len(drafts)), map[string]int{}
	for i, w := range drafts {
		parts := slices.DeleteFunc(strings.Split(w.Dir, "/"), func(part string) bool { return slices.Contains(genericFolders, part) })
		for j, part := range parts {
			// The first label is enough to tell one host's name from another.
			if strings.Count(part, ".") > 1 {
				parts[j], _, _ = strings.Cut(part, ".")
			}
		}
		short[i] = slug(repo.Name(), strings.Join(parts, "/"), w.environment)
		uses[short[i]]++
	}
	taken := names{}
	for i, w := range drafts {
		if uses[short[i]] > 1 {
			short[i] = slug(repo.Name(), w.Dir, w.environment)
		}
		w.Name = registry.WorkspaceName(taken.unique(short[i]))
	}
}

// slug drops words from the middle of a long name, since its end tells it from its neighbours.
func slug(parts ...string) string {
	kept := slices.Compact(words(strings.Join(parts, " ")))
	for len(kept) > 2 && len(strings.Join(kept, "-")) > longestName {
		kept = slices.Delete(kept, len(kept)/3, len(kept)/3+1)
	}
	name := cmp.Or(strings.Join(kept, "-"), "root")
	return name[:min(len(name), longestName)]
}

type names map[string]bool

func (taken names) unique(wanted string) string {
	name := wanted
	for n := 2; taken[name]; n++ {
		name = fmt.Sprintf("%s-%d", wanted, n)
	}
	taken[name] = true
	return name
}
