package plan

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/rpp-project/rpp/internal/change"
	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/git"
	"github.com/rpp-project/rpp/internal/pipeline/facts"
	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/tfcode"
)

// refusedRequest is the refusal of the `rpp replace` that started this run.
type refusedRequest struct{ gate.Refusals }

// followRequest gives the plan the mode that the standing request asks for.
func (p *planning) followRequest(ctx context.Context) (change.Mode, error) {
	request, lapsed, err := facts.RequestOf(ctx, p.pr, p.workspace)
	if lapsed != "" {
		p.warn("%s This is an ordinary plan.", lapsed)
	}
	if p.result.Request = request; err != nil || request == nil || request.Destroys() {
		return change.Mode{Destroy: request.Destroys()}, err
	}
	state, err := p.access.State(ctx)
	if err != nil {
		return change.Mode{}, err
	}
	instances, err := state.Instances(ctx)
	if err != nil {
		return change.Mode{}, err
	}
	found, missing := gate.Instances(instances).Find(request.Addresses)
	if len(missing) > 0 && request.Comment == p.job.Runner.Event.CommentID {
		return change.Mode{}, refusedRequest{gate.Instances(instances).Unknown(missing)}
	}
	// As after an apply that failed between the deletion and the creation.
	for _, address := range missing {
		p.warn("`%s` is not in the state now, so there is nothing of it to replace.", address)
	}
	return change.Mode{Replace: found}, nil
}

func (p *planning) warn(format string, args ...any) {
	finding := diag.Warningf(diag.Place{}, format, args...)
	finding.Check = "request"
	p.result.Findings = append(p.result.Findings, finding)
}

// refuseRequest takes the request out of this run's routing. Report then replies, and what held before holds on.
func (p *planning) refuseRequest(ctx context.Context, refusals gate.Refusals) error {
	routings, err := p.pr.Routings(ctx)
	if err != nil {
		return err
	}
	refusal := records.Refusal(p.workspace.Name, refusals)
	refusal.Role = p.access.Assumed
	p.job.Log.Printf("%v", refusals)
	failures := []error{p.job.AuditAttempt(ctx, p.person, refusal)}
	for _, routing := range routings {
		if routing.Request.ID() == p.result.Request.ID() {
			amended := *routing
			amended.Amends, amended.Request, amended.Named, amended.Plans, amended.Answered = true, nil, nil, nil, []records.Attempt{refusal}
			failures = append(failures, p.job.Records.SaveRouting(ctx, amended))
		}
	}
	return errors.Join(failures...)
}

// notReplaced blocks a plan in which the engine has passed over an address, as it does with one that a `moved` block renames.
func (p *planning) notReplaced(mode change.Mode, summary change.Summary) (found diag.List) {
	for _, address := range mode.Replace {
		want, _ := change.ParseAddress(string(address))
		if !slices.ContainsFunc(summary.Resources, func(resource change.Resource) bool {
			planned, _ := change.ParseAddress(resource.Address)
			return planned == want && slices.Contains([]registry.Action{registry.Replace, registry.Delete, registry.Create}, resource.Action)
		}) {
			found = append(found, diag.Errorf(diag.Place{}, "the plan does not replace `%s`, which the code moves or no longer manages", address).
				WithFix("Comment `rpp plan %s` and apply that first. Then ask again, with the new address.", p.workspace.Name))
		}
	}
	return found
}

// lastCode finds the code to destroy with, when the head has none: that of the last apply, or else the base's.
func (p *planning) lastCode(ctx context.Context) (git.Hash, error) {
	live, err := p.pr.Live(ctx, p.workspace)
	if err != nil {
		return "", err
	}
	for _, commit := range []git.Hash{git.Hash(live.CodeCommit()), p.pr.ChangeBase} {
		if commit == "" {
			continue
		}
		if err := p.job.Git.Fetch(ctx, p.job.Remote(), []git.Hash{commit}, nil); errors.Is(err, git.ErrGone) {
			p.warn("GitHub no longer has `%s`, the commit that was last applied.", gate.Commit(commit).Short())
			continue
		} else if err != nil {
			return "", err
		}
		if tree, err := p.job.Git.Tree(ctx, commit); err != nil || !tfcode.LacksCode(tree, p.workspace) {
			return commit, err
		}
	}
	return "", fmt.Errorf("neither the last apply nor `%s` has code in %s to destroy it with. Put back its `terraform` and `provider` blocks, and push", p.pr.Base, p.workspace.Dir)
}
