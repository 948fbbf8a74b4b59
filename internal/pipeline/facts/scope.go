package facts

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/rpp-project/rpp/internal/affected"
	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/git"
	"github.com/rpp-project/rpp/internal/pipeline/job"
	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/registry"
)

// Scope is what a pull request affects.
type Scope struct {
	// Reasons has an entry for each affected workspace.
	Reasons map[registry.WorkspaceName][]string
	// Removed holds those that it leaves with no code.
	Removed map[registry.WorkspaceName]bool
	// Asked holds those that only a comment brought in.
	Asked        map[registry.WorkspaceName]bool
	Unregistered []string
	// Units are those of them that Terragrunt runs.
	Units []string
	// Refused says why a pattern makes no workspace of some of those.
	Refused diag.List
}

// Affects reports whether a workspace is among them.
func (s Scope) Affects(name registry.WorkspaceName) bool { return len(s.Reasons[name]) > 0 }

// Names lists the affected workspaces, sorted.
func (s Scope) Names() []registry.WorkspaceName { return slices.Sorted(maps.Keys(s.Reasons)) }

// Scope looks at every workspace of the repository, and for roots that are not registered.
func (p *PullRequest) Scope(ctx context.Context) (Scope, error) {
	diff, err := p.job.Analysis.Between(ctx, p.ChangeBase, git.Hash(p.BranchHead()))
	if err != nil {
		return Scope{}, err
	}
	workspaces, err := Workspaces(ctx, p)
	if err != nil {
		return Scope{}, err
	}
	return p.widen(ctx, diff, workspaces)
}

// Workspaces lists those that a pull request can be about. A pattern's is among them if its folder is on either branch,
// has left the pull request after an apply, or has left a state behind that a comment asks about.
func Workspaces(ctx context.Context, p *PullRequest) ([]*registry.Workspace, error) {
	reg := p.job.Registry()
	workspaces, err := p.job.Analysis.Workspaces(ctx, p.ChangeBase, git.Hash(p.BranchHead()), p.HeadCommit)
	if err != nil || len(reg.PatternsIn(p.job.Repo)) == 0 {
		return workspaces, err
	}
	applied := slices.DeleteFunc(reg.Named(p.Ledger.Attempted()), func(w *registry.Workspace) bool { return w == nil || w.Repo != p.job.Repo })
	named := reg.Named(p.Ledger.Planned())
	if !p.noComments {
		asks, err := p.conversation.asks(ctx)
		if err != nil {
			return nil, err
		}
		for _, ask := range asks {
			for _, name := range ask.Names {
				named = append(named, reg.Find(name))
			}
		}
	}
	return job.WithLeftBehind(ctx, p.job, registry.Union(workspaces, applied), named)
}

// ScopeAmong looks at only some workspaces.
func (p *PullRequest) ScopeAmong(ctx context.Context, workspaces ...*registry.Workspace) (Scope, error) {
	diff, err := p.job.Analysis.Among(ctx, p.ChangeBase, git.Hash(p.BranchHead()), workspaces)
	if err != nil {
		return Scope{}, err
	}
	return p.widen(ctx, diff, workspaces)
}

// widen adds the workspaces that the pull request affects without changing their files.
func (p *PullRequest) widen(ctx context.Context, diff affected.Result, candidates []*registry.Workspace) (Scope, error) {
	found := Scope{
		Reasons: map[registry.WorkspaceName][]string{}, Removed: map[registry.WorkspaceName]bool{},
		Asked: map[registry.WorkspaceName]bool{}, Unregistered: diff.Unregistered, Units: diff.Units, Refused: diff.Refused,
	}
	for _, workspace := range diff.Workspaces {
		found.Reasons[workspace.Name], found.Removed[workspace.Name] = workspace.Reasons, workspace.Removed
	}
	for _, workspace := range candidates {
		_, _ = p.inDiff.Get(workspace.Name, func() (bool, error) { return found.Affects(workspace.Name), nil })
	}
	// What was applied is live even after the change has left the diff.
	applied, err := p.Applied(ctx, slices.DeleteFunc(slices.Clone(candidates), func(w *registry.Workspace) bool { return found.Affects(w.Name) }))
	if err != nil {
		return Scope{}, err
	}
	for _, workspace := range applied {
		found.Reasons[workspace.Name] = []string{"this pull request was the last to apply it"}
	}
	for _, workspace := range candidates {
		if !found.Affects(workspace.Name) {
			reason, err := p.askedFor(ctx, workspace)
			if err != nil {
				return Scope{}, err
			}
			if reason != "" {
				found.Reasons[workspace.Name], found.Asked[workspace.Name] = []string{reason}, true
			}
		}
		_, _ = p.inScope.Get(workspace.Name, func() (bool, error) { return found.Affects(workspace.Name), nil })
	}
	return found, nil
}

// affects is for one workspace, of which many dependents may ask.
func (p *PullRequest) affects(ctx context.Context, workspace *registry.Workspace) (bool, error) {
	return p.inScope.Get(workspace.Name, func() (bool, error) {
		scope, err := p.ScopeAmong(ctx, workspace)
		return scope.Affects(workspace.Name), err
	})
}

// borrowed reports whether the workspace is here through no contributor's change. Taking back a change that was
// applied is a contributor's doing. Holding the lock is not enough, since `rpp plan NAME` can lead to that too.
func (p *PullRequest) borrowed(ctx context.Context, workspace *registry.Workspace) (bool, error) {
	changes := func(commit gate.Commit) (bool, error) {
		if there, err := p.fetchEarlier(ctx, commit); err != nil || !there {
			return false, err
		}
		diff, err := p.job.Analysis.Among(ctx, p.ChangeBase, git.Hash(commit), []*registry.Workspace{workspace})
		return len(diff.Workspaces) > 0, err
	}
	if changed, err := p.inDiff.Get(workspace.Name, func() (bool, error) { return changes(p.BranchHead()) }); err != nil || changed {
		return false, err
	}
	if applied, err := p.Applied(ctx, []*registry.Workspace{workspace}); err != nil || len(applied) == 0 {
		return true, err
	}
	attempts, err := p.Ledger.Attempts(ctx, workspace.Name)
	for _, attempt := range slices.Backward(attempts) {
		// Only the last apply: once the change has been taken back, any more is someone's own idea.
		if attempt.Outcome == records.Applied || attempt.RanTerraform() && attempt.Plan.Head != p.Head {
			changed, err := changes(attempt.Plan.Head)
			return !changed, err
		}
	}
	return true, err
}

// askedFor gives a reason if an owner, or one of the emergency team, has brought the workspace in by its name.
func (p *PullRequest) askedFor(ctx context.Context, workspace *registry.Workspace) (string, error) {
	// A push's run may plan it for an apply that another has since replaced.
	if (p.noComments || p.Merged != nil) && p.Ledger.HasResult(workspace.Name) {
		return "it was planned here", nil
	}
	if p.noComments {
		return "", nil
	}
	requests, err := p.conversation.asks(ctx)
	if err != nil {
		return "", err
	}
	for _, request := range requests {
		if !request.Mentions(workspace.Name) {
			continue
		}
		// One that was refused, or has ended, brings nothing in.
		if request.Verb.IsRequest() {
			if holds, _, err := RequestOf(ctx, p, workspace); err != nil {
				return "", err
			} else if holds != nil {
				return fmt.Sprintf("%s asked to %s", holds.By, holds.Verb), nil
			}
			continue
		}
		for _, name := range []registry.TeamName{workspace.Team, workspace.Emergency} {
			if name == "" {
				continue
			}
			if team, err := p.Team(ctx, name); err != nil {
				return "", err
			} else if team.Has(request.By) {
				return fmt.Sprintf("%s asked for its plan", request.By), nil
			}
		}
	}
	return "", nil
}

func notAffected(name registry.WorkspaceName) gate.Refusals {
	return gate.Refuse(gate.UnknownWorkspace, "This pull request does not affect the workspace.",
		fmt.Sprintf("An owner can bring it in with `rpp plan %s`.", name))
}
