package pipeline

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/rpp-project/rpp/internal/affected"
	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/git"
	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/registry"
)

// scope is what a pull request affects.
type scope struct {
	// reasons has an entry for each affected workspace.
	reasons map[registry.WorkspaceName][]string
	// removed holds those that it leaves with no code.
	removed      map[registry.WorkspaceName]bool
	unregistered []string
}

func (s scope) affects(name registry.WorkspaceName) bool { return len(s.reasons[name]) > 0 }

func (s scope) names() []registry.WorkspaceName { return slices.Sorted(maps.Keys(s.reasons)) }

// wholeScope looks at every workspace of the repository, and for roots that are not registered.
func (p *pull) wholeScope(ctx context.Context) (scope, error) {
	diff, err := p.analysis.Between(ctx, p.base, p.head)
	if err != nil {
		return scope{}, err
	}
	workspaces := p.registry().In(p.repo)
	found, err := p.widen(ctx, diff, workspaces)
	for _, workspace := range workspaces {
		_, _ = p.inScope.get(workspace.Name, func() (bool, error) { return found.affects(workspace.Name), err })
	}
	return found, err
}

// scopeAmong looks at only some workspaces.
func (p *pull) scopeAmong(ctx context.Context, workspaces ...*registry.Workspace) (scope, error) {
	diff, err := p.analysis.Among(ctx, p.base, p.head, workspaces)
	if err != nil {
		return scope{}, err
	}
	return p.widen(ctx, diff, workspaces)
}

// widen adds the workspaces that the pull request affects without changing their files.
func (p *pull) widen(ctx context.Context, diff affected.Result, candidates []*registry.Workspace) (scope, error) {
	found := scope{reasons: map[registry.WorkspaceName][]string{}, removed: map[registry.WorkspaceName]bool{}, unregistered: diff.Unregistered}
	for _, workspace := range diff.Workspaces {
		found.reasons[workspace.Name], found.removed[workspace.Name] = workspace.Reasons, workspace.Removed
	}
	for _, workspace := range candidates {
		_, _ = p.inDiff.get(workspace.Name, func() (bool, error) { return found.affects(workspace.Name), nil })
		if found.affects(workspace.Name) {
			continue
		}
		asked, err := p.planRequests(ctx)
		if err != nil {
			return scope{}, err
		}
		reason, err := p.otherReason(ctx, workspace, asked)
		if err != nil {
			return scope{}, err
		}
		if reason != "" {
			found.reasons[workspace.Name] = []string{reason}
		}
	}
	return found, nil
}

// heldApplies lists this pull request's attempts on a workspace, while it holds that workspace's lock.
func (p *pull) heldApplies(ctx context.Context, name registry.WorkspaceName) ([]*records.Attempt, error) {
	attempts, err := p.ledger.Attempts(ctx, name)
	if err != nil || len(attempts) == 0 {
		return nil, err
	}
	if lock, err := p.records.Lock(ctx, name); err != nil || lock.PullRequest != p.pr.Number {
		return nil, err
	}
	return attempts, nil
}

// borrowed reports whether the workspace is here through no contributor's change. Taking back a change that was
// applied is a contributor's doing. Holding the lock is not enough, since `rpp plan NAME` can lead to that too.
func (p *pull) borrowed(ctx context.Context, workspace *registry.Workspace) (bool, error) {
	changes := func(commit gate.Commit) (bool, error) {
		if there, err := p.fetchEarlier(ctx, commit); err != nil || !there {
			return false, err
		}
		diff, err := p.analysis.Among(ctx, p.base, git.Hash(commit), []*registry.Workspace{workspace})
		return len(diff.Workspaces) > 0, err
	}
	if changed, err := p.inDiff.get(workspace.Name, func() (bool, error) { return changes(p.pr.Head) }); err != nil || changed {
		return false, err
	}
	attempts, err := p.heldApplies(ctx, workspace.Name)
	for _, attempt := range slices.Backward(attempts) {
		// Only the last apply: once the change has been taken back, any more is someone's own idea.
		if attempt.Outcome == records.Applied || attempt.RanTerraform() && attempt.Plan.Head != p.pr.Head {
			changed, err := changes(attempt.Plan.Head)
			return !changed, err
		}
	}
	return true, err
}

func (p *pull) otherReason(ctx context.Context, workspace *registry.Workspace, requests []gate.Command) (string, error) {
	// What was applied is live even after the change has left the diff.
	if attempts, err := p.heldApplies(ctx, workspace.Name); err != nil {
		return "", err
	} else if len(attempts) > 0 {
		return "this pull request applied it, and holds its lock", nil
	}
	for _, request := range requests {
		if !request.Mentions(workspace.Name) {
			continue
		}
		owners, err := p.team(ctx, workspace.Team)
		if err != nil {
			return "", err
		}
		if owners.Has(request.By) {
			return fmt.Sprintf("%s asked for its plan", request.By), nil
		}
	}
	return "", nil
}

func notAffected(name registry.WorkspaceName) gate.Refusals {
	return gate.Refuse(gate.UnknownWorkspace, "This pull request does not affect the workspace.",
		fmt.Sprintf("An owner can bring it in with `rpp plan %s`.", name))
}

// inputs fingerprints a workspace's inputs at a commit. wholeTree is for a plan whose downloaded modules run programs,
// which the repository's own code does not show.
func (j *Job) inputs(ctx context.Context, workspace *registry.Workspace, commit git.Hash, wholeTree bool) (affected.Inputs, error) {
	if !wholeTree {
		return j.analysis.Inputs(ctx, commit, workspace)
	}
	tree, err := j.git.Tree(ctx, commit)
	if err != nil {
		return affected.Inputs{}, err
	}
	return affected.Inputs{Hash: string(tree.Hash()), WholeTree: true}, nil
}
