package change

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/rpp-project/rpp/internal/registry"
)

func mustRead(t testing.TB, fields string) Reading {
	t.Helper()
	reading, err := Read([]byte(`{"format_version":"1.2",` + fields + `}`))
	if err != nil {
		t.Fatal(err)
	}
	return reading
}

func role(change string) string {
	return `"resource_changes":[{"address":"aws_iam_role.a","type":"aws_iam_role","mode":"managed","change":{` + change + `}}]`
}

func TestSummary(t *testing.T) {
	for _, c := range []struct {
		fields string
		counts Counts
		empty  bool
	}{
		{role(`"actions":["create"]`), Counts{Add: 1}, false},
		{role(`"actions":["delete"]`), Counts{Destroy: 1}, false},
		{role(`"actions":["create","delete"]`), Counts{Replace: 1}, false},
		{role(`"actions":["delete","create"]`), Counts{Replace: 1}, false},
		{role(`"actions":["forget"]`), Counts{Forget: 1}, false},
		{role(`"actions":["forget","create"]`), Counts{Forget: 1, Add: 1}, false},
		{role(`"actions":["no-op"],"importing":{"id":"a"}`), Counts{Import: 1}, false},
		{role(`"actions":["update"],"importing":{"id":"a"}`), Counts{Import: 1, Change: 1}, false},
		{role(`"actions":["no-op"]`), Counts{}, true},
		{`"resource_changes":[{"address":"a.b","previous_address":"a.c","change":{"actions":["no-op"]}}]`, Counts{Move: 1}, false},
		{`"resource_changes":[{"address":"data.a.b","mode":"data","change":{"actions":["read"]}}]`, Counts{}, true},
		{`"output_changes":{"a":{"actions":["update"]}}`, Counts{}, false},
		{`"output_changes":{"a":{"actions":["no-op"]}}`, Counts{}, true},
		{`"action_invocations":[{"address":"action.a.b"}]`, Counts{}, false},
	} {
		if got := mustRead(t, c.fields); got.Counts() != c.counts || got.Empty() != c.empty {
			t.Errorf("%s: counts %+v, empty %v", c.fields, got.Counts(), got.Empty())
		}
	}
}

func TestBadPlansAreRefused(t *testing.T) {
	const start = `{"format_version":"1.2",`
	for _, text := range []string{"", "{}", start, `{"format_version":"2.0"}`, start + `"errored":true}`,
		start + role(`"actions":["melt"]`) + "}", start + `"resource_changes":[{}]}`} {
		if _, err := Read([]byte(text)); err == nil {
			t.Errorf("accepted %q", text)
		}
	}
}

func TestEscalation(t *testing.T) {
	summary := Summary{Resources: []Resource{
		{Type: "aws_iam_role", Action: registry.Replace}, {Type: "aws_vpc", Action: registry.Update, Imported: true},
	}}
	for rule, want := range map[string]bool{
		"aws_iam_* delete": true, "aws_iam_* create": true, "aws_iam_* replace": true, "aws_vpc import": true,
		"aws_iam_* update": false, "aws_vpc delete": false, "aws_s3_* create": false, "* move": false,
	} {
		pattern, action, _ := strings.Cut(rule, " ")
		if summary.Matches(registry.Escalation{Types: []string{pattern}, Actions: []registry.Action{registry.Action(action)}}) != want {
			t.Errorf("%s: want %v", rule, want)
		}
	}
	if !summary.Matches(registry.Escalation{}) || (Summary{}).Matches(registry.Escalation{}) {
		t.Error("an empty rule must match every resource, and only resources")
	}
}

func TestDigest(t *testing.T) {
	update := func(rest string) string { return role(`"actions":["update"],` + rest) }
	for _, c := range []struct {
		a, b string
		same bool
	}{
		{`"timestamp":"1"`, `"timestamp":"2"`, true},
		{update(`"after":{"a":1,"b":2}`), update(`"after":{"b":2, "a":1}`), true},
		{update(`"replace_paths":[["a"],["b"]]`), update(`"replace_paths":[["b"],["a"]]`), true},
		{update(`"after":9007199254740992`), update(`"after":9007199254740993`), false},
		{update(`"after":"a","after_sensitive":true`), update(`"after":"b","after_sensitive":true`), false},
		{update(`"importing":{"id":"a"}`), update(`"importing":{"id":"b"}`), false},
		{role(`"actions":["create","delete"]`), role(`"actions":["delete","create"]`), false},
		{`"variables":{"a":{"value":1}}`, `"variables":{"a":{"value":2}}`, false},
		{`"output_changes":{"a":{"actions":["create"]}}`, `"output_changes":{"b":{"actions":["create"]}}`, false},
		{`"action_invocations":[{"config_values":1}]`, `"action_invocations":[{"config_values":2}]`, false},
	} {
		if (mustRead(t, c.a).Changes == mustRead(t, c.b).Changes) != c.same {
			t.Errorf("%s and %s: want same = %v", c.a, c.b, c.same)
		}
	}
	if (Parts{Inputs: "ab", Files: "c"}).Digest() == (Parts{Inputs: "a", Files: "bc"}).Digest() {
		t.Error("the parts run together")
	}
}

func TestSecretsAreFoundEverywhere(t *testing.T) {
	got := mustRead(t, role(`"actions":["update"],"before":{"a":["open","1"]},"before_sensitive":{"a":[false,true]},
		"after":{"a":{"b":"2"},"c":"open"},"after_sensitive":{"a":true}`)+`,
		"variables":{"a":{"value":"3"},"b":{"value":"open"}},
		"configuration":{"root_module":{"variables":{"a":{"sensitive":true},"b":{}}}},
		"output_changes":{"a":{"actions":["create"],"after":"4","after_sensitive":true}},
		"resource_drift":[{"change":{"before":"5","before_sensitive":true}}],
		"prior_state":{"values":{"outputs":{"a":{"sensitive":true,"value":"6"}},
		"root_module":{"child_modules":[{"resources":[{"values":{"a":"7"},"sensitive_values":{"a":true}}]}]}}}`).Secrets
	if !slices.Equal(got, strings.Fields(`1 3 4 5 6 7 {"b":"2"}`)) {
		t.Errorf("got %q", got)
	}
}

// BenchmarkRead reads a plan that updates 10,000 resources of 40 attributes each.
func BenchmarkRead(b *testing.B) {
	var attributes strings.Builder
	for i := range 39 {
		fmt.Fprintf(&attributes, `"attribute_%d":"a value of ordinary length",`, i)
	}
	text := make([]byte, 0, 72<<20)
	list := func(start, item, end string) {
		text = append(text, start...)
		for i := range 10_000 {
			text = fmt.Appendf(text, item+",", i, fmt.Sprintf(`{%s"password":"secret-%d"}`, &attributes, i))
		}
		text = append(text[:len(text)-1], end...)
	}
	list(`{"format_version":"1.2","resource_changes":[`,
		`{"address":"a.b[%d]","change":{"actions":["update"],"before":%s,"after":%[2]s,"after_sensitive":{"password":true}}}`, `],`)
	list(`"planned_values":{"root_module":{"resources":[`, `{"index":%d,"values":%s}`, `]}},`)
	list(`"prior_state":{"values":{"root_module":{"resources":[`, `{"index":%d,"values":%s}`, `]}}}}`)
	for b.Loop() {
		if _, err := Read(text); err != nil {
			b.Fatal(err)
		}
	}
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	b.ReportMetric(float64(len(text))/1e6, "input-MB")
	b.ReportMetric(float64(memory.Sys)/1e6, "process-MB")
}
