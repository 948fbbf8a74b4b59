package policy

import (
	"bytes"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/rpp-project/rpp/internal/registry"
)

// policyFolder is named as in the central repository, so that conftest's messages point there.
const policyFolder = "checks/policy"

const addAPolicy = "Add one to " + policyFolder + " in the central repository and publish the registry, or set checks.policy to off."

var (
	commentOrString = regexp.MustCompile("(?m)#.*$|\"(?:[^\"\\\\\n]|\\\\.)*\"|`[^`]*`")
	// notASet matches the head of a rule that gives a boolean, a string or an object. conftest counts it as passed,
	// whatever it says.
	notASet = regexp.MustCompile(`(?m)^[ \t]*((?:deny|violation|warn)(?:_[A-Za-z0-9]+)*)(?:\[|[ \t]+if\b|[ \t]*:?=[ \t]*[^\s\[{])`)
)

// policyFiles picks the policies and their data, by their paths in conftest's folder.
func policyFiles(rules registry.Rules) (map[string][]byte, error) {
	files := map[string][]byte{}
	hasPolicy := false
	for _, key := range slices.Sorted(maps.Keys(rules)) {
		name, ours := strings.CutPrefix(key, Name+"/")
		if !ours || strings.HasSuffix(name, "_test.rego") {
			continue
		}
		if !filepath.IsLocal(name) {
			return nil, cannotRun("Publish the registry again.", "the published rule %q lies outside %s", key, policyFolder)
		}
		name = path.Join(policyFolder, name)
		files[name] = bytes.TrimPrefix(rules[key], []byte("\ufeff"))
		if path.Ext(name) == ".rego" {
			hasPolicy = true
			if err := checkHeads(name, files[name]); err != nil {
				return nil, err
			}
		}
	}
	if !hasPolicy {
		return nil, cannotRun(addAPolicy, "there is no policy")
	}
	return files, nil
}

func checkHeads(name string, source []byte) error {
	code := commentOrString.ReplaceAllFunc(source, func(text []byte) []byte {
		return append([]byte(`""`), bytes.Repeat([]byte("\n"), bytes.Count(text, []byte("\n")))...)
	})
	for _, at := range notASet.FindAllSubmatchIndex(code, -1) {
		before, rule := code[:at[0]], code[at[2]:at[3]]
		// Inside a body, the same words only read a rule or name a variable.
		if bytes.Count(before, []byte("{")) == bytes.Count(before, []byte("}")) {
			return cannotRun(fmt.Sprintf("Write `%s contains msg if { ... }`.", rule),
				"%s:%d: %s is not written as a set of messages, so conftest might never report it", name, 1+bytes.Count(before, []byte("\n")), rule)
		}
	}
	return nil
}
