//go:build linux

package semgrep

import (
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/rpp-project/rpp/central"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/testenv"
)

const shippedFolder = "checks/semgrep/"

func shipped(t *testing.T) registry.Rules {
	t.Helper()
	names, err := fs.Glob(central.Files, shippedFolder+"*.yaml")
	if err != nil || len(names) == 0 {
		t.Fatalf("no rules: %v", err)
	}
	rules := registry.Rules{}
	for _, name := range names {
		rules[strings.TrimPrefix(name, "checks/")], err = fs.ReadFile(central.Files, name)
		must(t, err)
	}
	return rules
}

func TestShippedRulesAreWellFormed(t *testing.T) {
	manual, err := os.ReadFile("../../../central/checks/README.md")
	must(t, err)
	for name, content := range shipped(t) {
		var file struct {
			Rules []struct {
				ID, Message, Severity string
				Metadata              struct{ Fix string }
			}
		}
		must(t, yaml.Unmarshal(content, &file))
		rule := file.Rules[0]
		if len(file.Rules) != 1 || name != "semgrep/"+rule.ID+".yaml" || rule.Metadata.Fix == "" || strings.Contains(rule.Message, "$") {
			t.Errorf("%s needs one rule of its name, with a fix, and a message that quotes no code", name)
		}
		if !regexp.MustCompile("(?m)^\\| `" + rule.Severity + "` .*`" + rule.ID + "`").Match(manual) {
			t.Errorf("the manual does not list %s as %s", rule.ID, rule.Severity)
		}
	}
}

// This judges the examples as `semgrep --test` does, but in the sandbox, and in one scan where that makes one for each rule.
func TestShippedRulesMatchTheirExamples(t *testing.T) {
	onlyProgram(t, "semgrep", testenv.Tool(t, "semgrep"))
	rules, files := shipped(t), map[string]string{}
	var want, got []string
	for name := range rules {
		id := strings.TrimSuffix(strings.TrimPrefix(name, "semgrep/"), ".yaml")
		content, err := fs.ReadFile(central.Files, shippedFolder+id+".tf")
		must(t, err)
		examples := string(content)
		if !strings.Contains(examples, "# ruleid: "+id+"\n") || !strings.Contains(examples, "# ok: "+id+"\n") {
			t.Errorf("%s needs a passing and a failing example", name)
		}
		files[id+"/main.tf"] = examples
		files["main.tf"] += call(id, `"./`+id+`"`)
		for i, line := range strings.Split(examples, "\n") {
			if strings.HasSuffix(line, "# ruleid: "+id) {
				want = append(want, fmt.Sprintf("%s/main.tf:%d", id, i+2))
			}
		}
	}
	found, err := scanRoot(t.Context(), files, rules)
	must(t, err)
	for _, finding := range found {
		if finding.Rule != RuleNotScanned && finding.File != finding.Rule+"/main.tf" {
			continue
		}
		got = append(got, finding.Place.String())
		if finding.Rule == RuleNotScanned || !slices.Contains(want, finding.Place.String()) {
			t.Errorf("a false finding: %s", finding)
		}
	}
	for _, place := range want {
		if !slices.Contains(got, place) {
			t.Errorf("no finding at %s", place)
		}
	}
}
