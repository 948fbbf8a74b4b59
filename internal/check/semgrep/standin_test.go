//go:build linux

package semgrep

import (
	"encoding/json"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"
)

// TestMain lets this binary stand in for either program, by the name that it is called by.
func TestMain(m *testing.M) {
	if name := filepath.Base(os.Args[0]); name == "semgrep" || name == "opengrep" {
		os.Exit(standIn(name))
	}
	os.Exit(m.Run())
}

type object = map[string]any

type ruleFile struct {
	Rules []struct {
		ID, Message, Severity string
		Languages             []string
		Metadata              object
		Regex                 string `yaml:"pattern-regex"`
		Rest                  object `yaml:",inline"`
	}
}

// standIn follows the documented flags, defaults, exit codes and JSON, for rules that are one pattern-regex.
// Words in the code, such as UNPARSED, make it meet the troubles that the real programs report.
func standIn(name string) int {
	flags := flag.NewFlagSet(name, flag.ContinueOnError)
	asJSON, noNosem, keepIDs := flags.Bool("json", false, ""), flags.Bool("disable-nosem", false, ""), flags.Bool("no-rewrite-rule-ids", false, "")
	noVersionCheck := flags.Bool("disable-version-check", false, "")
	config, maxSize := flags.String("config", "auto", ""), flags.Int("max-target-bytes", 1_000_000, "")
	flags.Bool("no-git-ignore", false, "")
	flags.Int("timeout", 5, "")
	flags.Int("timeout-threshold", 3, "")
	metrics := "off"
	if name == "semgrep" {
		flags.StringVar(&metrics, "metrics", "auto", "")
	}
	if os.Args[1] != "scan" || flags.Parse(os.Args[2:]) != nil || !*asJSON || !*noVersionCheck || metrics != "off" {
		return 2
	}
	if trouble := confinement(); trouble != "" {
		fmt.Fprintln(os.Stderr, trouble)
		return 2
	}
	results, problems, scanned := []object{}, []object{}, []string{}
	finish := func(status int) int {
		_ = json.NewEncoder(os.Stdout).Encode(object{"results": results, "errors": problems, "paths": object{"scanned": scanned}})
		return status
	}
	var rules ruleFile
	names, _ := filepath.Glob(*config + "/*.y*ml")
	for _, name := range names {
		var file ruleFile
		if content, _ := os.ReadFile(name); yaml.Unmarshal(content, &file) != nil || len(file.Rules) == 0 {
			problems = append(problems, object{"code": 5, "level": "error", "type": "SemgrepError", "message": "Invalid YAML file " + name})
			return finish(7)
		}
		rules.Rules = append(rules.Rules, file.Rules...)
	}
	ignored := []string{"test/", "tests/", "vendor/", "build/", "dist/"}
	if content, err := os.ReadFile(".semgrepignore"); err == nil {
		ignored = strings.Fields(string(content))
	}
	_ = filepath.WalkDir(flags.Arg(0), func(path string, _ fs.DirEntry, _ error) error {
		content, _ := os.ReadFile(path)
		has := func(word string) bool { return strings.Contains(string(content), word) }
		skip := !strings.HasSuffix(path, ".tf") && !strings.HasSuffix(path, ".tfvars") || *maxSize > 0 && len(content) > *maxSize || has("SKIPPED")
		for _, pattern := range ignored {
			skip = skip || strings.Contains(path, pattern)
		}
		switch {
		case skip:
			return nil
		case has("HANG"):
			time.Sleep(time.Minute)
		case has("SILENT"):
			os.Exit(0)
		case has("OLD"):
			problems = append(problems, object{"code": 0, "level": "info", "type": []any{"IncompatibleRule", object{}}, "rule_id": "new", "message": "needs a later version"})
		case has("UNPARSED"):
			problems = append(problems, object{"code": 3, "level": "warn", "type": []any{"PartialParsing", []any{}}, "path": path,
				"message": string(content), "spans": []object{{"start": object{"line": 2}}}})
		case has("SLOW"):
			problems = append(problems, object{"code": 2, "level": "warn", "type": "Timeout", "path": path, "rule_id": "bad"})
		}
		scanned = append(scanned, path)
		for i, line := range strings.Split(string(content), "\n") {
			for _, rule := range rules.Rules {
				if !*keepIDs {
					rule.ID = "rules." + rule.ID
				}
				if regexp.MustCompile(rule.Regex).MatchString(line) && (*noNosem || !strings.Contains(line, "nosem")) {
					results = append(results, object{"check_id": rule.ID, "path": path, "start": object{"line": i + 1}, "end": object{"line": i + 1},
						"extra": object{"message": rule.Message, "severity": rule.Severity, "metadata": rule.Metadata, "lines": "requires login"}})
				}
			}
		}
		return nil
	})
	return finish(0)
}

// confinement checks for what the real programs need, and for what they must not have. It connects to nothing.
func confinement() string {
	if _, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0); err != nil {
		return "Python's event loop has no socket pair"
	}
	if _, err := os.Readlink("/proc/self/exe"); err != nil {
		return "a packed program cannot find itself"
	}
	if os.WriteFile(filepath.Join(os.Getenv("HOME"), "settings.yml"), nil, 0o600) != nil {
		return "the home cannot be written"
	}
	if _, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0); err == nil {
		return "the network is open"
	}
	if os.Getenv("AWS_SECRET_ACCESS_KEY") != "" || os.WriteFile("written", nil, 0o600) == nil {
		return "the program is not confined"
	}
	return ""
}
