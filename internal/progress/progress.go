// Package progress says how far each workspace of a pull request has come, and what must be applied before what.
// Like the gate, it is pure: facts in, a decision out.
package progress

import (
	"slices"

	"github.com/rpp-project/rpp/internal/registry"
)

// Status is one workspace's progress.
type Status struct {
	Stage Stage
	// WaitsFor are the workspaces in depends_on that have changes here which are not known to be applied.
	WaitsFor []registry.WorkspaceName
	// SurelyWaits is set when it waits however the plans that are under way turn out. A run's plans are made side by
	// side, and an upstream's may prove empty, so one that only might wait is planned, and shown if it need not.
	SurelyWaits bool
	// LastApplyFailed is set when the pull request's last apply failed or was cut off, even if a new plan has followed.
	LastApplyFailed bool
	// Unpromoted are the earlier stages that hold up its apply.
	Unpromoted []registry.WorkspaceName
	// ForMerge is set when the merge is the command that would apply its plan.
	ForMerge bool
	// AfterMerge is set when nothing is left to do before the merge: it is Cleared, or waits only for those that are.
	AfterMerge bool

	// holdsDependents is set when SurelyWaits follows for those that depend on it.
	holdsDependents bool
}

// Statuses has each affected workspace.
type Statuses map[registry.WorkspaceName]Status

// Green reports whether the workspace lets the pull request be merged.
func (s Status) Green() bool { return s.Stage.Settled() || s.AfterMerge }

// Green reports whether a merge would leave the default branch equal to what is live, once its run has ended.
func (s Statuses) Green() bool {
	for _, status := range s {
		if !status.Green() {
			return false
		}
	}
	return true
}

// Of gives the progress of the affected ones among the workspaces, which must include their affected upstreams,
// and every earlier stage.
func Of(workspaces []*registry.Workspace, histories Histories) Statuses {
	statuses := Statuses{}
	stages := promotion{statuses, histories, map[registry.WorkspaceName][]registry.WorkspaceName{}}
	for _, workspace := range UpstreamsFirst(workspaces) {
		history, unpromoted := histories[workspace.Name], stages.holdsUp(workspace)
		if !history.Affected {
			continue
		}
		own, last := histories.ownStage(workspace), history.LastApply
		status := Status{Stage: own, Unpromoted: unpromoted, LastApplyFailed: last != nil && (last.Outcome == Failed || last.Outcome == CutOff)}
		for _, name := range workspace.DependsOn {
			if upstream, affected := statuses[name]; affected && !upstream.Stage.Settled() {
				status.WaitsFor = append(status.WaitsFor, name)
			}
			status.SurelyWaits = status.SurelyWaits || statuses[name].holdsDependents
		}
		if mayProveEmpty := own == Unplanned || own == NoChanges || history.Replanning; mayProveEmpty {
			status.holdsDependents = status.SurelyWaits
		} else {
			status.holdsDependents = !own.Settled()
		}
		switch {
		case len(status.WaitsFor) > 0 && dependsOnUpstreams(own, history.Plan):
			status.Stage = AwaitsUpstream
		case own == Unplanned && history.NoPlanBecause != "":
			status.Stage = history.NoPlanBecause
		}
		if workspace.Apply == registry.AfterMerge && !history.Merged {
			status = statuses.beforeMerge(status, history)
		}
		statuses[workspace.Name] = status
	}
	return statuses
}

// beforeMerge says whether a workspace with `apply: after_merge` is ready for it.
func (s Statuses) beforeMerge(status Status, history History) Status {
	switch status.Stage {
	case Unapplied:
		status.ForMerge = true
		if history.Cleared && !history.OtherApplying && len(s.NotCleared(status.Unpromoted)) == 0 {
			status.Stage, status.AfterMerge = Cleared, true
		}
	case AwaitsUpstream:
		// Its code must have passed its checks, or nothing would stop the merge of a backend that is another's.
		status.AfterMerge = history.Plan != nil && !slices.ContainsFunc(status.WaitsFor, func(name registry.WorkspaceName) bool { return !s[name].AfterMerge })
	}
	return status
}

// NotCleared picks the stages that the merge would not apply.
func (s Statuses) NotCleared(stages []registry.WorkspaceName) []registry.WorkspaceName {
	return slices.DeleteFunc(slices.Clone(stages), func(name registry.WorkspaceName) bool { return s[name].Stage == Cleared })
}

// dependsOnUpstreams tells the stages that mean nothing until the upstreams are applied. An apply, and a fault in the
// code, matter in any case.
func dependsOnUpstreams(stage Stage, plan *Plan) bool {
	return slices.Contains([]Stage{Unplanned, Unapplied, NoChanges, PlanFailed}, stage) || stage == ChecksFailed && plan.Outcome == PlanBlocked
}

// ownStage is the stage that a workspace would have if it waited for no other.
func (h Histories) ownStage(workspace *registry.Workspace) Stage {
	history := h[workspace.Name]
	if history.Plan == nil && history.IsLive && !history.needsOtherPlan() {
		return Applied
	}
	stage := stageOf(history.Plan, history.LastApply)
	switch {
	case (stage == Unapplied || stage == NoChanges || stage == Applied) && !h.sawUpstreams(workspace, history.Plan):
		return Unplanned
	case stage.Settled() && history.needsOtherPlan():
		return Unplanned
	case stage.Settled() && (history.Overtaken(history.Plan) || history.OtherApplying || history.BehindBase || history.TermsChanged):
		return Outdated
	}
	return stage
}

func stageOf(plan *Plan, last *Apply) Stage {
	switch {
	case plan == nil || plan.Outcome == Deferred:
		return Unplanned
	case plan.Outcome == CodeRefused || plan.Outcome == PlanBlocked:
		return ChecksFailed
	case plan.Outcome == EngineFailed:
		return PlanFailed
	case plan.follows(last):
		return map[PlanOutcome]Stage{RootRemoved: Retired, IsEmpty: NoChanges, HasChanges: Unapplied}[plan.Outcome]
	case last.Digest != plan.Digest:
		// Another plan was applied while this one was being made.
		return Unplanned
	}
	return map[ApplyOutcome]Stage{Running: Applying, Succeeded: Applied, Failed: ApplyFailed, CutOff: ApplyUnknown}[last.Outcome]
}
