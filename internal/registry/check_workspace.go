package registry

import (
	"path"
	"strings"

	"github.com/rpp-project/rpp/internal/diag"
)

// checkWorkspace checks the rules that span a workspace's fields, and resolves the names that it gives.
func (l *loader) checkWorkspace(d draft, registry *Registry) {
	l.checkApprovals(d, registry.Teams[d.Team])
	l.checkVarFiles(d)
	l.checkEnv(d)
	l.checkState(d, registry.Pipeline)
	d.Escalate = l.escalations(d)
	d.DependsOn = l.earlier(d, dependsOn)
	d.PromoteFrom = l.earlier(d, promoteFrom)
	d.Emergency = l.emergency(d)
	d.Runner = l.runner(d)
	d.Allow.ReadState = l.readableStates(d, registry.Pipeline)
}

func (l *loader) checkApprovals(d draft, team *Team) {
	if team == nil || len(team.GitHub) > 0 || len(team.Members) == 0 || d.Approvals <= len(team.Members) {
		return
	}
	l.addFor(d.Name, "approvals of "+string(team.Name),
		diag.Errorf(d.fields.get("approvals").at, "%s: approvals is %d, more than the members of team %s (%d)", d.Name, d.Approvals, team.Name, len(team.Members)).
			WithFix("Lower approvals, or add members at %s.", team.Source))
}

func (l *loader) checkVarFiles(d draft) {
	for _, file := range d.fields.get("var_files").elements() {
		if problem := leavesRepository(path.Join(d.Dir, file.text)); problem != "" && d.Dir != "" {
			l.addFor(d.Name, "var_files", diag.Errorf(file.at, "%s: var_files: %s, from %s, %s", d.Name, quote(file.text), d.Dir, problem).
				WithFix("Name a file of the repository, by its path from dir."))
		}
	}
}

func (l *loader) checkEnv(d draft) {
	for _, e := range d.fields.get("env").fields() {
		if d.Secrets.Plan[e.key.text] != "" || d.Secrets.Apply[e.key.text] != "" {
			l.addFor(d.Name, "env", diag.Errorf(e.key.at, "%s: %s is under both env and secrets", d.Name, e.key.text).WithFix("Remove one of the two."))
		}
	}
	for _, e := range d.fields.get("secret_files").fields() {
		if secret := e.key.text; d.Terragrunt && d.fields.get("secrets").get("plan").get(secret) == nil {
			l.addFor(d.Name, "secret_files", diag.Errorf(e.key.at, "%s: secret_files names %s, which is not under secrets.plan", d.Name, secret).
				WithFix("List it there, with the ARN of the secret that holds the file."))
		}
	}
}

func (l *loader) escalations(d draft) []Escalation {
	var rules []Escalation
	for _, rule := range d.fields.get("escalate").elements() {
		if team, known := l.findTeam(d.Name, "escalate", rule.get("team")); known {
			rules = append(rules, Escalation{
				Types: texts[string](rule.get("types")), Actions: texts[Action](rule.get("actions")), Team: TeamName(team.key.text),
			})
		}
	}
	return rules
}

func (l *loader) emergency(d draft) TeamName {
	n := d.fields.get("emergency")
	if unless("false", n) == "" {
		return ""
	}
	team, known := l.findTeam(d.Name, "emergency", n)
	if !known {
		return ""
	}
	return TeamName(team.key.text)
}

func (l *loader) runner(d draft) RunnerName {
	n := d.fields.get("runner")
	if unless("false", n) == "" {
		return ""
	}
	var names []string
	runners := l.single["pipeline"].value.get("runners")
	for _, e := range runners.fields() {
		if names = append(names, e.key.text); strings.EqualFold(e.key.text, n.text) {
			return RunnerName(e.key.text)
		}
	}
	if !runners.is(refused) {
		l.addFor(d.Name, "runner", diag.Errorf(n.at, "%s: runner names the unknown runner %s", d.Name, quote(n.text)).
			WithFix("%s", l.suggest(n.text, names, "Use a name that is defined under pipeline.runners.")))
	}
	return ""
}

func (l *loader) readableStates(d draft, pipeline *Pipeline) []string {
	var states node
	for _, item := range d.fields.get("allow").get("read_state").elements() {
		address, direct := strings.CutPrefix(item.text, s3Scheme)
		switch {
		case !direct:
			if e, known := l.findWorkspace(d.Name, readState, item); known {
				states.items = append(states.items, e.key)
			}
		case pipeline != nil && strings.HasPrefix(address, pipeline.Bucket+"/"):
			l.addFor(d.Name, "read records", diag.Errorf(item.at, "%s: allow.read_state names the records bucket, %s", d.Name, pipeline.Bucket).
				WithFix("Remove it: that bucket holds saved plans with their secrets, and no state."))
		default:
			states.items = append(states.items, item)
		}
	}
	return texts[string](&states)
}
