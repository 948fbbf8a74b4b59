package gate

import (
	"fmt"
	"slices"
	"time"

	"github.com/rpp-project/rpp/internal/change"
	"github.com/rpp-project/rpp/internal/registry"
)

// StoredPlan is a good plan, as the records have it.
type StoredPlan struct {
	ShownPlan
	Summary change.Summary
	Terms   Terms
	// Spent is set when an apply of the workspace, or of one in its depends_on, has started since it was made.
	Spent bool
	// OvertakenBy is the other pull request whose apply that was, if it is known.
	OvertakenBy int
	// Request is the one that it was made for, or nil. LeavesCode is set when it destroys what the head still has code for.
	Request    *Request
	LeavesCode bool
}

// ApplyFacts is everything that decides whether one workspace is applied.
type ApplyFacts struct {
	Workspace *registry.Workspace
	Owners    Team
	// Escalated holds the teams that Escalations names for the plan.
	Escalated   []Team
	PullRequest PullRequest
	Command     Command
	Comment     CommentHistory
	// Plan is the record of the plan that was on show when the command was written, or nil.
	Plan         *StoredPlan
	ChecksFailed bool
	// EndedWaiver is the last day of a waiver that let the plan through, once that day is over.
	EndedWaiver string
	Pushes      []Push
	Reviews     []Review
	// Inputs covers the head, and the commit that each reviewer's latest approval names.
	Inputs InputsAt
	// BaseChanges are the files that affect the workspace and that the base changed after the head left it.
	BaseChanges []string
	Lock        *Lock
	// Upstreams are the workspaces in depends_on whose changes are not applied.
	Upstreams []registry.WorkspaceName
	// Borrowed is set when no contributor changed the workspace: an `rpp plan NAME` among Requests brought it in.
	Borrowed bool
	Requests []Command
	// Request is the `rpp replace` or `rpp destroy` that holds now, or nil.
	Request *Request
	// Unpromoted are the earlier stages that hold it up.
	Unpromoted []registry.WorkspaceName
	// EmergencyTeam is needed for an `rpp emergency`, and Announced is set once the owners were told of it and of Plan.
	EmergencyTeam Team
	Announced     bool
	// MergeUnheard is set when a merge would start no run.
	MergeUnheard bool

	// uncommanded is set by Outstanding: the command is yet to come, and will follow all that has happened.
	uncommanded bool
}

// Applies reports whether a command with this verb applies a plan.
func (v Verb) Applies() bool { return v == VerbApply || v == VerbEmergency || v == VerbMerge }

// ApplyDecision says whether an apply runs: it does when nothing is refused.
type ApplyDecision struct {
	Refusals  Refusals
	Approvers []registry.Login
	// Exception is set when no second person is needed.
	Exception Exception
}

// Apply decides whether a workspace is applied, and gives every unmet condition.
func Apply(f ApplyFacts) ApplyDecision {
	if f.Command.Verb == VerbEmergency {
		return f.emergency(f.decide())
	}
	return f.decide()
}

func (f ApplyFacts) decide() ApplyDecision {
	if unusable := Unusable(f.PullRequest); unusable != nil {
		return ApplyDecision{Refusals: append(unusable, f.notOwner()...)}
	}
	// Whatever else is unmet now will need doing again once the holder has merged.
	if locked := Excludes(f.Lock, f.PullRequest.Number); locked != nil {
		return ApplyDecision{Refusals: locked}
	}
	noPlan := f.noPlan()
	if noPlan != nil {
		f.Plan = nil
	}
	approvers, unapproved := f.approval()
	return ApplyDecision{Approvers: approvers, Exception: exceptionOf(f.Workspace), Refusals: slices.Concat(
		f.notOwner(), f.wrongMoment(), f.paused(), f.draft(), f.wrongBase(), f.waiting(), f.notPromoted(), f.checksFailed(), noPlan,
		f.commentAltered(), f.spent(), f.otherRequest(), f.registryChanged(), f.behindBase(), f.objections(), unapproved,
	)}
}

// notOwner lets anyone merge: branch protection says who may.
func (f ApplyFacts) notOwner() Refusals {
	if f.Command.Verb == VerbMerge {
		return nil
	}
	return notOwner(f.Command, f.Owners)
}

// Outstanding gives what would refuse the next command, with the plan on show: an owner's `rpp apply`, or anyone's merge
// where that is the command. It reads no Command.
func Outstanding(f ApplyFacts) Refusals {
	f.uncommanded, f.Command = true, Command{Verb: VerbApply}
	if f.awaitsMerge() {
		f.Command.Verb = VerbMerge
		return Apply(f).Refusals
	}
	decision := Apply(f)
	// A lone approver is the likeliest to write the command, and may not be allowed to.
	if len(decision.Refusals) == 1 && len(decision.Approvers) == 1 {
		f.Command.By = decision.Approvers[0]
		if decision = Apply(f); slices.Contains(decision.Refusals.Codes(), ApprovalMissing) {
			return Refuse(SecondPerson, fmt.Sprintf("`%s` approved by a comment, and so cannot also write the command.", f.Command.By),
				"Have another owner write it.").WithTurn(anotherApplies)
		}
	}
	return slices.DeleteFunc(decision.Refusals, func(r Refusal) bool { return r.Code == NotOwner })
}

// Outdated says why a plan that is empty or applied no longer settles its workspace. It reads only the workspace, the
// pull request, the plan and the base's changes.
func Outdated(f ApplyFacts) Refusals {
	return slices.Concat(f.behindBase(), f.registryChanged(), f.spent())
}

func (f ApplyFacts) beforeCommand(at time.Time) bool { return f.uncommanded || at.Before(f.Command.At) }

// visible gives the plan that was on show when the command was written, and the one that is now.
func (f ApplyFacts) visible() (commanded, now VisiblePlan) {
	if !f.uncommanded {
		return f.Comment.At(f.Command.At, f.Workspace.Name), f.Comment.Now(f.Workspace.Name)
	}
	if f.Plan != nil {
		now.Plan = f.Plan.ShownPlan
	}
	return now, now
}

func (f ApplyFacts) noPlan() Refusals {
	head := f.PullRequest.Head
	commanded, now := f.visible()
	switch {
	case f.Plan == nil || f.Plan.ShownPlan != commanded.Plan || commanded.Plan.Head != head:
		next := "Wait for the plan, or comment `rpp plan`. Then comment `rpp apply` again."
		if len(f.Upstreams) > 0 {
			next = "Wait for the plan that follows that apply."
		}
		when := "the command was written"
		if f.Command.Verb == VerbMerge {
			when = "the pull request was merged"
		}
		return Refuse(NoPlan, fmt.Sprintf("No good plan of the head, `%s`, was on show when %s.", head.Short(), when), next)
	case now.Plan.Digest != commanded.Plan.Digest:
		return Refuse(NoPlan, "The plan changed after the command was written.", "Read the new plan, and comment `rpp apply` again.")
	}
	return nil
}

func (f ApplyFacts) commentAltered() Refusals {
	if commanded, now := f.visible(); f.Plan == nil || !commanded.Altered && !now.Altered {
		return nil
	}
	return Refuse(PlanAltered, "Someone edited or deleted the plan comment, so what it showed cannot be trusted.",
		"rpp has written it again. Read it, approve again, and comment `rpp apply`.")
}

func (f ApplyFacts) spent() Refusals {
	if f.Plan == nil || !f.Plan.Spent {
		return nil
	}
	if other := f.Plan.OvertakenBy; other != 0 {
		return Refuse(PlanStale, fmt.Sprintf("#%d has started an apply of this workspace since this plan was made.", other), "Comment `rpp plan`.")
	}
	return Refuse(PlanStale, "An apply has started since this plan was made, so it may no longer describe what is there.",
		"Comment `rpp plan` to see what is left.")
}

func (f ApplyFacts) registryChanged() Refusals {
	if f.Plan == nil || len(f.Plan.Terms) == 0 && f.Plan.Digest == "" {
		return nil
	}
	fields := f.Plan.Terms.Changed(f.Workspace)
	switch {
	case len(fields) > 0:
		return Refuse(RegistryChanged, fmt.Sprintf("The registry's %s for this workspace changed after the plan.", listed(fields, "and")),
			"Comment `rpp plan`.")
	case f.Plan.Terms.otherInputs(f.Inputs[f.PullRequest.Head]):
		return Refuse(RegistryChanged, "After the plan, an edit of the registry changed which files belong to this workspace.", "Comment `rpp plan`.")
	}
	return nil
}

func (f ApplyFacts) paused() Refusals {
	if f.Workspace.Paused == "" {
		return nil
	}
	return Refuse(Paused, fmt.Sprintf("The registry pauses this workspace: %q.", f.Workspace.Paused),
		"Wait until the platform team removes `paused` from the registry.")
}

func (f ApplyFacts) draft() Refusals {
	if !f.PullRequest.Draft {
		return nil
	}
	return Refuse(Draft, "The pull request is a draft.", "Mark the pull request ready for review.")
}

func (f ApplyFacts) wrongBase() Refusals {
	pr := f.PullRequest
	if pr.Base == pr.DefaultBranch {
		return nil
	}
	return Refuse(WrongBase, fmt.Sprintf("The base is `%s`, so the change would never reach `%s`.", pr.Base, pr.DefaultBranch),
		fmt.Sprintf("Change the pull request's base to `%s`.", pr.DefaultBranch))
}

func (f ApplyFacts) waiting() Refusals {
	if len(f.Upstreams) == 0 {
		return nil
	}
	names := listed(f.Upstreams, "and")
	return Refuse(Waiting, fmt.Sprintf("It depends on %s, whose changes are not applied.", names),
		fmt.Sprintf("Apply %s first. rpp then plans this workspace, and that plan needs its own approval.", names))
}

func (f ApplyFacts) notPromoted() Refusals {
	if len(f.Unpromoted) == 0 {
		return nil
	}
	names := listed(f.Unpromoted, "and")
	next := fmt.Sprintf("Apply %s first.", names)
	if f.uncommanded && f.awaitsMerge() {
		next = fmt.Sprintf("Finish %s, which comes first.", names)
	}
	return Refuse(NotPromoted, fmt.Sprintf("It comes after %s, whose changes are not applied.", names), next)
}

func (f ApplyFacts) checksFailed() Refusals {
	switch {
	case f.ChecksFailed:
		return Refuse(ChecksFailed, "A check of this workspace has an error.", "Fix what the plan comment lists, and push.")
	case f.EndedWaiver != "":
		return Refuse(ChecksFailed, fmt.Sprintf("A waiver that let this plan through ended on %s.", f.EndedWaiver),
			"Fix the finding and push, or have the platform team extend the waiver and comment `rpp plan`.")
	}
	return nil
}

func (f ApplyFacts) behindBase() Refusals {
	if len(f.BaseChanges) == 0 {
		return nil
	}
	base := f.PullRequest.Base
	if f.PullRequest.Merged != nil {
		next, turn := "Comment `rpp plan`.", OwnerPlans
		if f.Command.Verb == VerbMerge {
			next, turn = "Read the new plan, which needs its own approval.", "an owner must read the new plan and comment `rpp approve`"
		}
		return Refuse(BehindBase, fmt.Sprintf("`%s` changed %s after the plan.", base, listed(f.BaseChanges, "and")), next).WithTurn(turn)
	}
	return Refuse(BehindBase,
		fmt.Sprintf("`%s` changed %s after this branch left it, and the apply would undo that.", base, listed(f.BaseChanges, "and")),
		fmt.Sprintf("Update the branch from `%s`.", base))
}
