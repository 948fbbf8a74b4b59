package gate_test

import (
	"fmt"
	"slices"
	"time"

	"github.com/rpp-project/rpp/internal/change"
	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/registry"
)

// This file is the world as GitHub, git and the records tell it to a job.

func clock(second int) time.Time { return time.Unix(1_800_000_000+int64(second), 0) }

func team(name registry.TeamName, members []string) gate.Team {
	told := gate.Team{Name: name}
	for _, login := range members {
		told.Members = append(told.Members, registry.NewLogin(login))
	}
	return told
}

func (w *world) workspace(terms int) *registry.Workspace {
	workspace := &registry.Workspace{Name: "app", Team: "app", Approvals: w.approvals, PlanBy: registry.PlanByTeam}
	workspace.State.Key = fmt.Sprint(terms)
	if w.planByWriters {
		workspace.PlanBy = registry.PlanByWriters
	}
	if w.escalates {
		workspace.Escalate = []registry.Escalation{{Actions: []registry.Action{registry.Delete}, Team: "security"}}
	}
	if w.paused {
		workspace.Paused = "a freeze"
	}
	if w.afterMerge {
		workspace.Apply = registry.AfterMerge
	}
	if w.hasEmergency {
		workspace.Emergency = "on-call"
	}
	workspace.NoApprovals = w.noApprovals
	return workspace
}

func (w *world) pullRequest() gate.PullRequest {
	pr := gate.PullRequest{
		Number: thisPull, Author: registry.NewLogin(w.author), Head: gate.Commit(w.head().name), Branch: "change",
		Base: "main", DefaultBranch: "main", Open: !w.closed, Draft: w.draft, Fork: w.fork,
	}
	if w.sideBase {
		pr.Base = "release"
	}
	if w.merged != 0 {
		pr.Open, pr.Merged = false, &gate.Merge{At: clock(w.merged), BranchHead: pr.Head, Commit: "merge"}
	}
	return pr
}

func (w *world) emergencyTeam() gate.Team {
	if !w.hasEmergency {
		return gate.Team{}
	}
	return team("on-call", w.onCall)
}

func (w *world) activity() (told []gate.Push) {
	for _, p := range slices.Backward(w.pushes) {
		entry := gate.Push{By: registry.NewLogin(p.by), At: clock(p.second), After: gate.Commit(p.to.name), FollowsBase: p.cleanMerge}
		if p.from != nil {
			entry.Before = gate.Commit(p.from.name)
		}
		if p.anonymous {
			entry.By = gate.UnknownPusher
		}
		if !p.forgotten {
			told = append(told, entry)
		}
	}
	return told
}

func (w *world) inputs() gate.InputsAt {
	told := gate.InputsAt{}
	for _, c := range w.commits {
		if !c.gone {
			told[gate.Commit(c.name)] = gate.Inputs(fmt.Sprint(c.code, c.base))
		}
	}
	return told
}

func (o order) told(verb gate.Verb) gate.Command {
	return gate.Command{Verb: verb, Names: o.names, By: registry.NewLogin(o.by), At: clock(o.second)}
}

func (o order) toldAsPlan() gate.Command {
	if o.deletes() {
		return o.told(gate.Verb(o.verb))
	}
	return o.told(gate.VerbPlan)
}

func (r request) told() *gate.Request {
	if r.id == 0 {
		return nil
	}
	return &gate.Request{Verb: gate.Verb(r.verb), By: registry.NewLogin(r.by), Comment: int64(r.id)}
}

func (p *plan) told() gate.ShownPlan {
	return gate.ShownPlan{ID: gate.PlanID(fmt.Sprint(p.id)), Head: gate.Commit(p.of.name), Digest: change.Digest(fmt.Sprint(p.of.code, p.of.base, p.state, p.request.verb))}
}

func (w *world) history() (told gate.CommentHistory) {
	for i, s := range w.screens {
		comment := gate.Comment{ID: int64(s.comment), Body: fmt.Sprint("text ", i), Updated: clock(s.second)}
		version := gate.CommentVersion{Revision: gate.RevisionOf(comment), Replaced: told.Live}
		if s.plan != nil {
			version.Plans = map[registry.WorkspaceName]gate.ShownPlan{"app": s.plan.told()}
		}
		told.Versions = append(told.Versions, version)
		if s.tampered != 0 {
			if comment.Updated = clock(s.tampered); !s.restored {
				comment.Body = "No changes."
			}
		}
		// GraphQL has no time of edit for a comment that was written once.
		var edited time.Time
		if s.tampered != 0 || version.Replaced.Comment == comment.ID {
			edited = comment.Updated
		}
		comment.Updated = clock(max(s.second, s.tampered, s.hidden))
		told.Live = gate.RevisionOf(comment)
		if told = told.LastEditedAt(edited); s.deleted {
			told.Live = gate.Revision{}
		}
	}
	return told
}

// applyFacts also gives the plan that the job would run.
func (w *world) applyFacts(command order) (f gate.ApplyFacts, fetched *plan) {
	f = gate.ApplyFacts{
		Workspace: w.workspace(w.terms), Owners: team("app", w.owners), PullRequest: w.pullRequest(), Command: command.told(gate.Verb(command.verb)),
		Comment: w.history(), ChecksFailed: w.checksFail, Pushes: w.activity(), Inputs: w.inputs(),
		Borrowed: w.borrowed, Requests: w.planRequests(),
		EmergencyTeam: w.emergencyTeam(), Announced: w.ownersAreTold, MergeUnheard: w.callerLacksPush, Request: w.request.told(),
	}
	if w.stageWaits {
		f.Unpromoted = []registry.WorkspaceName{"test"}
	}
	for _, r := range w.reviews {
		verdict := gate.AsksChanges
		if r.dismissed {
			verdict = gate.WasDismissed
		} else if r.approves {
			verdict = gate.Approved
		}
		f.Reviews = append(f.Reviews, gate.Review{By: registry.NewLogin(r.by), Verdict: verdict, At: clock(r.second), Commit: gate.Commit(r.named.name)})
	}
	f.Reviews = gate.Verdicts(f.PullRequest, "app", f.Reviews, nil)
	if w.head().base < w.baseChanges {
		f.BaseChanges = []string{"app/main.tf"}
	}
	if w.upstreamWaits {
		f.Upstreams = []registry.WorkspaceName{"network"}
	}
	if w.holder != 0 {
		f.Lock = &gate.Lock{PullRequest: w.holder, Open: w.holderOpen, Running: w.holderRunning}
	}
	id := f.Comment.At(f.Command.At, "app").Plan.ID
	i := slices.IndexFunc(w.screens, func(s *screen) bool { return s.plan != nil && !s.plan.expired && s.plan.told().ID == id })
	if i < 0 {
		return f, nil
	}
	fetched = w.screens[i].plan
	summary := change.Summary{Resources: []change.Resource{{Type: "aws_sqs_queue", Action: registry.Create}}}
	if fetched.deletes() {
		summary.Resources[0].Action = registry.Delete
	}
	f.Plan = &gate.StoredPlan{ShownPlan: fetched.told(), Summary: summary, Terms: gate.TermsOf(w.workspace(fetched.terms)), Spent: fetched.applies != w.applies}
	f.Plan.Request, f.Plan.LeavesCode = fetched.request.told(), fetched.leavesCode()
	for _, name := range gate.Escalations(f.Workspace, summary) {
		f.Escalated = append(f.Escalated, team(name, w.security))
	}
	return f, fetched
}

func (w *world) planFacts(command *order) gate.PlanFacts {
	f := gate.PlanFacts{Workspace: w.workspace(0), Owners: team("app", w.owners), PullRequest: w.pullRequest(), Pushes: w.activity(), Inputs: w.inputs()}
	if command != nil {
		f.Command, f.CommenterWrites = new(command.toldAsPlan()), member(w.writers, command.by)
	}
	f.Requests, f.EmergencyTeam = w.planRequests(), w.emergencyTeam()
	return f
}

func (w *world) planRequests() (told []gate.Command) {
	for _, request := range w.requests {
		told = append(told, request.toldAsPlan())
	}
	return told
}
