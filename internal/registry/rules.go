package registry

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/rpp-project/rpp/internal/diag"
)

// Rules holds the central checks' files by their path under the checks folder, such as "policy/tags.rego".
type Rules map[string][]byte

// ruleExtensions says which files each check reads.
var ruleExtensions = map[string][]string{
	"policy":  {".rego", ".json", ".yaml", ".yml"},
	"semgrep": {".json", ".yaml", ".yml"},
}

// LoadRules reads checks/semgrep and checks/policy from beside the registry at path, or from inside it if it is a
// folder. Having no rules is no error.
func LoadRules(path string) (Rules, diag.List) {
	homes := []string{filepath.Join(path, "..", checksFolder)}
	if isFolder(path) {
		homes = append(homes, filepath.Join(path, checksFolder))
	}
	var files reader
	rules := Rules{}
	for _, check := range slices.Sorted(maps.Keys(ruleExtensions)) {
		folder := files.ruleFolder(homes, check)
		if folder == "" {
			continue
		}
		for _, name := range files.list(folder, ruleExtensions[check]) {
			if content, ok := files.read(filepath.Join(folder, name)); ok {
				rules[check+"/"+name] = content
			}
		}
	}
	if files.found.HasErrors() {
		return nil, files.found
	}
	return rules, nil
}

// ruleFolder finds the one home that has a folder for the check.
func (r *reader) ruleFolder(homes []string, check string) string {
	var chosen string
	for _, home := range homes {
		folder := filepath.Join(home, check)
		if _, err := os.Lstat(folder); errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
			continue
		}
		if chosen != "" {
			r.found = append(r.found, diag.Errorf(diag.Place{File: folder}, "there are %s rules both here and in %s", check, chosen).
				WithFix("Keep one of the two folders."))
		}
		chosen = folder
	}
	return chosen
}
