package affected

import (
	"context"
	"errors"
	"path"
	"slices"
	"sort"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/rpp-project/rpp/internal/git"
	"github.com/rpp-project/rpp/internal/registry"
)

// change is a diff, indexed so that the cost of testing a claim does not grow with the number of changed files.
type change struct {
	before, after *snapshot
	paths         []string // sorted
	// inFolder holds, for each folder, the changed files that a claim on it covers.
	inFolder map[string][]string
	// matching remembers each pattern's files, since many workspaces take theirs from the same defaults.
	matching map[string][]string
}

// manyWorkspaces is the number from which streaming all of the code is quicker than asking for each file.
const manyWorkspaces = 20

// changeSince is what tip has changed since its merge base with other.
func (a *Analysis) changeSince(ctx context.Context, other, tip git.Hash, workspaces int) (*change, error) {
	start, err := a.repo.MergeBase(ctx, other, tip)
	if err != nil {
		return nil, err
	}
	c := &change{inFolder: map[string][]string{}, matching: map[string][]string{}}
	if c.paths, err = a.repo.Changed(ctx, start, tip); err != nil {
		return nil, err
	}
	slices.Sort(c.paths)
	if c.before, err = a.snapshot(ctx, start); err != nil {
		return nil, err
	}
	if c.after, err = a.snapshot(ctx, tip); err != nil {
		return nil, err
	}
	if workspaces >= manyWorkspaces && len(c.paths) > 0 {
		var old []git.Entry
		for _, file := range c.paths {
			if entry, ok := c.before.tree.Entry(file); ok {
				old = append(old, entry)
			}
		}
		if err := errors.Join(a.code.readAll(ctx, c.after.tree), a.code.read(ctx, c.before.tree, slices.Values(old))); err != nil {
			return nil, err
		}
	}
	for _, file := range c.paths {
		if !a.countsInFolder(file) {
			continue
		}
		for _, end := range []*snapshot{c.before, c.after} {
			if err := c.index(end, file); err != nil {
				return nil, err
			}
		}
	}
	return c, nil
}

// index enters a file under each folder up to its nearest root. Only an end that has the file can say which root
// that is: the files of a new root never belonged to the folder above it.
func (c *change) index(end *snapshot, file string) error {
	if entry, ok := end.tree.Entry(file); !ok || entry.Mode == git.ModeDir {
		return nil
	}
	for dir := path.Dir(file); ; dir = path.Dir(dir) {
		if files := c.inFolder[dir]; len(files) == 0 || files[len(files)-1] != file {
			c.inFolder[dir] = append(files, file)
		}
		if dir == "." {
			return nil
		}
		if root, err := end.isRoot(dir); root || err != nil {
			return err
		}
	}
}

// covered lists the changed files that a claim covers.
func (c *change) covered(claim claim) []string {
	switch claim.extent {
	case folder:
		return c.inFolder[claim.path]
	case pattern:
		files, ok := c.matching[claim.path]
		if !ok {
			files = slices.DeleteFunc(slices.Clone(c.paths), func(file string) bool { return !watches(claim.path, file) })
			c.matching[claim.path] = files
		}
		return files
	case prefix:
		return c.startingWith(claim.path)
	case glob:
		start := claim.path[:strings.IndexAny(claim.path+"*", `*?[{\`)]
		return slices.DeleteFunc(slices.Clone(c.startingWith(start)), func(file string) bool { return !doublestar.MatchUnvalidated(claim.path, file) })
	default:
		if at, found := slices.BinarySearch(c.paths, claim.path); found {
			return c.paths[at : at+1]
		}
		return nil
	}
}

func (c *change) startingWith(start string) []string {
	first, _ := slices.BinarySearch(c.paths, start)
	rest := c.paths[first:]
	return rest[:sort.Search(len(rest), func(i int) bool { return !strings.HasPrefix(rest[i], start) })]
}

// watches takes a pattern that matches a folder to mean everything in it. The registry has validated the pattern.
func watches(pattern, file string) bool {
	pattern = path.Clean(pattern)
	return pattern == "." || doublestar.MatchUnvalidated(pattern, file) || doublestar.MatchUnvalidated(pattern+"/**", file)
}

// hit is a claim that covers changed files.
type hit struct {
	at    *step
	claim claim
	files []string
}

// hits tests a workspace's claims, as the code of each judge makes them.
func (c *change) hits(ctx context.Context, ws *registry.Workspace, judges ...*snapshot) ([]hit, error) {
	var hits []hit
	for _, judge := range judges {
		steps, err := judge.reach(ctx, ws)
		if err != nil {
			return nil, err
		}
		for _, step := range steps {
			for _, claim := range step.claims {
				if files := c.covered(claim); len(files) > 0 {
					hits = append(hits, hit{step, claim, files})
				}
			}
		}
	}
	return hits, nil
}

func (c *change) affects(ctx context.Context, workspaces []*registry.Workspace) (Result, error) {
	result := Result{Workspaces: []Workspace{}, Unregistered: []string{}}
	if len(c.paths) == 0 {
		return result, nil
	}
	for _, ws := range workspaces {
		hits, err := c.hits(ctx, ws, c.after, c.before)
		if err != nil {
			return Result{}, err
		}
		if len(hits) == 0 {
			continue
		}
		removed, err := c.removes(ws)
		if err != nil {
			return Result{}, err
		}
		result.Workspaces = append(result.Workspaces, Workspace{Name: ws.Name, Reasons: reasons(ws, hits), Removed: removed})
	}
	return result, nil
}

func (c *change) removes(ws *registry.Workspace) (bool, error) {
	if has, err := c.after.hasCode(ws); has || err != nil {
		return false, err
	}
	return c.before.hasCode(ws)
}
