package gate

import (
	"fmt"
	"slices"

	"github.com/rpp-project/rpp/internal/registry"
)

// PlanFacts is everything that decides whether one workspace is planned.
type PlanFacts struct {
	Workspace *registry.Workspace
	Owners    Team
	// EmergencyTeam may ask for a plan as an owner does. Its members' own code still waits for that.
	EmergencyTeam Team
	PullRequest   PullRequest
	// Command is the `rpp plan` that asks for this plan, or nil when it would run by itself.
	Command *Command
	// CommenterWrites is set when its author has write access. Only `plan_by: writers` asks.
	CommenterWrites bool
	Pushes          []Push
	// Requests are all the commands that asked for a plan, and Inputs covers the heads at which owners wrote them.
	Requests []Command
	Inputs   InputsAt
}

// PlanDecision says whether a plan runs: it does when both fields are empty.
type PlanDecision struct {
	Refusals Refusals
	// Outsiders are the contributors whose code waits for an owner's `rpp plan`.
	Outsiders []registry.Login
}

// Runs reports whether the plan may run.
func (d PlanDecision) Runs() bool { return len(d.Refusals) == 0 && len(d.Outsiders) == 0 }

// Plan decides whether a workspace is planned. A plan can read the team's secrets, so an outsider's code waits.
func Plan(f PlanFacts) PlanDecision {
	byWriters := f.Workspace.PlanBy == registry.PlanByWriters
	refusals := Unusable(f.PullRequest)
	// Only an owner asks for a replacement or a destroy.
	if f.Command != nil && (f.Command.Verb.IsRequest() || !f.MayAsk(f.Command.By) && (!byWriters || !f.CommenterWrites)) {
		refusals = append(refusals, notOwner(*f.Command, f.Owners)...)
	}
	// Merged code is the default branch's, which every drift run plans too.
	if len(refusals) > 0 || byWriters || f.PullRequest.InDefaultBranch() {
		return PlanDecision{Refusals: refusals}
	}
	people, gap := contributors(f.PullRequest, f.Pushes)
	if gap != nil {
		return PlanDecision{Refusals: gap}
	}
	if slices.ContainsFunc(f.Requests, f.vouchesForHead) {
		return PlanDecision{}
	}
	return PlanDecision{Outsiders: slices.DeleteFunc(people, f.Owners.Has)}
}

// MayAsk reports whether a person's `rpp plan` counts as an owner's.
func (f PlanFacts) MayAsk(login registry.Login) bool {
	return f.Owners.Has(login) || f.EmergencyTeam.Has(login)
}

// vouchesForHead reports whether an owner asked for a plan while the branch had the inputs that it has now.
func (f PlanFacts) vouchesForHead(request Command) bool {
	if !f.MayAsk(request.By) || !request.Covers(f.Workspace.Name) || request.Verb.IsRequest() && !f.Owners.Has(request.By) {
		return false
	}
	head := f.PullRequest.Head
	seen := HeadsAt(Lineage(head, f.Pushes), request.At)
	return len(seen) > 0 && !slices.ContainsFunc(seen, func(then Commit) bool { return !f.Inputs.same(then, head) })
}

// Unusable refuses a pull request that is neither planned nor applied.
func Unusable(pr PullRequest) Refusals {
	var refusals Refusals
	if pr.Fork {
		refusals = append(refusals, Refuse(Fork, "Code from a fork is neither planned nor applied.",
			"Someone with write access can push it to a branch of this repository and open a pull request from there.")...)
	}
	if !pr.Open && !pr.InDefaultBranch() {
		refusals = append(refusals, Refuse(Closed, "The pull request is closed.", "Reopen it, or open a new one.")...)
	}
	return refusals
}

func notOwner(command Command, owners Team) Refusals {
	if owners.Has(command.By) {
		return nil
	}
	return Refuse(NotOwner, fmt.Sprintf("`%s` is not in team `%s`, which owns this workspace.", command.By, owners.Name),
		fmt.Sprintf("Ask %s to comment `rpp %s`.", owners.Anyone(), command.Verb))
}

// Anyone names the members for a sentence, as in "ask `a` or `b`".
func (t Team) Anyone() string {
	if len(t.Members) == 0 {
		return fmt.Sprintf("a member of team `%s`", t.Name)
	}
	return listed(t.Members, "or")
}
