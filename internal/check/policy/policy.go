package policy

import (
	"context"
	"encoding/json"
	"io/fs"
	"regexp"
	"strings"
	"time"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/registry"
)

// Name is the check's name in the registry and in findings.
const Name = "policy"

const (
	maxPlanSize   = 256 << 20
	maxReportSize = 64 << 20
	timeLimit     = 10 * time.Minute
)

// Test gives an error for each message of a deny or violation rule, and a warning for each of a warn rule. The plan is
// the output of `show -json`, and the code is rooted at the repository. An error means that the check could not run.
// Findings and errors can quote the plan, secrets included.
func Test(ctx context.Context, plan []byte, code fs.FS, ws *registry.Workspace, rules registry.Rules) (diag.List, error) {
	if len(plan) > maxPlanSize {
		return nil, cannotRun("Split the workspace.", "the plan's JSON is over %d MiB", maxPlanSize>>20)
	}
	files, err := policyFiles(rules)
	if err != nil {
		return nil, err
	}
	places, err := newLocator(plan, code, ws)
	if err != nil {
		return nil, err
	}
	results, err := conftest(ctx, plan, files, ws)
	if err != nil {
		return nil, err
	}
	var found diag.List
	for _, result := range results {
		for _, message := range result.Failures {
			found = append(found, message.finding(diag.Error, result.Package, places))
		}
		for _, message := range result.Warnings {
			found = append(found, message.finding(diag.Warning, result.Package, places))
		}
	}
	return found.Sorted(), nil
}

func cannotRun(fix, format string, args ...any) error {
	return diag.Errorf(diag.Place{}, format, args...).WithFix("%s", fix)
}

// result is conftest's report on one package.
type result struct {
	Package    string    `json:"namespace"`
	Successes  int       `json:"successes"`
	Failures   []message `json:"failures"`
	Warnings   []message `json:"warnings"`
	Exceptions []message `json:"exceptions"`
}

func (r result) ranARule() bool {
	return r.Successes+len(r.Failures)+len(r.Warnings)+len(r.Exceptions) > 0
}

type message struct {
	Text string `json:"msg"`
	// Metadata holds the other fields of a rule's object, whatever their types, and conftest's own "query".
	Metadata map[string]json.RawMessage `json:"metadata"`
}

func (m message) field(name string) (text string) {
	if json.Unmarshal(m.Metadata[name], &text) != nil {
		return ""
	}
	return text
}

func (m message) finding(severity diag.Severity, pkg string, places *locator) diag.Diagnostic {
	address, text := m.field("address"), m.Text
	// Instances of one block share a place, so only the address tells their findings apart.
	if !strings.Contains(text, address) {
		text = address + ": " + text
	}
	return diag.Diagnostic{
		Severity: severity, Message: text, Fix: m.field("fix"),
		Place: places.find(address, m.Text), Check: Name, Rule: m.rule(pkg),
	}
}

var notInRuleID = regexp.MustCompile(`[^\w./:-]+`)

// rule is the id that a waiver names: the message's own, or the package with the name of a rule such as deny_old_ami.
func (m message) rule(pkg string) string {
	id := strings.Trim(notInRuleID.ReplaceAllString(m.field("rule"), "-"), "./:-")
	if id == "" {
		id = notInRuleID.ReplaceAllString(pkg, "-")
		query := m.field("query")
		if name := query[strings.LastIndex(query, ".")+1:]; strings.Contains(name, "_") {
			id += "." + name
		}
	}
	return id
}
