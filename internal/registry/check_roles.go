package registry

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rpp-project/rpp/internal/diag"
)

// roleCheck holds the workspaces' roles to the rules that span workspaces.
type roleCheck struct{ *problems }

// grant is one place where a workspace is given a role.
type grant struct {
	to    draft
	field string
	role  *node
}

// grants lists every role that a workspace holds in a phase.
func (d draft) grants(phase Phase) []grant {
	var grants []grant
	add := func(field string, role *node) {
		if role.string() != "" {
			grants = append(grants, grant{d, field + "." + string(phase), role})
		}
	}
	add("roles", d.fields.get("roles").get(string(phase)))
	for _, role := range d.fields.get("allow").get("roles").get(string(phase)).elements() {
		add("allow.roles", role)
	}
	for _, profile := range d.fields.get("profiles").fields() {
		add("profiles."+profile.key.text, profile.value.get(string(phase)))
	}
	return grants
}

// checkStateRoles keeps the backends' roles, which teams may share, from being anything else.
func (c roleCheck) checkStateRoles(drafts []draft, pipeline *Pipeline) {
	backends := map[string]grant{}
	for _, phase := range []Phase{Apply, Plan} {
		for _, d := range drafts {
			g := grant{d, "state.roles." + string(phase), d.fields.get("state").get("roles").get(string(phase))}
			if g.role.string() == "" {
				continue
			}
			c.checkAccount(g, pipeline)
			if first, shared := backends[roleIdentity(g.role.text)]; !shared {
				backends[roleIdentity(g.role.text)] = g
			} else if first.field != g.field {
				c.addFor(d.Name, "plan writes", diag.Errorf(g.role.at, "%s: %s %s is an apply role: %s of %s at %s", d.Name, g.field, g.role.text, first.field, first.to.Name, first.role.at).
					WithFix("Give plans a separate, read-only role: they run code that nobody has reviewed."))
			}
		}
	}
	if len(backends) == 0 {
		return
	}
	for _, d := range drafts {
		for _, g := range slices.Concat(d.grants(Plan), d.grants(Apply)) {
			if backend, shared := backends[roleIdentity(g.role.text)]; shared {
				c.addFor(d.Name, "state role", diag.Errorf(g.role.at, "%s: %s %s is a backend's role: %s of %s at %s", d.Name, g.field, g.role.text, backend.field, backend.to.Name, backend.role.at).
					WithFix("Name that role only under state.roles: code that held it could reach every state that it keeps."))
			}
		}
	}
}

// checkRoles refuses an apply role that a plan, another team or a sandbox could also use.
func (c roleCheck) checkRoles(drafts []draft, pipeline *Pipeline) {
	writers := map[string]grant{}
	for _, d := range drafts {
		for _, g := range d.grants(Apply) {
			c.checkAccount(g, pipeline)
			identity := roleIdentity(g.role.text)
			if first, shared := writers[identity]; shared && first.to.Team != "" {
				c.checkSharing(g, first)
			} else {
				writers[identity] = g
			}
		}
	}
	for _, d := range drafts {
		for _, g := range d.grants(Plan) {
			c.checkAccount(g, pipeline)
			if writer, writes := writers[roleIdentity(g.role.text)]; writes {
				fix := "Give plans a separate, read-only role: they run code that nobody has reviewed."
				if strings.HasPrefix(writer.field, "profiles.") {
					fix += " If the role only reads, leave out the profile's apply."
				}
				c.addFor(d.Name, "plan writes", diag.Errorf(g.role.at, "%s: %s %s is an apply role: %s of %s at %s", d.Name, g.field, g.role.text, writer.field, writer.to.Name, writer.role.at).
					WithFix("%s", fix))
			}
		}
	}
}

func (c roleCheck) checkSharing(g, first grant) {
	name := g.to.Name
	switch {
	case g.to.Team == "":
		return
	case g.to.Team != first.to.Team:
		c.addFor(name, "other team", diag.Errorf(g.role.at, "%s of team %s shares the apply role %s with %s of team %s at %s", name, g.to.Team, g.role.text, first.to.Name, first.to.Team, first.role.at).
			WithFix("Give each team its own role in %s: otherwise one team's approval unlocks the other's.", g.field))
		return
	case g.to.fields.get("approvals").is(refused) || first.to.fields.get("approvals").is(refused):
	case g.to.NoApprovals != first.to.NoApprovals:
		c.reportSharedSandbox(g, first)
	case g.to.Approvals != first.to.Approvals || !slices.Equal(sortedEscalations(g.to.Workspace), sortedEscalations(first.to.Workspace)):
		c.addFor(name, "other approvals", diag.Warningf(g.role.at, "%s shares the apply role %s with %s, but they differ in approvals or escalate", name, g.role.text, first.to.Name).
			WithFix("Give them the same approvals and escalate, or separate roles: the laxer workspace can change whatever the role can."))
	}
	if g.to.Emergency != first.to.Emergency {
		c.addFor(name, "other emergency", diag.Warningf(g.role.at, "%s shares the apply role %s with %s, but they differ in emergency", name, g.role.text, first.to.Name).
			WithFix("Give them the same emergency, or separate roles: in an emergency, one person can change whatever the role can."))
	}
}

func (c roleCheck) reportSharedSandbox(g, first grant) {
	sandbox, reviewed := g, first
	if reviewed.to.NoApprovals {
		sandbox, reviewed = reviewed, sandbox
	}
	c.addFor(g.to.Name, "sandbox", diag.Errorf(sandbox.to.fields.get("approvals").at, "%s has approvals: none, but shares the apply role %s with %s, which needs approval: %s at %s",
		sandbox.to.Name, sandbox.role.text, reviewed.to.Name, reviewed.field, reviewed.role.at).
		WithFix("Give %s a role of its own in %s: otherwise one person can change whatever %s can.", sandbox.to.Name, sandbox.field, reviewed.to.Name))
}

// sortedEscalations gives a workspace's escalations as text that compares equal in any order.
func sortedEscalations(w *Workspace) []string {
	rules := make([]string, len(w.Escalate))
	for i, rule := range w.Escalate {
		rules[i] = fmt.Sprint(rule.Team, slices.Sorted(slices.Values(rule.Types)), slices.Sorted(slices.Values(rule.Actions)))
	}
	slices.Sort(rules)
	return slices.Compact(rules)
}

func (c roleCheck) checkAccount(g grant, pipeline *Pipeline) {
	if pipeline != nil && arnAccount(g.role.text) == pipeline.Account {
		c.addFor(g.to.Name, "account of "+g.field, diag.Warningf(g.role.at, "%s: %s is in the pipeline's account, %s", g.to.Name, g.field, pipeline.Account).
			WithFix("Keep that account for the pipeline alone: a role there may be able to change the records or the pipeline's roles."))
	}
}
