package registry

import (
	"fmt"
	"strings"
	"testing"
)

const ownRoles = `roles: {plan: "` + role + `{name}-plan", apply: "` + role + `{name}-apply"}`

func TestTheNearerWayOfApplyingWins(t *testing.T) {
	content := strings.NewReplacer(
		"defaults:\n", "defaults:\n  approvals: None\n  apply: AFTER_MERGE\n  emergency: Network\n",
		"storage-lead]", "storage-lead], defaults: {approvals: 2}", "role/{team}", "role/{name}",
	).Replace(head) + `
  inherits: {team: network}
  reviewed: {apply: before_merge, emergency: false}
  storage-test: {approvals: none, emergency: "{team}"}
  prod: {promote_from: ["{team}-test", Reviewed, reviewed]}`
	registry, found := load(t, content)
	if len(found) > 0 {
		t.Fatal(found)
	}
	for name, want := range map[WorkspaceName]string{
		"inherits":     `1 true "after_merge" "network" []`,
		"reviewed":     `2 false "" "" []`,
		"storage-test": `1 true "after_merge" "storage" []`,
		"prod":         `2 false "after_merge" "network" [storage-test reviewed]`,
	} {
		w := registry.Workspaces[name]
		if got := fmt.Sprintf("%d %t %q %q %s", w.Approvals, w.NoApprovals, w.Apply, w.Emergency, w.PromoteFrom); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

// stages gives a chain of promotions from s1, with the last stage first.
func stages(count int) (lines []string) {
	for n := count; n > 1; n-- {
		lines = append(lines, fmt.Sprintf("s%d: {promote_from: [s%d]}", n, n-1))
	}
	return append(lines, "s1: {}")
}

// The first workspace of each case is on line 13.
func TestOrdersAndExceptions(t *testing.T) {
	const shared = `"` + role + `path/Storage-Apply"`
	for _, c := range []struct {
		workspaces []string
		want       string
	}{
		{[]string{"a: {apply: after-merge}"}, `Did you mean "after_merge"`},
		{[]string{"a: {approvals: 0}"}, "approvals: none"},
		{[]string{"a: {approvals: false}"}, "approvals: none"},
		{[]string{"a: {emergency: netwrk}"}, `:13: error: a: emergency names the unknown team "netwrk"`},
		{[]string{"a: {emergency: true}"}, "unknown team"},
		{[]string{"a: {emergency: acme/sre}"}, "may list a GitHub team"},
		{[]string{"a: {emergency: [network]}"}, "Name one team"},
		{[]string{"a: {promote_from: b}", "b: {}"}, "must be a list"},
		{[]string{"a: {promote_from: [nope]}"}, ":13: error: a: promote_from names the unknown workspace"},
		{[]string{"a: {promote_from: [A]}"}, "promote_from: []"},
		{[]string{"a: {promote_from: [b]}", "b: {repo: acme/x}"}, ":13: error: a: promote_from names b, which is in another repository"},
		{[]string{"a: {promote_from: [b]}", "b: {promote_from: [a]}"}, ":14: error: promote_from makes a cycle: a -> b -> a"},
		{[]string{"a: {promote_from: [b]}", "b: {depends_on: [a]}"}, ":14: error: depends_on and promote_from make a cycle: a -> b -> a"},
		{[]string{"a: {depends_on: [b]}", "b: {promote_from: [c]}", "c: {promote_from: [b]}"}, ":15: error: promote_from makes a cycle: b -> c -> b"},
		{[]string{"a: {promote_from: [b], depends_on: [b]}", "b: {}"}, ""},
		{stages(MaxStages), ""},
		{append(stages(MaxStages), "beside: {promote_from: [s1, s4]}", "later: {depends_on: [s5]}"), ""},
		{stages(MaxStages + 2), ":14: error: s6: promote_from makes a chain of more than 5 stages: s1 -> s2 -> s3 -> s4 -> s5 -> s6"},
		{append(stages(MaxStages), "last: {promote_from: [s1, s5, s2]}"), "s4 -> s5 -> last"},
		{[]string{"a: {promote_from: [b]}", "b: {apply: after_merge}"}, ":13: error: a is applied before the merge, but its promote_from names b"},
		{[]string{"a: {depends_on: [b]}", "b: {apply: after_merge}"}, ":13: error: a is applied before the merge, but its depends_on names b"},
		{[]string{"a: {depends_on: [b], apply: later}", "b: {apply: after_merge}"}, "Use one of before_merge, after_merge"},
		{[]string{"a: {promote_from: [b], apply: after_merge}", "b: {depends_on: [c], apply: after_merge}", "c: {}"}, ""},

		{[]string{"a: {emergency: network}", "b: {emergency: NETWORK}"}, ""},
		{[]string{"a: {emergency: network}", "b: {}"}, "warning: b shares the apply role " + role + "storage-apply with a, but they differ in emergency"},
		{[]string{"a: {emergency: network}", "b: {emergency: storage}"}, "differ in emergency"},
		{[]string{"a: {}", "b: {emergency: network, " + ownRoles + "}"}, ""},
		{[]string{"a: {approvals: none}", "b: {approvals: none}", "c: {" + ownRoles + "}"}, ""},
		{[]string{"a: {approvals: none}", "b: {approvals: 0}"}, "cannot be switched off"},
		{[]string{"a: {approvals: none}", "b: {}", "c: {}"}, ":13: error: a has approvals: none, but shares the apply role " + role + "storage-apply with b"},
		{[]string{"a: {}", "b: {approvals: none}"}, ":14: error: b has approvals: none, but shares"},
		{[]string{"a: {}", "b: {approvals: none, " + ownRoles + ", allow: {roles: {apply: [" + shared + "]}}}"}, "a role of its own in allow.roles.apply"},
		{[]string{"a: {}", "b: {approvals: none, " + ownRoles + ", profiles: {p: {plan: '" + role + "r', apply: " + shared + "}}}"}, "its own in profiles.p.apply"},
		{[]string{"a: {approvals: none}", "b: {" + ownRoles + ", allow: {roles: {apply: [" + shared + "]}}}"}, "with b, which needs approval: allow.roles.apply at"},
	} {
		t.Run(c.workspaces[0], func(t *testing.T) {
			registry, found := load(t, head+"  "+strings.Join(c.workspaces, "\n  "))
			if c.want != "" {
				wantOne(t, found, c.want)
			} else if len(found) > 0 {
				t.Errorf("%q:\n%s", c.workspaces, found)
			}
			if valid := c.want == "" || strings.Contains(c.want, "differ in"); valid != (registry != nil) {
				t.Errorf("%q: want valid to be %t", c.workspaces, valid)
			}
		})
	}
}
