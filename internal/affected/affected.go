package affected

import (
	"context"
	"maps"
	"path"
	"slices"
	"sync"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/git"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/tfcode"
)

// Result is what a change affects. Its lists are sorted, and never nil.
type Result struct {
	Workspaces []Workspace `json:"workspaces"`
	// Unregistered holds the roots that the change touches and that the registry neither lists nor ignores.
	Unregistered []string `json:"unregistered"`
	// Units are those of them that are Terragrunt units.
	Units []string `json:"units,omitempty"`
	// Refused says, of those that match a pattern, why it makes no workspace of them.
	Refused diag.List `json:"refused,omitempty"`
}

// Workspace is an affected workspace.
type Workspace struct {
	Name registry.WorkspaceName `json:"name"`
	// Reasons each name a changed file and the chain that leads to it. They hold file names as they were committed.
	Reasons []string `json:"reasons"`
	// Removed says that the change leaves the workspace with no code.
	Removed bool `json:"removed"`
}

// Analysis answers questions about one repository, and keeps what it has read. It is safe for concurrent use.
type Analysis struct {
	repo     *git.Repo
	registry *registry.Registry
	name     registry.Repo
	// listed are the workspaces that need no pattern.
	listed []*registry.Workspace
	// varFiles holds the files that belong only to the workspaces that list them.
	varFiles map[string]bool

	mu        sync.Mutex
	snapshots map[git.Hash]*snapshot
	changes   map[changeKey]*change
	code      *Code
	folders   map[version][]namedOutline
	wholeTree map[*outline]bool
	modules   map[version]*tfcode.Module
	// traces holds each workspace's last.
	traces map[*registry.Workspace]*trace
	// units holds each unit's last. It is nil in a repository with none, where terragrunt.hcl is a file like any other.
	units map[*registry.Workspace]*unit
}

// New prepares an analysis of the repository that the registry knows as name.
func New(repo *git.Repo, reg *registry.Registry, name registry.Repo) *Analysis {
	return newCode(repo).Analysis(reg, name)
}

// Analysis is New for code that has been read already.
func (c *Code) Analysis(reg *registry.Registry, name registry.Repo) *Analysis {
	a := &Analysis{
		code: c, repo: c.repo, registry: reg, name: name, listed: reg.In(name),
		varFiles: map[string]bool{}, snapshots: map[git.Hash]*snapshot{}, changes: map[changeKey]*change{},
		folders:   map[version][]namedOutline{},
		wholeTree: map[*outline]bool{}, modules: map[version]*tfcode.Module{}, traces: map[*registry.Workspace]*trace{},
	}
	if hasUnits(reg, name) {
		a.units = map[*registry.Workspace]*unit{}
	}
	for _, ws := range a.listed {
		for _, file := range ws.VarFiles {
			if !isAutoLoaded(path.Base(file)) {
				a.varFiles[path.Join(ws.Dir, file)] = true
			}
		}
	}
	return a
}

// Between finds what head has changed since it left base.
func (a *Analysis) Between(ctx context.Context, base, head git.Hash) (Result, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	change, err := a.changeFrom(ctx, changeKey{other: base, tip: head, many: true})
	if err != nil {
		return Result{}, err
	}
	workspaces, err := a.workspacesAt(ctx, change.before.commit, base, head)
	if err != nil {
		return Result{}, err
	}
	result, err := change.affects(ctx, a, workspaces)
	if err != nil {
		return Result{}, err
	}
	result.Unregistered, err = change.unregistered(ctx)
	for _, dir := range result.Unregistered {
		if _, isUnit := change.after.tree.Entry(path.Join(dir, tfcode.UnitFile)); isUnit {
			result.Units = append(result.Units, dir)
		}
		if _, refused := a.registry.Matching(a.name, dir); refused != nil {
			result.Refused = append(result.Refused, diag.From(refused))
		}
	}
	return result, err
}

// Workspaces lists, by name, the repository's workspaces with those that its patterns find in any of the commits.
func (a *Analysis) Workspaces(ctx context.Context, commits ...git.Hash) ([]*registry.Workspace, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.workspacesAt(ctx, commits...)
}

// Among is Between for the given workspaces alone, in their order. It looks for no unregistered root.
func (a *Analysis) Among(ctx context.Context, base, head git.Hash, workspaces []*registry.Workspace) (Result, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	change, err := a.changeFrom(ctx, changeKey{other: base, tip: head, many: len(workspaces) >= manyWorkspaces})
	if err != nil {
		return Result{}, err
	}
	return change.affects(ctx, a, workspaces)
}

// ChangedOn lists the files that affect the workspace, and that one branch has changed since their merge base.
// The other's code counts too, since it may have started to use something that the first then changed.
func (a *Analysis) ChangedOn(ctx context.Context, branch, other git.Hash, ws *registry.Workspace) ([]string, error) {
	return a.changedFiles(ctx, changeKey{other: other, tip: branch}, ws)
}

// Differing lists the files that affect the workspace, and that two commits do not have alike. After a squash or a
// rebase, history says nothing of that.
func (a *Analysis) Differing(ctx context.Context, one, other git.Hash, ws *registry.Workspace) ([]string, error) {
	return a.changedFiles(ctx, changeKey{other: other, tip: one, direct: true}, ws)
}

func (a *Analysis) changedFiles(ctx context.Context, key changeKey, ws *registry.Workspace) ([]string, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	change, err := a.changeFrom(ctx, key)
	if err != nil || len(change.paths) == 0 {
		return nil, err
	}
	atOther, err := a.snapshot(ctx, key.other)
	if err != nil {
		return nil, err
	}
	hits, err := change.hits(ctx, ws, change.after, change.before, atOther)
	if err != nil {
		return nil, err
	}
	files := map[string]bool{}
	for _, hit := range hits {
		for _, file := range hit.files {
			files[file] = true
		}
	}
	return slices.Sorted(maps.Keys(files)), nil
}
