package grants

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/rpp-project/rpp/internal/registry"
)

// holding is one thing that is true of a workspace, such as "plans" "may assume X". A change gains or loses it.
type holding struct {
	topic         Topic
	subject, fact string
	// safeguard is set for one that restricts, so that losing it is a grant.
	safeguard bool
}

func (h holding) gained() sentence {
	if h.safeguard {
		return sentence{TakesAway, h.topic, h.subject + " now " + h.fact}
	}
	return sentence{Grants, h.topic, h.subject + " may now " + h.fact}
}

func (h holding) lost() sentence {
	if h.safeguard {
		return sentence{Grants, h.topic, h.subject + " no longer " + h.fact}
	}
	return sentence{TakesAway, h.topic, h.subject + " may no longer " + h.fact}
}

type holdings map[holding]bool

func (all holdings) may(topic Topic, subject, format string, args ...any) {
	all[holding{topic, subject, fmt.Sprintf(format, args...), false}] = true
}

func (all holdings) guards(topic Topic, subject, format string, args ...any) {
	all[holding{topic, subject, fmt.Sprintf(format, args...), true}] = true
}

func (s side) holdings() holdings {
	all := holdings{}
	if s.Workspace != nil {
		s.people(all)
		s.reach(all)
		s.exceptions(all)
	}
	return all
}

func (s side) people(all holdings) {
	each := func(name registry.TeamName, format string, args ...any) {
		team := s.reg.Teams[name]
		for _, login := range team.Members {
			all.may(Owners, string(login), format, args...)
		}
		for _, github := range team.GitHub {
			all.may(Owners, "the members of @"+string(github), format, args...)
		}
	}
	each(s.Team, "approve and apply")
	if s.Emergency != "" {
		each(s.Emergency, "apply alone in an emergency")
	}
	for _, rule := range s.Escalate {
		what := cmp.Or(strings.Join(rule.Types, ", "), "any resource")
		if len(rule.Actions) > 0 {
			what += fmt.Sprint(" ", rule.Actions)
		}
		all.guards(Approvals, "a change to "+what, "needs the approval of team %s too", rule.Team)
		each(rule.Team, "approve for team %s", rule.Team)
	}
	if s.PlanBy == registry.PlanByWriters {
		all.may(Approvals, "anyone with write access", "have code planned without an owner")
	}
	if s.Apply == registry.AfterMerge {
		all.may(Approvals, "the merge", "start the apply")
	}
	for _, earlier := range s.PromoteFrom {
		all.guards(Approvals, "an apply", "waits for the stage %s", earlier)
	}
	if s.Paused != "" {
		all.guards(Approvals, "an apply", "meets a pause")
	}
}

var phaseSubjects = map[registry.Phase]string{registry.Plan: "plans", registry.Apply: "applies"}

func (s side) reach(all holdings) {
	all.may(Workspaces, "the code in "+string(s.Repo)+", "+glob(s.Dir)+",", "be planned and applied")
	all.may(States, "applies", "write the state %s", address(s.State))
	for phase, subject := range phaseSubjects {
		all.may(Roles, subject, "run as %s", s.Roles.In(phase))
		if s.State.HasRoles() {
			all.may(Roles, subject, "reach the state as %s", s.StateRole(phase))
		}
		for _, role := range s.Allow.Roles.In(phase) {
			all.may(Roles, subject, "assume %s", role)
		}
		for _, roles := range s.Profiles {
			if role := roles.In(phase); role != s.Roles.In(phase) {
				all.may(Roles, subject, "assume %s", role)
			}
		}
		for _, secret := range s.Secrets.In(phase) {
			all.may(Secrets, subject, "read the secret %s", secret)
		}
	}
	if s.State.KMSKey != registry.NoKMSKey {
		all.guards(States, "the state", "has a KMS key")
	}
	for host, secret := range s.RegistryTokens {
		all.may(Secrets, "downloads", "send the secret %s to %s", secret, host)
	}
	if s.Runner != "" {
		var labels []string
		if s.reg.Pipeline != nil {
			labels = s.reg.Pipeline.Runners[s.Runner]
		}
		all.may(Roles, "the runner "+string(s.Runner)+" "+fmt.Sprint(labels), "hold its roles and run its code")
	}
}

func (s side) exceptions(all holdings) {
	const code = "its code"
	for _, entry := range s.Allow.ReadState {
		// The address counts too, since the same name can come to mean another state.
		if other := cmp.Or(s.reg.Patterns[registry.WorkspaceName(entry)], s.reg.Find(entry)); other != nil {
			entry = fmt.Sprintf("of %s, %s", other.Name, address(other.State))
		}
		all.may(States, code, "read the state %s", entry)
	}
	for _, provider := range s.Allow.Providers {
		all.may(Allow, code, "run the provider %s", provider)
	}
	for _, prefix := range s.Allow.Modules {
		all.may(Allow, code, "use modules from %s", prefix)
	}
	for _, command := range s.Allow.Programs.Commands {
		all.may(Allow, code, "run the program %q", command)
	}
	if s.Allow.Programs.Any {
		all.may(Allow, code, "run any program")
	}
	for name, mode := range map[string]registry.CheckMode{"semgrep": s.Checks.Semgrep, "policy": s.Checks.Policy, "ai": s.Checks.AI, "dry_run": s.Checks.DryRun} {
		if mode != registry.Off {
			all.guards(Checks, "the check "+name, "runs")
		}
		if mode == registry.Block {
			all.guards(Checks, "the check "+name, "blocks")
		}
	}
	for _, waiver := range s.Checks.Waive {
		all.may(Checks, code, "break the rule %s until %s", waiver.Rule, waiver.Until)
	}
}

func address(state registry.State) string {
	return "s3://" + state.Bucket + "/" + glob(state.ObjectKey())
}

func glob(text string) string { return strings.ReplaceAll(text, registry.FolderMark, "*") }
