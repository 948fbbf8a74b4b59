package affected

import (
	"context"
	"path"
	"slices"
	"sort"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/rpp-project/rpp/internal/git"
	"github.com/rpp-project/rpp/internal/registry"
)

// change is a diff, indexed so that the cost of testing a dependency does not grow with the number of changed files.
type change struct {
	before, after *snapshot
	// other is the tip of the branch that it is compared with.
	other git.Hash
	paths []string // sorted
	// inFolder holds, for each folder, the changed files that a dependency on it covers.
	inFolder map[string][]string
	// matching remembers each pattern's files, since many workspaces take theirs from the same defaults.
	matching map[string][]string
	// many says that enough workspaces are asked about to make reading the whole tree worth while.
	many bool
	// places holds the paths as each commit's horizons are asked about them.
	places map[*snapshot][]place
}

// manyWorkspaces is the number from which streaming all of the code is quicker than asking for each file.
const manyWorkspaces = 20

type changeKey struct {
	other, tip git.Hash
	many       bool
	// direct compares the two commits themselves, and not the tip with their merge base.
	direct bool
}

func (a *Analysis) changeFrom(ctx context.Context, key changeKey) (_ *change, err error) {
	if known := a.changes[key]; known != nil {
		return known, nil
	}
	other, start, tip := key.other, key.other, key.tip
	if !key.direct {
		if start, err = a.repo.MergeBase(ctx, other, tip); err != nil {
			return nil, err
		}
	}
	c := &change{other: other, inFolder: map[string][]string{}, matching: map[string][]string{}, many: key.many, places: map[*snapshot][]place{}}
	if c.paths, err = a.repo.Changed(ctx, start, tip); err != nil {
		return nil, err
	}
	slices.Sort(c.paths)
	if c.after, err = a.snapshot(ctx, tip); err != nil {
		return nil, err
	}
	readsAll := key.many && len(c.paths) > 0
	if readsAll {
		var listing sync.WaitGroup
		// The repository keeps the tree for the snapshot, which meets any error again.
		listing.Go(func() { _, _ = a.repo.Tree(ctx, start) })
		err = a.code.readAll(ctx, c.after.tree)
		if listing.Wait(); err != nil {
			return nil, err
		}
	}
	if c.before, err = a.snapshot(ctx, start); err != nil {
		return nil, err
	}
	if readsAll {
		var old []git.Entry
		for _, file := range c.paths {
			if entry, ok := c.before.tree.Entry(file); ok {
				old = append(old, entry)
			}
		}
		if err := a.code.read(ctx, c.before.tree, slices.Values(old)); err != nil {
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
	a.changes[key] = c
	return c, nil
}

// index lists a file under each folder up to its nearest root. Only a commit that has the file can say which root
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

// covered lists the changed files that a dependency covers.
func (c *change) covered(dependency dependency) []string {
	switch dependency.coverage {
	case folder:
		return c.inFolder[dependency.path]
	case pattern:
		files, ok := c.matching[dependency.path]
		if !ok {
			files = slices.DeleteFunc(slices.Clone(c.paths), func(file string) bool { return !watches(dependency.path, file) })
			c.matching[dependency.path] = files
		}
		return files
	case prefix:
		return c.startingWith(dependency.path)
	case glob:
		start := dependency.path[:strings.IndexAny(dependency.path+"*", `*?[{\`)]
		return slices.DeleteFunc(slices.Clone(c.startingWith(start)), func(file string) bool { return !doublestar.MatchUnvalidated(dependency.path, file) })
	default:
		if at, found := slices.BinarySearch(c.paths, dependency.path); found {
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

// hit is a dependency that covers changed files.
type hit struct {
	at         *step
	dependency dependency
	files      []string
}

// hits finds the workspace's dependencies that cover changed files. Each commit's code can have different ones.
// It leaves out the paths that code reads where they could add no file.
func (c *change) hits(ctx context.Context, ws *registry.Workspace, commits ...*snapshot) ([]hit, error) {
	var hits []hit
	explained := map[string]bool{}
	for _, commit := range commits {
		computed := commit.computedCallsOf(ws)
		modules, err := commit.modulesOf(ctx, ws, computed)
		if err != nil {
			return nil, err
		}
		hits = append(hits, c.hitsOf(modules, explained)...)
		if mayRead, err := c.mayRead(ctx, commit, ws, modules, explained); err != nil {
			return nil, err
		} else if !mayRead {
			continue
		}
		steps, err := commit.withReads(ws, modules, computed.calls)
		if err != nil {
			return nil, err
		}
		hits = append(hits, c.hitsOf(steps[len(modules):], explained)...)
	}
	return hits, nil
}

// hitsOf also marks each file that is hit.
func (c *change) hitsOf(steps []*step, explained map[string]bool) (hits []hit) {
	for _, step := range steps {
		for _, dependency := range step.dependencies {
			files := c.covered(dependency)
			if len(files) > 0 {
				hits = append(hits, hit{step, dependency, files})
			}
			for _, file := range files {
				explained[file] = true
			}
		}
	}
	return hits
}

// affects also goes by the code at the other branch's tip, where a module may have gained a user.
func (c *change) affects(ctx context.Context, a *Analysis, workspaces []*registry.Workspace) (Result, error) {
	result := Result{Workspaces: []Workspace{}, Unregistered: []string{}}
	if len(c.paths) == 0 {
		return result, nil
	}
	other, err := a.snapshot(ctx, c.other)
	if err != nil {
		return Result{}, err
	}
	if a.units != nil {
		c.after.readUnits(workspaces)
	}
	for _, ws := range workspaces {
		hits, err := c.hits(ctx, ws, c.after, c.before)
		if err == nil && len(hits) == 0 && other != c.before {
			hits, err = c.hits(ctx, ws, other)
		}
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
