package progress

import (
	"github.com/rpp-project/rpp/internal/change"
	"github.com/rpp-project/rpp/internal/registry"
)

// ApplyID names one apply. The empty one is no apply.
type ApplyID string

// Histories has the workspaces that are asked about, and each one that they depend on.
type Histories map[registry.WorkspaceName]History

// History is what has happened to one workspace in one pull request.
type History struct {
	// Affected is unset for an upstream that the pull request leaves alone. Only its LastApply then matters.
	Affected bool
	// Plan is the head's newest, or nil.
	Plan *Plan
	// LastApply is the pull request's newest that may have changed anything, or nil.
	LastApply *Apply
	// OtherApply is the state's last apply, unless that is LastApply.
	OtherApply ApplyID
	// BehindBase is set when the base has changed the workspace since the head left it, and TermsChanged when the
	// registry has since Plan.
	BehindBase, TermsChanged bool
	// OtherApplying is set while another pull request's apply is running, or waits for a runner.
	OtherApplying bool
	// IsLive is set when the pull request is merged, and the last apply was of the default branch's very files and terms.
	IsLive bool
	// Merged is set once the pull request is.
	Merged bool
	// Cleared is set when the gate would allow the apply of a merge. It is needed only of a workspace that is ForMerge.
	Cleared bool
	// Request names the `rpp replace` or `rpp destroy` that holds, or is zero.
	Request int64
	// Replanning is set while the run that asks has yet to replace Plan.
	Replanning bool
	// NoPlanBecause is PlanRefused, AwaitsOwner or Planning, if one is known to hold. Finding out costs calls to GitHub,
	// so it is needed only of a workspace that would be Unplanned.
	NoPlanBecause Stage
}

// PlanOutcome is how a plan job ended.
type PlanOutcome int

// The outcomes of a plan.
const (
	HasChanges PlanOutcome = iota
	IsEmpty
	// RootRemoved means that the root is gone and its state is empty.
	RootRemoved
	// CodeRefused means that a check stopped it before there was a plan, and PlanBlocked that one refused the plan.
	CodeRefused
	PlanBlocked
	EngineFailed
	// Deferred means that the code passed its checks, and the plan waits for an upstream's apply.
	Deferred
)

// Plan is a plan job's result.
type Plan struct {
	Outcome PlanOutcome
	Digest  change.Digest
	// Request names the one that it was made for. LeavesCode is set when it destroys what the head still has code for.
	Request    int64
	LeavesCode bool
	// After, AfterUpstreams and AfterOther are the applies that were over when it began.
	After          ApplyID
	AfterUpstreams map[registry.WorkspaceName]ApplyID
	AfterOther     ApplyID
}

// ApplyOutcome is how an apply stands.
type ApplyOutcome int

// The outcomes of an apply.
const (
	Running ApplyOutcome = iota
	Succeeded
	Failed
	// CutOff means that its job ended without recording the end.
	CutOff
)

// Apply is an apply that started.
type Apply struct {
	ID      ApplyID
	Outcome ApplyOutcome
	// Digest is that of its plan.
	Digest change.Digest
}

// Stale reports whether an apply of the workspace, or of one that it depends on, has started since a plan was made.
func (h Histories) Stale(workspace *registry.Workspace, plan *Plan) bool {
	history := h[workspace.Name]
	return !plan.follows(history.LastApply) || history.Overtaken(plan) || !h.sawUpstreams(workspace, plan)
}

// Overtaken reports whether another pull request has applied the workspace since a plan was made.
func (h History) Overtaken(plan *Plan) bool {
	return h.OtherApply != "" && plan.AfterOther != h.OtherApply
}

// needsOtherPlan reports whether Plan cannot settle the workspace, even when it is empty or applied.
func (h History) needsOtherPlan() bool {
	if h.Plan == nil {
		return h.Request != 0
	}
	return h.Plan.LeavesCode || h.Request != 0 && h.Request != h.Plan.Request
}

func (p *Plan) follows(last *Apply) bool { return last == nil || p.After == last.ID }

func (h Histories) sawUpstreams(workspace *registry.Workspace, plan *Plan) bool {
	for _, name := range workspace.DependsOn {
		if last := h[name].LastApply; last != nil && plan.AfterUpstreams[name] != last.ID {
			return false
		}
	}
	return true
}

// Finished names a workspace's last apply, unless that is still running: a plan that begins now sees all that it did.
func (h Histories) Finished(name registry.WorkspaceName) ApplyID {
	if last := h[name].LastApply; last != nil && last.Outcome != Running {
		return last.ID
	}
	return ""
}
