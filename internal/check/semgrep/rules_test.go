//go:build linux

package semgrep

import (
	"io/fs"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/rpp-project/rpp/central"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/tfcode"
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

var (
	annotation = regexp.MustCompile(`# (ruleid|ok): (\S+)\n(.*)`)
	// placeholders turns a pattern into HCL.
	placeholders = strings.NewReplacer("..., ", "", ", ...", "", "...", "", "$", "")
)

func TestShippedRulesAreWellFormed(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/semgrep.md")
	must(t, err)
	for name, content := range shipped(t) {
		var file ruleFile
		must(t, yaml.Unmarshal(content, &file))
		rule := file.Rules[0]
		if len(file.Rules) != 1 || name != "semgrep/"+rule.ID+".yaml" || rule.Message == "" || rule.Metadata["fix"] == nil ||
			strings.Contains(rule.Message, "$") || !slices.Equal(rule.Languages, []string{"hcl"}) || (rule.Regex == "") != (len(rule.Rest) == 1) {
			t.Errorf("%s needs one rule of its name, with one pattern, a fix, and a message that quotes no code", name)
		}
		if !regexp.MustCompile("(?m)^\\| `" + rule.Severity + "` .*`" + rule.ID + "`").Match(manual) {
			t.Errorf("the manual does not list %s as %s", rule.ID, rule.Severity)
		}
		checkOperators(t, name, rule.Rest)

		examples, err := fs.ReadFile(central.Files, shippedFolder+rule.ID+".tf")
		must(t, err)
		if _, problems := tfcode.ParseFile(rule.ID+".tf", examples); len(problems) > 0 {
			t.Error(problems)
		}
		kinds := map[string]bool{}
		for _, match := range annotation.FindAllStringSubmatch(string(examples), -1) {
			kinds[match[1]] = true
			if match[2] != rule.ID || rule.Regex != "" && regexp.MustCompile(rule.Regex).MatchString(match[3]) != (match[1] == "ruleid") {
				t.Errorf("%s: wrong example: %s", name, match[0])
			}
		}
		if len(kinds) != 2 {
			t.Errorf("%s needs a passing and a failing example", name)
		}
	}
}

func checkOperators(t *testing.T, name string, operators object) {
	t.Helper()
	for operator, value := range operators {
		switch operator {
		case "patterns", "pattern-either":
			for _, part := range value.([]any) {
				checkOperators(t, name, part.(object))
			}
		case "pattern", "pattern-not", "pattern-inside", "pattern-not-inside":
			code := placeholders.Replace(value.(string))
			if strings.HasPrefix(code, "{") {
				code = "value = " + code
			}
			if _, problems := tfcode.ParseFile(name+".tf", []byte("locals {\n"+code+"}\n")); len(problems) > 0 {
				t.Errorf("%s\n%s", problems, value)
			}
		case "metavariable-regex", "metavariable-comparison":
		default:
			t.Errorf("%s: unknown operator %s", name, operator)
		}
	}
}

// Neither program is among the tools that CI installs, so this test alone may skip there.
func TestShippedRulesWithTheRealProgram(t *testing.T) {
	scanner, err := findProgram()
	if err != nil {
		t.Skip(err)
	}
	cmd := exec.Command(scanner.path, slices.Concat([]string{"scan", "--test", "--disable-version-check"}, scanner.flags, []string{shippedFolder})...)
	cmd.Dir = "../../../central"
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v:\n%s", err, output)
	}
	code := tree(map[string]string{"tests/main.tf": "# nosemgrep\nresource \"aws_s3_bucket\" \"a\" {\n  acl = \"public-read\"\n}\n"})
	found, err := Scan(t.Context(), code, &registry.Workspace{Dir: "tests", Engine: registry.Terraform}, shipped(t))
	if err != nil || len(found) != 1 || found[0].Rule != "s3-public-acl" {
		t.Errorf("%v:\n%s", err, found)
	}
}
